"""Merging one batch's records, a few at a time, with the export's merge of entries."""

import json
from collections.abc import Collection, Iterable
from dataclasses import asdict, replace
from datetime import datetime
from functools import cached_property

from memory import index
from memory.export.id_map import IdMap
from memory.export.merge_entries import EntryMerge
from memory.export.reading import UnsoundError, record_of, write_of
from memory.forget.received import Arrived
from memory.home.stores import Stores
from memory.store import entries, erasure, export_read, export_write, facts, imports, journal, pending, sync
from memory.store.export_records import EntryRecord, LogRecord, PendingRecord, Quote, SessionRecord, Step
from memory.sync.facts import settle_end, settle_twins
from memory.system.clock import now
from memory.types import SAVED_KINDS, Anchor, Kind, Scope, Source
from memory.writes import operations


class _Ids(IdMap):
    """Only a record's own tombstone keeps it out. What else an erasure takes is for its notice to say."""

    joins_twins = False

    def __init__(self, stores: Stores, scope: Scope, aliases: dict[str, str]) -> None:
        super().__init__(stores, (), include_forgotten=True)
        self._own, self._aliases = stores[scope].db, aliases

    def id_here(self, id: str) -> str:
        return self.local_ids.get(id) or self._aliases.get(id, id)

    def is_forgotten(self, record: EntryRecord) -> bool:
        is_wanted = self.include_forgotten or record.erased
        return not is_wanted and erasure.has_tombstone(self._own, (record.id, record.import_key))

    def is_source_forgotten(self, source: Quote | Source) -> bool:
        return False


