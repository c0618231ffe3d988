"""Gemini CLI's chats: a log of changes to a list of messages or, in earlier versions, one object with the list."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from memory.importers.formats.blocks import (
    HOOK_CONTEXT,
    Calls,
    blocks,
    mapping,
    objects,
    output_text,
    said,
    string,
    without,
)
from memory.importers.record import Record
from memory.text.reader import Row, Source
from memory.text.timestamps import time_or_none
from memory.types import Role

FIRST_NOT_TYPED = ("<session_context>", "<hook_context>", "/", "?")
"""What the first release left out. Import keys depend on it, so it never changes."""
NOT_TYPED = ("<session_context>", "<hook_context>", "System: Potential loop detected.")
COMMAND = re.compile(r"\s*[/?][\w:-]*(?:\s*$|\s+(?P<arguments>\S))")
IN_MID_TURN = re.compile(r"\AUser steering update:\n<user_input>\n(.*)\n</user_input>\n.*", re.DOTALL)
# The user ran a command with `!`, and its output follows.
SHELL = "I ran the following shell command:\n```"
# Files that the user named with `@` follow their words, from this line on.
ATTACHED = "--- Content from referenced files ---"
# Gemini CLI puts its summary of a long chat in the user's mouth, and this in the model's.
AFTER_SUMMARY = "Got it. Thanks for the additional context!"


def recognises(row: Row) -> bool:
    return {"sessionId", "projectHash"} <= row.keys() or "$set" in row or row.get("type") == "gemini"


def read(source: Source) -> Iterator[Record]:
    final, rewound, answered = _final_versions(Source(source.path))
    retold = _retold(Source(source.path))
    calls, session, delegated = Calls(), source.path.stem, False
    for number, row in enumerate(source.rows()):
        session = string(row.get("sessionId")) or session
        # A subagent's prompts are written by the model that started it.
        delegated = delegated or row.get("kind") == "subagent"
        for id, message in _messages(row).items():
            if final.get(id, rewound.get(id)) == number and id not in retold:
                time = time_or_none(message.get("timestamp"))
                base = Record(
                    "", session=session, ref=id, mark=id, time=time, foreign=delegated, rewound=id not in final
                )
                yield from _message(base, message, calls, is_answered=id in answered or base.rewound)


def _final_versions(source: Source) -> tuple[dict[str, int], dict[str, int], set[str]]:
    """The number of the last row that states each message, for those that stand and those that were rewound; and the
    messages that got a reply."""
    final: dict[str, int] = {}
    rewound: dict[str, int] = {}
    replies: set[str] = set()
    for number, row in enumerate(source.rows()):
        messages = _messages(row)
        final.update(dict.fromkeys(messages, number))
        replies.update(id for id, message in messages.items() if message.get("type") == "gemini")
        while string(row.get("$rewindTo")) in final:
            rewound.update([final.popitem()])
    return final, rewound, {id for id, following in pairwise(final) if following in replies}


def count_summaries(path: Path) -> int:
    """It grows when the chat is summarised, and needs no parsing."""
    with suppress(OSError):
        return path.read_bytes().count(f'"{AFTER_SUMMARY}"'.encode()) if path.is_file() else 0
    return 0


def _retold(source: Source) -> set[str]:
    """The ids of each summary, of the thanks for it, and of the latest messages, which follow again under new ids."""
    retold: set[str] = set()
    copies: list[str] | None = None
    last = ""
    for row in source.rows():
        if copies and mapping(row.get("$patch")).get("removeIds"):
            retold.update(copies)
        if "$patch" in row or "model" in row:  # A copy does not name its model, as a new reply does.
            copies = None
        for id, message in _messages(row).items():
            if message.get("type") == "gemini" and _texts(message.get("content")) == [AFTER_SUMMARY]:
                retold.update((last, id))
                copies = []
            elif copies is not None:
                copies.append(id)
            last = id
    return retold


def _messages(row: Row) -> dict[str, Row]:
    listed = objects(mapping(row.get("$set", row)).get("messages"))
    return {id: message for message in listed or [row] if (id := string(message.get("id")))}


def _message(base: Record, message: Row, calls: Calls, *, is_answered: bool) -> Iterator[Record]:
    if message.get("type") == "user":
        texts = _texts(message.get("displayContent") or message.get("content"))
        # Without a terminal, what a hook said at the start comes before the first prompt, in the same part.
        own = (without(text, HOOK_CONTEXT) for text in texts)
        typed = _before_files(IN_MID_TURN.sub(r"\1", text) for text in own if _is_typed(text, is_answered))
        first_read = _before_files(text for text in texts if not text.lstrip().startswith(FIRST_NOT_TYPED))
        base = replace(base, foreign=base.foreign or typed.startswith(SHELL))
        yield said(base, Role.USER, typed, first_read=[first_read])
    elif message.get("type") == "gemini":
        yield said(base, Role.ASSISTANT, "".join(_texts(message.get("content"))))
        for call in objects(message.get("toolCalls")):
            yield calls.call(base, call.get("id"), call.get("name"), call.get("args"))
            yield calls.result(base, call.get("id"), "\n".join(map(_output, blocks(call.get("result")))))


def _is_typed(text: str, is_answered: bool) -> bool:
    """`/chat save` is a command and `/billing returns 500` is not. Only the second goes to the model."""
    if command := COMMAND.match(text):
        return is_answered and bool(command["arguments"])
    return not text.lstrip().startswith(NOT_TYPED)


def _before_files(texts: Iterable[str]) -> str:
    return "\n".join(texts).partition(ATTACHED)[0]


def _texts(content: object) -> list[str]:
    return [without(string(part.get("text")), "state_snapshot") for part in blocks(content) if not part.get("thought")]


def _output(part: Row) -> str:
    response = mapping(mapping(part.get("functionResponse")).get("response"))
    return output_text(part.get("text") or response.get("error") or response.get("output", response))
