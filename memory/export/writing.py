"""From the stores to an export's lines."""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, nullcontext
from dataclasses import fields
from datetime import datetime
from typing import Any

from memory.export import HEADER
from memory.home.stores import Stores
from memory.store import export_read
from memory.store.export_records import END, TYPES, VERSION, Record
from memory.system.clock import stamp
from memory.types import Scope
from memory.writes import operations

# JSON allows these as they are, but they drive a terminal, reorder what it shows, or end a line for some readers.
UNRULY = re.compile("[\x7f-\x9f\u2028-\u202e\u2066-\u2069\ufeff]")
NAMES = {type: name for name, type in TYPES.items()}


def lines(stores: Stores, *, with_global: bool = True) -> Generator[str, None, None]:
    """Without their line ends. They show memory as it was at the first line, however slowly they are read."""
    scopes = list(Scope) if with_global else [Scope.REPO]
    with snapshot(stores) as frozen:
        yield _line({"type": HEADER, "version": VERSION})
        # Both cores come first, because a reply names the revisions that it was shown.
        for read in (export_read.core, export_read.all_but_core):
            for scope in scopes:
                for record in read(frozen[scope].db, scope):
                    yield line_of(record)
        yield _line({"type": END})


def line_of(record: Record) -> str:
    return _line({"type": NAMES[type(record)], **_as_json(record)})


@contextmanager
def snapshot(stores: Stores) -> Iterator[Stores]:
    """Both stores at one moment, for reading only. Others go on writing meanwhile."""
    for store in stores:
        store.core.read()  # This takes in an edit by hand.
    with closing(stores.reopen()) as frozen:
        databases = [store.db for store in frozen]
        # One step can write to both stores, and must be in both or in neither.
        with nullcontext() if any(db.read_only for db in databases) else operations.transaction(stores):
            for db in databases:
                export_read.freeze(db)
        yield frozen


def _line(value: object) -> str:
    line = json.dumps(value, ensure_ascii=False, default=_as_json)
    return UNRULY.sub(lambda match: f"\\u{ord(match[0]):04x}", line)


def _as_json(value: Any) -> Any:
    if isinstance(value, datetime):
        return stamp(value)
    return {field.name: held for field in fields(value) if (held := getattr(value, field.name)) != field.default}
