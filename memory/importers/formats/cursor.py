"""Cursor's agent transcripts: JSON Lines or, in earlier versions, plain text. Neither has ids."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from itertools import chain

from memory.importers.formats.blocks import SPEAKERS, Calls, blocks, mapping, said, string, text_of, without
from memory.importers.record import Record
from memory.text.reader import Row, Source
from memory.text.timestamps import time_or_none
from memory.types import Role

FOLDER = "agent-transcripts"
# Matched from left to right, so that a tag which an attached file quotes is passed over with the file.
SPAN = re.compile(r"(?:^|(?<=>))<(\w+)(?: [^>\n]*)?>(.*?)</\1>", re.DOTALL | re.MULTILINE)
ZONE = re.compile(r"\(UTC([+-]\d[\d:]*)?\)")
BUILD_BUTTON = "Implement the plan as specified, it is attached for your reference."
HIDDEN_THINKING = re.compile(r"^\[REDACTED\]$", re.MULTILINE)

TEXT_START = re.compile(r"\s*user:[ \t]*\n\s*(<\w+>|\[Image\])")
TEXT_PART = re.compile(r"^(?=\[(?:Thinking|Tool call|Tool result)\])", re.MULTILINE)
TEXT_ARGUMENT = re.compile(r"^  ([\w-]+): ?", re.MULTILINE)


def recognises(row: Row) -> bool:
    return string(row.get("role")) in SPEAKERS and "content" in mapping(row.get("message")) and "text" not in row


def recognises_text(source: Source) -> bool:
    return bool(TEXT_START.match(source.start)) and (FOLDER in source.path.parts or "<user_query>" in source.start)


def read(source: Source) -> Iterator[Record]:
    messages = _text_messages(source) if TEXT_START.match(source.start) else _json_messages(source)
    # A subagent's prompts are written by the model that started it.
    delegated = source.path.parent.name == "subagents"
    calls, base = Calls(), Record("", session=source.path.stem, mark=source.path.stem, foreign=delegated)
    for role, content in messages:
        if role is Role.USER:
            text = text_of([block for block in content if block.get("type") == "text"])
            spans = dict(SPAN.findall(text))
            if stamp := spans.get("timestamp"):
                # Unlike the file's name, it stays the same in a copy or a fork of the chat.
                base = replace(base, mark=stamp, time=_time(stamp))
            yield _prompt(base, text, spans)
        for block in content:
            if block.get("type") == "text" and role is Role.ASSISTANT:
                yield said(base, role, HIDDEN_THINKING.sub("", without(string(block.get("text")), "think")))
            elif block.get("type") == "tool_use":
                yield calls.call(base, block.get("id"), block.get("name"), block.get("input"))
            elif block.get("type") == "tool_result":
                yield calls.result(base, block.get("tool_use_id"), text_of(block.get("content")))


def _prompt(base: Record, text: str, spans: dict[str, str]) -> Record:
    query = spans.get("user_query")
    if query is None:
        return said(replace(base, foreign=True), Role.USER, SPAN.sub("", text))
    # Cursor wraps its own prompts in the same tag, but gives only what was typed lines of its own.
    is_cursors = not query.startswith("\n") and bool(spans.keys() & {"timestamp", "system_notification"})
    return said(replace(base, foreign=base.foreign or is_cursors or BUILD_BUTTON in query), Role.USER, query)


def _time(stamp: str) -> datetime | None:
    return time_or_none(ZONE.sub(lambda zone: zone[1] or "+0", stamp))


def _json_messages(source: Source) -> Iterator[tuple[Role, list[Row]]]:
    for row in source.rows():
        if role := SPEAKERS.get(string(row.get("role"))):
            yield role, blocks(mapping(row.get("message")).get("content"))


def _text_messages(source: Source) -> Iterator[tuple[Role, list[Row]]]:
    for role, text in _sections(source.lines()):
        yield role, blocks(text) if role is Role.USER else list(map(_text_block, TEXT_PART.split(text)))


def _sections(lines: Iterable[str]) -> Iterator[tuple[Role, str]]:
    """A speaker's name has a line of its own, after a blank one."""
    role, section = Role.USER, list[str]()
    for line in chain(lines, ["", "user:"]):
        name, colon, rest = line.partition(":")
        if name in SPEAKERS and colon and not rest.strip() and not (section and section[-1].strip()):
            yield role, "\n".join(section)
            role, section = SPEAKERS[name], []
        else:
            section.append(line)


def _text_block(part: str) -> Row:
    """Only the first line of a thought is marked, so any others pass for the reply."""
    heading, _, body = part.partition("\n")
    tool = heading.partition("]")[2].strip()
    if heading.startswith("[Tool call]"):
        _, *pairs = map(str.strip, TEXT_ARGUMENT.split(body))
        return {"type": "tool_use", "id": tool, "name": tool, "input": dict(zip(pairs[::2], pairs[1::2], strict=True))}
    if heading.startswith("[Tool result]"):
        return {"type": "tool_result", "tool_use_id": tool, "content": body}
    return {"type": "text", "text": body if heading.startswith("[Thinking]") else part}
