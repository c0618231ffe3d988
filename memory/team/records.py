"""A fact as the server holds it. Whoever can reach the server can write there, so reading trusts nothing."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from memory.facts.lifecycle import LONGEST_FACT
from memory.ids import looks_like_id
from memory.system.clock import stamp
from memory.text.encoding import storable
from memory.text.shorten import one_line
from memory.types import SAVED_KINDS, Entry, Hit, Kind, Origin

LONGEST_NAME = 80


def metadata_of(fact: Hit, author: str, embedder: str) -> dict[str, str]:
    files = json.dumps(fact.files)
    return {"kind": fact.kind.value, "author": author, "time": stamp(fact.time), "files": files, "embedder": embedder}


def entry_of(id: str, text: object, metadata: Mapping[str, Any] | None) -> Entry:
    """Raises `ValueError`, with what is wrong."""
    fields = metadata or {}
    if not (looks_like_id(id) and id.startswith("m_")):
        raise ValueError("its id is not a memory's")
    if not (isinstance(text, str) and text.strip() and len(text) <= LONGEST_FACT):
        raise ValueError("its text is missing or too long")
    if fields.get("kind") not in SAVED_KINDS:
        raise ValueError("it is neither a fact nor a procedure")
    if not (isinstance(author := fields.get("author"), str) and author.strip()):
        raise ValueError("it names no author")
    return Entry(
        id,
        Kind(fields["kind"]),
        storable(text),
        Origin.OBSERVED,
        _time(fields.get("time")),
        speaker=one_line(storable(author), LONGEST_NAME),
        files=_files(fields.get("files", "[]")),
    )


def _time(value: Any) -> datetime:
    try:
        return datetime.fromisoformat(value).astimezone().astimezone(UTC)
    except (TypeError, ValueError, OverflowError, OSError):
        raise ValueError("its time can't be read") from None


def _files(value: Any) -> tuple[str, ...]:
    try:
        paths = json.loads(value)
    except (TypeError, ValueError, RecursionError):
        paths = None
    if not (isinstance(paths, list) and all(isinstance(path, str) for path in paths)):
        raise ValueError("its files can't be read")
    return tuple(map(storable, paths))
