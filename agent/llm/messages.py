"""A request as OpenAI-style messages, in a shape that every provider takes.

A message depends only on the parts up to its own, so that a provider's cache of the last request still applies.
"""

import hashlib
import json
import re
from base64 import b64encode
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, pairwise

from agent.llm.state import Json, Mark, State, state_of
from agent.llm.types import Call, Part, Prompt, Reply, Request, Result, ToolSpec
from memory.text.encoding import map_strings, storable
from memory.text.shorten import one_line
from memory.types import Image

# Providers refuse empty messages, and many chat templates two in a row from the same side.
NOTHING = "(nothing)"
GO_ON = "Continue."
FROM_A_TOOL = "[From a tool's result above, and not from the user: {text}]"
LABEL_CHARACTERS = 200
# Mistral takes exactly nine letters and digits, and everyone else takes those too.
CALL_ID_LENGTH = 9


@dataclass(frozen=True)
class Dialect:
    model: str
    """Only this model's own `Reply.private` is sent."""
    cache_marks: bool = False
    wants_reasoning: bool = False
    """It takes its thinking back as plain text."""
    demands_reasoning: bool = False
    """It refuses a reply without that, even one that another model wrote."""
    may_open_think_tag: bool = False
    """Its chat template may open a `<think>` tag, so that a reply starts with thinking and only closes the tag."""
    signs_order: bool = False
    """Its thinking is valid only in its place among the text and the calls."""
    refused_fields: frozenset[str] = frozenset()
    """Fields of its own replies that it has turned down."""
    replies_to_results: bool = False
    """It refuses a user's message straight after a tool's."""
    images_in_results: bool = False
    """A tool's result can hold an image."""
    is_blind: bool = False
    """It is known to take no images."""


def messages_of(request: Request, dialect: Dialect) -> list[Json]:
    messages: list[Json] = []
    wire_ids: dict[str, str] = {}
    breaks: dict[int, tuple[Mark, ...]] = {}

    def last_role() -> str | None:
        return messages[-1]["role"] if messages else None

    for part in request.parts if dialect.images_in_results else _with_images_after_results(request.parts):
        match part:
            case Prompt(text, ()) if not text.strip():
                pass
            case Prompt(text, images) if last_role() == "user":
                messages[-1]["content"] = _joined(messages[-1]["content"], _content(text, images))
            case Prompt(text, images):
                if last_role() == "tool" and dialect.replies_to_results:
                    messages.append(_message("assistant", NOTHING))
                messages.append(_message("user", text, images))
            case Reply():
                if last_role() in (None, "assistant"):
                    messages.append(_message("user", GO_ON))
                state = state_of(part, dialect.model)
                breaks[len(messages)] = state.breaks
                messages.append(_assistant(part, state, dialect, wire_ids))
            case Result(call_id, text, images):
                messages.append(_message("tool", text, images) | {"tool_call_id": wire_ids[call_id]})
    if last_role() in (None, "assistant"):
        messages.append(_message("user", GO_ON))

    if dialect.cache_marks:
        _mark_for_the_cache(messages)
    in_order = (piece for at, message in enumerate(messages) for piece in _in_order(message, breaks.get(at, ())))
    return [*_system(request, dialect), *in_order]


def state_fields_in(request: Request, model: str) -> set[str]:
    """The names of the fields that this model's own replies bring into a request."""
    states = [state_of(part, model) for part in request.parts if isinstance(part, Reply)]
    return {name for state in states for fields in (state.message, *state.calls.values()) for name in fields} - {"id"}


def tool_of(spec: ToolSpec) -> Json:
    # A copy, because litellm rewrites schemas in place.
    parameters = json.loads(json.dumps(dict(spec.parameters)))
    function = {"name": spec.name, "description": spec.description, "parameters": parameters}
    return {"type": "function", "function": function}


def _with_images_after_results(parts: Sequence[Part]) -> Iterator[Part]:
    """Nothing may come between the results of one reply's calls, so their images follow the last."""
    for _, group in groupby(parts, type):
        run = list(group)
        yield from (replace(part, images=()) if isinstance(part, Result) else part for part in run)
        for part in run:
            if isinstance(part, Result) and part.images:
                yield Prompt(FROM_A_TOOL.format(text=one_line(part.text, LABEL_CHARACTERS)), part.images)


