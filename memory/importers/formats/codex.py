"""Codex's rollouts: rows in envelopes, the bare rows before those, and the single object before them."""

import math
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from memory.importers.formats.blocks import Calls, blocks, decoded, mapping, objects, said, string, text_of
from memory.importers.record import Record
from memory.text.reader import READ_ERRORS, Row, Source
from memory.text.timestamps import time_or_none
from memory.types import Role

ENVELOPES = ("session_meta", "response_item", "event_msg", "turn_context")
IMAGE_TAGS = ("<image", "</image>")
FIRST_NOT_TYPED = (
    "<environment_context>",
    "<user_instructions>",
    "# AGENTS.md instructions",
    "<skill>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<subagent_notification>",
    *IMAGE_TAGS,
)
"""What the first release left out. Import keys depend on it, so it never changes."""
NOT_TYPED = (*FIRST_NOT_TYPED, "<recommended_plugins>", "<codex_internal_context")
"""For rollouts that don't say what kind each part of a message is."""
END_OF_IDE_PREAMBLE = "## My request for Codex:"
FILE_NAME = re.compile(r"rollout-[\dT-]{19}-(?P<thread>[\da-f-]{36})(?:_(?P<sequel>[\da-f-]{36}))?\.jsonl")


def recognises(row: Row) -> bool:
    return (
        (row.get("type") in ENVELOPES and "payload" in row)
        or (isinstance(row.get("session"), dict) and "items" in row)
        or _is_bare_header(row)
        or row.get("record_type") == "state"
    )


def header(row: Row) -> Row:
    """What the row says about its session, if it is one that does."""
    if row.get("type") == "session_meta":
        return mapping(row.get("payload"))
    return row if _is_bare_header(row) else mapping(row.get("session"))


def read(source: Source) -> Iterator[Record]:
    rolled_back, end = _rolled_back(Source(source.path).rows()), _reverted_from(source.path)
    calls, about = Calls(), Row()
    for number, row in enumerate(source.rows()):
        # A fork repeats its parent's header after its own.
        about = about or header(row)
        session = string(about.get("id")) or source.path.stem
        time = time_or_none(row.get("timestamp") or about.get("timestamp"))
        # A subagent's prompts are written by the model that started it.
        delegated = "subagent" in mapping(about.get("source"))
        base = Record("", session=session, mark=session, time=time, cwd=string(about.get("cwd")), foreign=delegated)
        base = replace(base, rewound=number in rolled_back or _number(row.get("ordinal")) >= end)
        items = [row.get("payload")] if row.get("type") == "response_item" else row.get("items", [row])
        for item in objects(items):
            yield from _item(base, item, calls)


def _rolled_back(rows: Iterable[Row]) -> set[int]:
    """The numbers of the rows that a rewind took back, in the versions that note it in the same file."""
    prompts: list[int] = []
    dropped: set[int] = set()
    for number, row in enumerate(rows):
        payload = mapping(row.get("payload"))
        # A message in mid-turn counts as a turn here.
        if row.get("type") == "response_item" and payload.get("role") == "user" and _typed(payload):
            prompts.append(number)
        elif payload.get("type") == "thread_rolled_back" and prompts and (turns := _number(payload.get("num_turns"))):
            dropped.update(range(prompts[-turns:][0], number))
            del prompts[-turns:]
    return dropped


def _reverted_from(path: Path) -> float:
    """The first `ordinal` that a rewind took back, in the versions that go on in a new file after one."""
    starts = [math.inf]
    if name := FILE_NAME.match(path.name):
        for other in _files_of(name["thread"], path.absolute().parent):
            # These ids sort by time. The time in the name is local, and can go back.
            if (sequel := FILE_NAME.match(other.name)) and (sequel["sequel"] or "") > (name["sequel"] or ""):
                with suppress(*READ_ERRORS):
                    rows = Source(other).rows(1) if other.is_file() else ()
                    starts += [_number(row["ordinal"]) for row in rows if "ordinal" in row]
    return min(starts)


def _files_of(thread: str, folder: Path) -> Iterator[Path]:
    """Codex files each rollout under the day on which it began, as in sessions/2026/04/07."""
    pattern = f"rollout-*-{thread}_*"
    is_dated = re.search(r"/\d{4}/\d\d/\d\d$", folder.as_posix())
    return folder.parents[2].glob(f"*/*/*/{pattern}") if is_dated else folder.glob(pattern)


def _number(value: object) -> int:
    return max(value, 0) if isinstance(value, int) else 0


def _typed(message: Row) -> list[str]:
    """The user's own parts of a message. That of an image is empty."""
    kinds = mapping(message.get("internal_chat_message_metadata_passthrough")).get("content_item_kinds")
    texts = _texts(message)
    if not isinstance(kinds, list) or len(kinds) != len(texts):
        kinds = ["unknown"] * len(texts)
    return [text for text, kind in zip(texts, kinds, strict=True) if _is_typed(text, kind)]


def _is_typed(text: str, kind: object) -> bool:
    if kind == "unknown":
        return not text.startswith(NOT_TYPED)
    return kind in ("user.text", "user.image") and not text.startswith(IMAGE_TAGS)


def _texts(message: Row) -> list[str]:
    return [string(block.get("text")).lstrip() for block in blocks(message.get("content"))]


def _request_in(text: str) -> str:
    return text.split(END_OF_IDE_PREAMBLE, 1)[-1]


def _item(base: Record, item: Row, calls: Calls) -> Iterator[Record]:
    id = string(item.get("call_id"))
    base = replace(base, ref=id or string(item.get("id")) or None)
    match item.get("type", "message"), item.get("role"):
        case "message", "user":
            first_read = (_request_in(text) for text in _texts(item) if not text.startswith(FIRST_NOT_TYPED))
            yield said(base, Role.USER, *map(_request_in, _typed(item)), first_read=first_read)
        case "message", "assistant":
            yield said(base, Role.ASSISTANT, text_of(item.get("content")))
        case "function_call", _:
            yield calls.call(base, id, item.get("name"), item.get("arguments"), item.get("namespace"))
        case "custom_tool_call", _:
            yield calls.call(base, id, item.get("name"), item.get("input"))
        case "local_shell_call", _:
            yield calls.call(base, id, "shell", item.get("action"))
        case "function_call_output" | "custom_tool_call_output" | "local_shell_call_output", _:
            output = item.get("output")
            wrapper = mapping(decoded(output))
            inner = wrapper.get("output") if "metadata" in wrapper else mapping(output).get("content")
            yield calls.result(base, id, text_of(inner or output))


def _is_bare_header(row: Row) -> bool:
    return {"id", "timestamp", "instructions"} <= row.keys()
