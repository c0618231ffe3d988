"""A batch before it is encrypted: a head and then export records, as JSON Lines under zstd."""

import io
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

import zstandard
from pydantic import TypeAdapter

from memory.forget.notices import Notice
from memory.store import export_records
from memory.store.sync import Machine
from memory.sync import SyncError
from memory.sync.core import SharedCore

VERSION = 1
NEW, OLD = "+", " "
"""Each record's line starts with one. A whole batch has old ones, which whoever has all that it builds on can skip."""


@dataclass(frozen=True)
class Head:
    after: tuple[str, ...]
    """The batches that it builds on, and so all that those build on."""
    knows: frozenset[str]
    """The ids of the notices that its writer had carried out."""
    machines: dict[str, Machine]
    project: str | None = None
    """Tells apart two repositories that have the same root commit. See `link.project_of`."""
    core: SharedCore | None = None
    covers: tuple[str, ...] | None = None
    """Of a whole batch: all that it stands in for."""
    notices: tuple[Notice, ...] = ()
    left: dict[str, str] = field(default_factory=dict)
    """By key, the text that is left of each entry that a notice has shortened."""
    version: int = VERSION
    records: int = export_records.VERSION


@dataclass(frozen=True)
class Batch:
    id: str
    size: int
    head: Head
    packed: bytes

    def lines(self, *, only_new: bool) -> Iterator[str]:
        lines = _lines_of(self.packed)
        next(lines)
        return (line[1:] for line in lines if line[0] == NEW or not only_new)


def pack(head: Head, lines: Iterable[tuple[bool, str]]) -> bytes:
    """Each line comes with whether it is new."""
    packer = zstandard.ZstdCompressor().compressobj()
    parts = [packer.compress(_adapter().dump_json(head) + b"\n")]
    parts += filter(None, (packer.compress(f"{NEW if is_new else OLD}{line}\n".encode()) for is_new, line in lines))
    return b"".join((*parts, packer.flush()))


def head_of(packed: bytes) -> Head:
    fields = json.loads(next(_lines_of(packed)))
    if fields["version"] > VERSION or fields["records"] > export_records.VERSION:
        raise SyncError("Another machine has synced with a newer mem, so nothing was synced. Upgrade mem on this one.")
    return _adapter().validate_python(fields)


def _lines_of(packed: bytes) -> Iterator[str]:
    return iter(io.TextIOWrapper(zstandard.ZstdDecompressor().stream_reader(packed), "utf-8", newline="\n"))


@cache
def _adapter() -> TypeAdapter[Head]:
    return TypeAdapter(Head)