class RecordMerge:
    """The caller holds a transaction in both stores for each call, and may let others write in between."""

    def __init__(self, stores: Stores, scope: Scope, restored: Collection[str], *, is_latest: bool) -> None:
        """`is_latest`: the records are recent changes, from a machine that knew of every erasure."""
        self._is_latest = is_latest
        self._stores, self._scope, self._restored = stores, scope, restored
        self._db = stores[scope].db
        self.changed: set[str] = set()
        self._aliases: dict[str, str] = {}
        """By the batch's id, this store's, for what both machines imported."""
        self._shared_ids: set[str] = set()
        self._facts: list[str] = []
        self._withdrawn: list[str] = []
        self._ends: list[tuple[str, datetime, str | None]] = []
        self._sessions: dict[str, SessionRecord] = {}
        self._maybe_empty: set[str] = set()

    def id_here(self, id: str) -> str:
        return self._aliases.get(id, id)

    def add(self, lines: Iterable[str]) -> Arrived:
        ids, last_seq = _Ids(self._stores, self._scope, self._aliases), export_write.last_seq(self._db)
        merge = EntryMerge(self._stores, ids, _without_revisions, lambda *_: None)
        texts, new = list[tuple[str, str]](), set[str]()
        for line in lines:
            try:
                record = record_of(json.loads(line))
                if isinstance(record, SessionRecord):
                    self._sessions[record.id] = record
                elif isinstance(record, LogRecord):
                    self._add_decision(record)
                elif isinstance(record, EntryRecord | PendingRecord):
                    ids.include_forgotten = self._is_restored(record)
                    new |= {record.id} if ids.include_forgotten or isinstance(record, PendingRecord) else set()
                    self._add(record, ids, merge)
                    texts.append((record.id, f"{line} {self._sessions.get(record.session or '') or ''}"))
            except UnsoundError as error:
                self._stores.warn(f"A record from another machine was skipped: {error}.")
        merge.finish()
        self._aliases |= {theirs: ours for theirs, ours in ids.local_ids.items() if theirs != ours}
        self._shared_ids |= ids.shared_ids
        self.changed |= ids.changed
        arrived = sync.ids_after(self._db, last_seq) | (set(map(ids.id_here, new)) & ids.changed)
        return Arrived(arrived, [text for id, text in texts if ids.id_here(id) in ids.changed])

    def finish(self) -> None:
        """Settle what may have pointed ahead."""
        for id, end, successor in self._ends:
            settle_end(self._db, self.id_here(id), end, successor and self.id_here(successor))
        with sync.unrecorded(self._db):
            unsent = sync.changes(self._db) - self._shared_ids
            for session in self._sessions.values():
                self._advance(session, unsent)
            if self._maybe_empty:
                erasure.drop_what_is_empty(self._db, self._maybe_empty)
        for id in self._facts:
            settle_twins(self._db, id)
        for id in self._withdrawn:
            sync.mark(self._db, id)

    def _is_restored(self, record: EntryRecord | PendingRecord) -> bool:
        return record.id in self._restored or (isinstance(record, EntryRecord) and record.import_key in self._restored)

    def _add(self, record: EntryRecord | PendingRecord, ids: _Ids, merge: EntryMerge) -> None:
        if isinstance(record, PendingRecord):
            self._add_pending(record, ids)
            return
        if record.session and not ids.is_forgotten(record):
            self._add_session(record, ids)
        merge.add(0, replace(record, replaced_by=None))
        if record.anchors and record.id in ids.local_ids and self._is_latest:
            # A fact that was confirmed there cites the code as it is now.
            facts.set_anchors(self._db, record.id, [Anchor(**asdict(anchor)) for anchor in record.anchors])
        if record.valid_to and record.kind is Kind.DOCUMENT:
            self._end_section(record.id, record.valid_to)
        elif record.valid_to:
            self._ends.append((record.id, record.valid_to, record.replaced_by))
        if record.kind in SAVED_KINDS:
            self._facts.append(record.id)

    def _end_section(self, id: str, end: datetime) -> None:
        """Its document has been edited. A copy that this machine imported itself has another id, and stays."""
        held, seq = entries.find(self._db, id), entries.seq_of(self._db, id)
        if held and seq and not held.valid_to:
            index.remove(self._db, [seq])
            imports.close(self._db, [seq], end)
            self.changed.add(id)

    def _add_session(self, entry: EntryRecord, ids: _Ids) -> None:
        """Only once it has something to hold. It may have been emptied here, and have gone on there."""
        record = self._sessions.get(entry.session or "")
        if record is None or record.id in ids.local_ids:
            return
        ids.local_ids[record.id] = id = export_write.same_session(self._db, record) or ""
        if not id:
            ids.local_ids[record.id] = id = record.id
            export_write.add_session(self._db, record)
            if erasure.has_tombstone(self._db, [id]):
                erasure.remove_tombstones(self._db, [id])
                self._maybe_empty.add(id)
        if record.exposed and not journal.is_exposed(self._db, id):
            journal.expose(self._db, id)

    def _advance(self, record: SessionRecord, unsent: Collection[str]) -> None:
        id = export_write.same_session(self._db, record)
        if id and record.exposed:
            journal.expose(self._db, id)
        if id and (record.trimmed_through or record.slept_through):
            seqs = export_write.messages_in(self._db, id)
            # What was said only here has not been slept on there.
            ours = [seq - 1 for message, seq in seqs.items() if message in unsent]
            marks = (record.trimmed_through, record.slept_through)
            trimmed, slept = (min([seqs.get(self.id_here(mark or ""), 0), *ours]) for mark in marks)
            export_write.advance_marks(self._db, id, trimmed, slept)

    def _add_pending(self, record: PendingRecord, ids: _Ids) -> None:
        is_decided = record.id in self._decided or any(entries.seq_of(store.db, record.id) for store in self._stores)
        if is_decided or (erasure.has_tombstone(self._db, [record.id]) and not ids.include_forgotten):
            return
        if (twin := sync.pending_like(self._db, record.fingerprint)) and twin != record.id:
            # Two machines proposed the same. All keep the one with the lesser id, so that one decision settles it.
            self._withdrawn.append(spare := max(twin, record.id))
            self._add_decision(LogRecord(self._scope, now(), "withdraw", spare))
            if spare == record.id:
                return
        write = write_of(record)
        write = replace(write, sources=tuple(ids.sources_here(write.sources)))
        if export_write.add_pending(self._db, record, operations.to_json(write)):
            ids.changed.add(record.id)

    def _add_decision(self, record: LogRecord) -> None:
        if record.id and record.id not in self._decided:
            self._decided.add(record.id)
            export_write.add_log(self._db, record)
            pending.remove(self._db, record.id)
            self.changed.add(record.id)

    @cached_property
    def _decided(self) -> set[str | None]:
        return {record.id for record in export_read.decisions(self._db, self._scope)}


def _without_revisions(step: Step) -> Step:
    """Each machine numbers core's revisions in its own way."""
    return replace(step, repo_core=None, global_core=None)
