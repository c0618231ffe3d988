"""Storing records in short transactions, so that an import can be killed at any point and others can write."""

import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from memory import index
from memory.forget.restore import restore
from memory.ids import memory_id
from memory.importers.dedupe import early_key
from memory.importers.record import Record
from memory.index import ingest
from memory.store import erasure, imports, reimports, sessions
from memory.store.database import Database
from memory.system.clock import now
from memory.text.encoding import storable
from memory.types import Entry, Role

Batch = dict[str, Record]
"""By import key."""

BATCH_RECORDS = 200
BATCH_CHARACTERS = 500_000
# SQLite has no queue: a waiting writer tries again every 0.1 s, and would seldom hit the gap between two batches.
TURN_SECONDS = 1.0
PAUSE_SECONDS = 0.11


def batches(records: Iterable[tuple[str, Record]]) -> Iterator[Batch]:
    batch: Batch = {}
    size = 0
    for key, record in records:
        batch.setdefault(key, record)
        size += len(record.text)
        if len(batch) >= BATCH_RECORDS or size >= BATCH_CHARACTERS:
            yield batch
            batch, size = {}, 0
    if batch:
        yield batch


class Writer:
    def __init__(self, db: Database, *, include_forgotten: bool = False) -> None:
        self._db = db
        self._include_forgotten = include_forgotten
        self._held = 0.0
        self.written = 0
        self.forgotten = 0
        """How many records were left out, whole or in part, because they were forgotten."""

    def write(self, format: str, batch: Batch) -> None:
        """Store the records that were not imported before."""
        self._withdraw([key for key, record in batch.items() if record.rewound])
        batch = {key: record for key, record in batch.items() if not record.rewound}
        forgotten = imports.forgotten(self._db, batch)
        wanted_back = forgotten if self._include_forgotten else []
        self.forgotten += len(forgotten) - len(wanted_back)
        if not (wanted_back or imports.unknown(self._db, batch)):
            return
        if self._held >= TURN_SECONDS:
            time.sleep(PAUSE_SECONDS)
            self._held = 0.0
        with self._db.transaction():
            started = time.monotonic()
            erasure.remove_tombstones(self._db, wanted_back)
            for key in wanted_back:
                for shortened in imports.entries_with(self._db, key):
                    restore(self._db, shortened, replace(shortened, text=batch[key].text))
                    self.written += 1
            # Asked again under the lock, since another import of the same file may be running.
            new = [key for key in imports.unknown(self._db, batch) if not self._came_early(format, key, batch[key])]
            for key in new:
                ingest.keep(self._db, self._entry(format, batch[key]), import_key=key)
        self._held += time.monotonic() - started
        self.written += len(new)

    def _withdraw(self, keys: list[str]) -> None:
        if keys and reimports.stored_under(self._db, keys):
            with self._db.transaction():
                seqs = reimports.stored_under(self._db, keys)
                index.remove(self._db, seqs)
                reimports.withdraw(self._db, seqs)

    def _came_early(self, format: str, key: str, record: Record) -> bool:
        """If so, what was stored then is known by this key from now on."""
        early = early_key(format, record) if record.role is Role.ASSISTANT else key
        return early != key and reimports.rekey(self._db, early, key, record.ref)

    def _entry(self, format: str, record: Record) -> Entry:
        when = record.time or now()
        return Entry(
            id=memory_id(),
            kind=record.kind,
            text=record.text,
            origin=record.origin,
            time=when,
            session=record.session and sessions.ensure_imported(self._db, format, storable(record.session), when),
            role=record.role,
            speaker=record.speaker,
            tool=record.tool,
            ref=record.ref,
            files=record.files,
        )
