import os
import socket
import subprocess
import sys
import threading

import pytest
from huggingface_hub import try_to_load_from_cache

from memory.index import DEFAULT_EMBEDDER, Embedder, Index
from memory.index.download import MODELS, TOKENIZER, locate
from memory.recall.ranking import search
from memory.recall.request import Search
from memory.store import vectors
from tests.memory.index.stores import EMBEDDER, fail, in_memory, put


def load_elsewhere(**environment):
    code = "from memory.index import *; print(Embedder(DEFAULT_EMBEDDER, print).load() is not None)"
    done = subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True, check=True
    )
    assert done.stderr == ""
    return done.stdout.splitlines()


@pytest.fixture
def dead_hub():
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def test_offline_it_says_once_what_to_do(tmp_path, dead_hub):
    warning, loaded = load_elsewhere(HF_HOME=str(tmp_path), HF_ENDPOINT=dead_hub)
    assert "MEM_EMBEDDER" in warning and loaded == "False"


def test_once_cached_it_needs_no_network(dead_hub):
    EMBEDDER.load()
    assert load_elsewhere(HF_ENDPOINT=dead_hub) == ["True"]


def test_the_cached_files_are_those_that_the_hubs_client_finds():
    found = list(map(str, locate(DEFAULT_EMBEDDER, None)))
    assert found == [try_to_load_from_cache(DEFAULT_EMBEDDER, file) for file in (TOKENIZER, MODELS[0])]


@pytest.mark.parametrize("files", [(), ("tokenizer.json", "model.onnx")], ids=["empty", "damaged"])
def test_with_a_bad_folder_keywords_serve_and_vectors_follow(tmp_path, files):
    for name in files:
        (tmp_path / name).write_text("rubbish")
    warnings = []
    good = in_memory()
    bad = Index(good.db, Embedder(str(tmp_path), warnings.append), warnings.append)
    put(good, "Our automobile fleet is serviced every spring.")
    assert [len(search([bad], Search(query))) for query in ("fleet", "cars")] == [1, 0]
    assert len(warnings) == 1 and str(tmp_path) in warnings[0]
    assert search([good], Search("cars"))


def test_switching_it_off_is_silent_and_keeps_the_vectors():
    index = in_memory()
    put(index, "The logo should be teal.")
    index.embed()
    off = Index(index.db, Embedder("none", fail), fail)
    off.embed()
    assert search([off], Search("logo"))
    assert index.comparable and vectors.count_missing(index.db) == 0


def test_another_embedder_embeds_everything_again(tmp_path):
    tokenizer, model = locate(DEFAULT_EMBEDDER, None)
    (tmp_path / "tokenizer.json").symlink_to(tokenizer)
    (tmp_path / "model.onnx").symlink_to(model)
    index, reports = in_memory(), []
    put(index, "The logo should be teal.")
    index.embed()
    other = Index(index.db, Embedder(str(tmp_path), fail), fail)
    other.embed(lambda *report: reports.append(report))
    assert reports == [("Embedding", 1, 1)]
    assert other.comparable and not index.comparable


def test_embedding_starts_with_the_newest_and_can_be_stopped():
    index, stop = in_memory(), threading.Event()
    for number in range(70):
        put(index, f"Note {number}")
    index.embed(lambda *_: stop.set(), stop=stop)
    assert vectors.newest_missing(index.db, 99) == [6, 5, 4, 3, 2, 1]
