"""Claude Code's transcripts."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from memory.importers.formats.blocks import SPEAKERS, Calls, blocks, mapping, said, string, text_of, without
from memory.importers.record import Record
from memory.text.encoding import decode
from memory.text.jsonstream import LINE_LIMIT
from memory.text.reader import Row, Source
from memory.text.timestamps import time_or_none
from memory.types import Role

ASIDES = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
INJECTED_SPANS = ("system-reminder", "ide_opened_file", "ide_selection")
NOT_TYPED = re.compile(
    r"\s*(<(command-(name|message|args)|local-command-\w+|(task|bash)-notification|user-prompt-submit-hook)>"
    r"|\[Request interrupted by user)"
)
# What the user ran with `!`, and its output.
SHELL_INPUT = re.compile(r"<bash-input>(.*)</bash-input>\s*", re.DOTALL)
SHELL_OUTPUT = re.compile(r"</?bash-std(?:out|err)>")
PREVIEW = re.compile(r"\s*<persisted-output>\n.*[/\\]([\w-]+)[/\\]tool-results[/\\]([\w.-]+)\n")


@dataclass
class _Turn:
    follows: str
    is_prompt: bool
    first: int
    last: int
    """The number of the last row that descends from it."""


def recognises(row: Row) -> bool:
    kind = string(row.get("type"))
    if kind in SPEAKERS:
        return isinstance(row.get("message"), dict)
    return kind in ("file-history-snapshot", "queue-operation") or "leafUuid" in row or "parentUuid" in row


def read(source: Source) -> Iterator[Record]:
    rewound = _rewound(Source(source.path).rows())
    calls, session, cwd = Calls(), source.path.stem, None
    for row in source.rows():
        session = string(row.get("sessionId")) or session
        cwd = cwd or string(row.get("cwd"))
        role, message = _spoken(row)
        ref, time = string(row.get("uuid")) or None, time_or_none(row.get("timestamp"))
        if role is None:
            continue
        if "content" not in message:
            source.skip("a message with no content")
            continue
        # A resumed session copies rows under their old ids, so the session is no part of the mark.
        base = Record("", session=session, ref=ref, mark=ref or session, time=time, cwd=cwd, foreign=_is_relayed(row))
        base = replace(base, rewound=ref in rewound)
        yield from _message(base, role, blocks(message["content"]), calls, source.path.parent)


def _spoken(row: Row) -> tuple[Role | None, Row]:
    """Who speaks in this row, if it is a part of the conversation, and their message."""
    attachment, message = mapping(row.get("attachment")), mapping(row.get("message"))
    if any(map(row.get, ASIDES)) or message.get("model") == "<synthetic>":
        return None, {}
    if attachment.get("type") == "queued_command":  # It arrived in the middle of a turn.
        is_prompt = attachment.get("commandMode", "prompt") == "prompt" and not attachment.get("isMeta")
        return Role.USER if is_prompt and not _is_relayed(attachment) else None, {"content": attachment.get("prompt")}
    return SPEAKERS.get(string(row.get("type"))), message


def _is_relayed(row: Row) -> bool:
    """Another agent, a chat channel or a background task can send a prompt too."""
    return mapping(row.get("origin")).get("kind") not in (None, "human")


def _rewound(rows: Iterable[Row]) -> set[str]:
    """The ids of the rows that the user took back.

    A rewind leaves no mark but the next prompt, which follows the same turn as the prompt that it replaces. Walking up
    from the last row would lose more than that: parallel results and summarised turns are on side branches too.
    """
    turn_of: dict[str, str] = {}
    """For each row, the prompt or the compaction that it comes after."""
    turns: dict[str, _Turn] = {}
    for number, row in enumerate(rows):
        id, parent = string(row.get("uuid")), string(row.get("parentUuid") or row.get("logicalParentUuid"))
        if id and id not in turn_of and "parentUuid" in row:
            follows = turn_of.get(parent, parent) or f"the start of {row.get('sessionId')}"
            if (is_prompt := _is_prompt(row)) or not row["parentUuid"]:
                turns[id] = _Turn(follows, is_prompt, first=number, last=number)
            turn_of[id] = id if id in turns else follows
            if follows in turns:
                turns[follows].last = number
    for turn in reversed(turns.values()):
        if turn.follows in turns:
            turns[turn.follows].last = max(turns[turn.follows].last, turn.last)
    newest = {turn.follows: turn.first for turn in turns.values() if turn.is_prompt}
    dropped: set[str] = set()
    for id, turn in turns.items():
        # A branch that went on after the newer one began is the same session, open in a second terminal.
        is_replaced = turn.is_prompt and turn.last < newest[turn.follows]
        # In a file that links no rows, every prompt looks like a new start.
        is_linked = turn.follows in turns or turn.last > turn.first
        if turn.follows in dropped or (is_replaced and is_linked):
            dropped.add(id)
    return {id for id, turn in turn_of.items() if turn in dropped}


def _is_prompt(row: Row) -> bool:
    role, message = _spoken(row)
    return role is Role.USER and not _is_relayed(row) and any(map(str.strip, _typed(blocks(message.get("content")))))


def _texts(content: list[Row]) -> list[str]:
    return [without(string(block.get("text")), *INJECTED_SPANS) for block in content if block.get("type") == "text"]


def _typed(content: list[Row]) -> list[str]:
    return [text for text in _texts(content) if not NOT_TYPED.match(text)]


def _message(base: Record, role: Role, content: list[Row], calls: Calls, folder: Path) -> Iterator[Record]:
    if role is Role.ASSISTANT:
        yield said(base, role, *_texts(content))
    for block in content:
        if block.get("type") == "tool_use":
            yield calls.call(base, block.get("id"), block.get("name"), block.get("input"))
        elif block.get("type") == "tool_result":
            id, output = block.get("tool_use_id"), without(text_of(block.get("content")), "system-reminder")
            result, whole = calls.result(base, id, output), _saved_output(output, folder)
            yield replace(calls.result(base, id, whole), key_text=result.key_text) if whole.strip() else result
    if role is Role.USER:
        typed = said(base, role, *_typed(content))
        if command := SHELL_INPUT.fullmatch(typed.text):
            yield calls.call(base, "!", "Bash", {"command": command[1]})
        elif SHELL_OUTPUT.match(typed.text):
            yield calls.result(base, "!", SHELL_OUTPUT.sub("\n", typed.text))
        else:
            yield typed


def _saved_output(preview: str, folder: Path) -> str:
    """The whole of a long result, if it is still beside the transcript. A transcript may be a stranger's, so the
    path that it gives is not followed, and neither is a link."""
    if named := PREVIEW.match(preview):
        path = Path(os.path.realpath(folder), named[1], "tool-results", named[2])
        with suppress(OSError, ValueError, RecursionError):
            if os.path.realpath(path) == str(path) and path.is_file() and path.stat().st_size <= LINE_LIMIT:
                text = decode(path.read_bytes())
                return (text_of(json.loads(text)) or text) if path.suffix == ".json" else text
    return ""
