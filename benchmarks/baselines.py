"""What a plain script takes for the same job with the same libraries. `speed.py` runs this file.

baselines.py add FOLDER MESSAGES | ask FOLDER QUERY | call URL | chat FOLDER URL
"""

import json
import sys
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

HUB_ID = "Xenova/all-MiniLM-L6-v2"
EMBEDDED_AT_ONCE = 32
ADDED_AT_ONCE = 5000
TOOL = {"type": "function", "function": {"name": "search", "parameters": {"type": "object"}}}


@cache
def embedder() -> tuple[Any, Any]:
    import onnxruntime
    import tokenizers
    from huggingface_hub import try_to_load_from_cache

    tokenizer = tokenizers.Tokenizer.from_file(try_to_load_from_cache(HUB_ID, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(256)
    return tokenizer, onnxruntime.InferenceSession(try_to_load_from_cache(HUB_ID, "onnx/model_quantized.onnx"))


def vectors_of(texts: list[str]) -> list[Any]:
    import numpy

    tokenizer, session = embedder()
    vectors: list[Any] = []
    waiting = iter(texts)
    while encodings := tokenizer.encode_batch(list(islice(waiting, EMBEDDED_AT_ONCE))):
        fields = {"input_ids": "ids", "attention_mask": "attention_mask", "token_type_ids": "type_ids"}
        inputs = {name: numpy.array([getattr(one, field) for one in encodings]) for name, field in fields.items()}
        states = session.run(None, inputs)[0]
        vectors.extend(numpy.einsum("btd,bt->bd", states, inputs["attention_mask"].astype(states.dtype)))
    return vectors


def collection_in(folder: str) -> Any:
    import chromadb

    client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
    return client.get_or_create_collection("messages", configuration={"hnsw": {"space": "cosine"}})


def add(folder: str, messages: str) -> None:
    with Path(messages).open(encoding="utf-8") as lines:
        # In order of length, so that little of a batch is padding.
        texts = sorted((json.loads(line)["text"] for line in lines), key=len)
    vectors, collection = vectors_of(texts), collection_in(folder)
    for start in range(0, len(texts), ADDED_AT_ONCE):
        part = slice(start, start + ADDED_AT_ONCE)
        collection.add(list(map(str, range(len(texts))[part])), vectors[part], documents=texts[part])


def ask(folder: str, query: str) -> None:
    print(collection_in(folder).query(vectors_of([query]), n_results=10)["documents"])


def call(url: str) -> None:
    import litellm

    hello = [{"role": "user", "content": "hello"}]
    print(list(litellm.completion("openai/instant", hello, api_base=url, api_key="none", stream=True)))


def chat(folder: str, url: str) -> None:
    """For each line that is typed, ask Chroma and send what it found with the conversation so far."""
    import litellm

    collection, messages = collection_in(folder), []
    while (line := input()) != "/exit":
        (found,) = collection.query(vectors_of([line]), n_results=10)["documents"]
        messages.append({"role": "user", "content": "\n".join([*found, line])})
        chunks = litellm.completion("openai/instant", messages, tools=[TOOL], api_base=url, api_key="none", stream=True)
        messages.append({"role": "assistant", "content": "".join(one.choices[0].delta.content or "" for one in chunks)})


if __name__ == "__main__":
    job, *arguments = sys.argv[1:]
    jobs: dict[str, Any] = {"add": add, "ask": ask, "call": call, "chat": chat}
    jobs[job](*arguments)