def _message(role: str, text: str, images: Sequence[Image] = ()) -> Json:
    return {"role": role, "content": _content(text, images)}


def _content(text: str, images: Sequence[Image]) -> str | list[Json]:
    """Plain text where it can be, since some servers take nothing else."""
    text = storable(text) if text.strip() else NOTHING
    urls = [f"data:{image.media_type};base64,{b64encode(image.data).decode()}" for image in images]
    return [*_blocks(text), *({"type": "image_url", "image_url": {"url": url}} for url in urls)] if urls else text


def _joined(first: str | list[Json], second: str | list[Json]) -> str | list[Json]:
    if isinstance(first, str) and isinstance(second, str):
        return f"{first}\n\n{second}"
    return [*_blocks(first), *_blocks(second)]


def _blocks(content: str | list[Json]) -> list[Json]:
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def _assistant(reply: Reply, state: State, dialect: Dialect, wire_ids: dict[str, str]) -> Json:
    def accepted(fields: Json) -> Json:
        return {name: value for name, value in fields.items() if name not in dialect.refused_fields}

    text = state.lead + reply.text
    placeholder = {"reasoning_content": " "} if dialect.demands_reasoning else {}
    message = _message("assistant", text) | accepted(placeholder | state.message)
    if reply.calls:
        message["tool_calls"] = [_call(call, accepted(state.calls.get(call.id, {})), wire_ids) for call in reply.calls]
        if not text.strip():
            message["content"] = None
    return message


def _in_order(message: Json, breaks: tuple[Mark, ...]) -> Iterator[Json]:
    """litellm sends a message as thinking, then text, then calls. But it joins messages that follow each other."""
    if not breaks:
        yield message
        return
    whole = message.get("thinking_blocks", []), message["content"] or "", message.get("tool_calls", [])
    for start, end in pairwise((Mark(0, 0, 0), *breaks, Mark(*map(len, whole)))):
        blocks, text, calls = (part[first:last] for part, first, last in zip(whole, start, end, strict=True))
        if piece := {name: value for name, value in (("thinking_blocks", blocks), ("tool_calls", calls)) if value}:
            yield {"role": "assistant", "content": text if text.strip() else None, **piece}
        elif text.strip():
            yield {"role": "assistant", "content": text}


def _call(call: Call, own_fields: Json, wire_ids: dict[str, str]) -> Json:
    wire_id = own_fields.get("id")
    # Some servers number their calls from zero in every reply.
    if not wire_id or wire_id in wire_ids.values():
        wire_id = hashlib.sha256(f"{len(wire_ids)} {call.id}".encode()).hexdigest()[:CALL_ID_LENGTH]
    wire_ids[call.id] = wire_id
    # A name that a model made up would have every later request refused.
    name = re.sub(r"[^a-zA-Z0-9_-]", "_", call.name)[:64] or "unnamed"
    # Without spaces, as OpenAI writes them: litellm keeps the order of a reply's items only if no byte has changed.
    arguments = json.dumps(map_strings(dict(call.arguments), storable), ensure_ascii=False, separators=(",", ":"))
    return own_fields | {"id": wire_id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _system(request: Request, dialect: Dialect) -> list[Json]:
    texts = [storable(text) for text in request.system if text.strip()]
    if not texts:
        return []
    if not dialect.cache_marks:
        return [_message("system", "\n\n".join(texts))]
    blocks: list[Json] = [{"type": "text", "text": text} for text in texts]
    for marked in (blocks[0], blocks[-1]):
        marked["cache_control"] = {"type": "ephemeral"}
    return [{"role": "system", "content": blocks}]


def _mark_for_the_cache(messages: list[Json]) -> None:
    """Anthropic allows four marks. The instructions have two, and these are the last request's end and this one's."""
    ends = [messages[at - 1] for at, message in enumerate(messages) if message["role"] == "assistant"]
    for message in (*ends[-1:], messages[-1]):
        # litellm ignores a mark on a user's message that is made of blocks.
        is_in_blocks = message["role"] == "user" and isinstance(message["content"], list)
        marked = message["content"][-1] if is_in_blocks else message
        marked["cache_control"] = {"type": "ephemeral"}
