"""The formats, and telling from a file's first lines which one it has."""

import sqlite3
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from memory import export
from memory.errors import InputError
from memory.importers.formats import (
    aider,
    claude_code,
    codex,
    copilot,
    cursor,
    documents,
    gemini,
    letta,
    opencode,
    plain,
)
from memory.importers.record import Record
from memory.text.reader import HEAD_LINES, READ_ERRORS, Row, Source


@dataclass(frozen=True)
class Format:
    name: str
    """Part of every import key, so it never changes."""
    read: Callable[[Source], Iterator[Record]]


class Special(Enum):
    """Files that can't be read into records from the file alone."""

    EXPORT = auto()
    """It holds more than records, and `memory.export` reads it."""
    OPENCODE_DATABASE = auto()
    """It holds the sessions of every project, so `opencode.read_database` has to be told which."""


AIDER = Format("aider", aider.read)
CURSOR = Format("cursor", cursor.read)
DOCUMENT = Format("document", documents.read)
OPENCODE = Format("opencode", opencode.read)
JSON_FORMATS: dict[Format | Special, Callable[[Row], bool]] = {
    Special.EXPORT: export.recognises,
    Format("claude-code", claude_code.read): claude_code.recognises,
    Format("codex", codex.read): codex.recognises,
    Format("gemini", gemini.read): gemini.recognises,
    Format("letta", letta.read): letta.recognises,
    OPENCODE: opencode.recognises,
    Format("copilot", copilot.read): copilot.recognises,
    CURSOR: cursor.recognises,
    Format("plain", plain.read): plain.recognises,
}
"""The first row that any of them recognises decides. The plain format asks the least of a row, so it comes last."""

KNOWN = (
    "mem imports its own exports, the histories of Claude Code, Codex, Gemini CLI, opencode, Cursor, Copilot CLI, "
    'Letta Code and aider, JSON Lines with a "text" on each line, and .md, .rst and .txt documents.'
)


def detect(path: Path) -> Format | Special:
    """The file's format. An `InputError` says why it has none."""
    try:
        if not path.is_file():
            path.stat()
            raise InputError(f"{path} is not a regular file. Save its content to one, and import that.")
        faults: list[str] = []
        source = Source(path, lambda _, line, reason: faults.append(f" (line {line}: {reason})"))
        if opencode.recognises_database(path):
            return Special.OPENCODE_DATABASE
    except (*READ_ERRORS, sqlite3.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(f"{path} can't be read: {cause}. Check the path and the file.") from error
    if source.binary:
        raise InputError(f"{path} is not a text file. {KNOWN}")
    document = documents.is_named_like_one(path)
    # A document may quote a row of any format, but does not begin with one.
    if not document or source.start.lstrip().startswith(("{", "[")):
        for row in source.rows(1 if document else HEAD_LINES):
            for format, recognises in JSON_FORMATS.items():
                if recognises(row):
                    return format
    if cursor.recognises_text(source):
        return CURSOR
    if "aider" in path.name + source.start and aider.recognises(source):
        return AIDER
    if document and (not source.size or next(source.lines(), None) is not None):
        return DOCUMENT
    if not source.start.strip():
        faults.append(" (it is empty)")
    cause = faults[0] if faults else ""
    raise InputError(f"{path} is in no known format{cause}. {KNOWN}")
