"""Merging one export into the stores. It adds and it ends facts; it never deletes, and never rewrites a text."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from memory.export.id_map import IdMap
from memory.export.merge_core import CoreMerge, Cores
from memory.export.merge_entries import EntryMerge
from memory.export.reading import UnsoundError, write_of
from memory.home.stores import Stores
from memory.store import entries, erasure, export_read, export_write, journal, prompts, sessions
from memory.store.export_read import DECIDED
from memory.store.export_records import (
    CoreRecord,
    EntryRecord,
    LogRecord,
    PendingRecord,
    PromptRecord,
    Record,
    SessionRecord,
    TombstoneRecord,
)
from memory.types import Scope
from memory.writes import operations


@dataclass(frozen=True)
class Merged:
    changed: int
    """How many sessions, entries and pending writes are new or have changed."""
    cores: dict[Scope, CoreMerge]
    forgotten_there: list[str]
    """The memories that the other side has forgotten, and this one still has."""
    forgotten: int
    """How many records and core lines were left out, whole or in part, because this side has forgotten them."""


class Merge:
    """The caller holds a transaction in both stores. References may point ahead, so `finish` settles them."""

    def __init__(self, stores: Stores, skip: Callable[[int, str], None], *, include_forgotten: bool = False) -> None:
        self._stores = stores
        self._db = stores.repo.db
        self._skip = skip
        self._log = Counter(record for scope in Scope for record in export_read.log(stores[scope].db, scope))
        self._logged = {record.id for record in self._log if not include_forgotten or record.action in DECIDED}
        self._id_map = IdMap(stores, self._log, include_forgotten=include_forgotten)
        self._cores = Cores(stores, self._id_map)
        self._entries = EntryMerge(stores, self._id_map, self._cores.renumbered, skip)
        self._wants_all_prompts = not self._id_map.has_forgotten and not prompts.newest_first(self._db)
        self._sessions: list[tuple[int, SessionRecord]] = []
        self._new_sessions: set[str] = set()
        self._forgotten_there: list[str] = []

    def add(self, line: int, record: Record) -> None:
        try:
            match record:
                case CoreRecord():
                    self._cores.add(record)
                case SessionRecord():
                    self._add_session(line, record)
                case EntryRecord():
                    self._entries.add(line, record)
                case PendingRecord():
                    self._add_pending(record)
                case PromptRecord():
                    self._add_prompt(record)
                case LogRecord():
                    self._add_log(record)
                case TombstoneRecord():
                    self._add_tombstone(record)
        except UnsoundError as error:
            self._skip(line, str(error))

    def finish(self) -> Merged:
        cores = {scope: self._cores.merged(scope) for scope in Scope}
        self._entries.finish()
        self._cores.finish()
        for line, session in self._sessions:
            self._advance_marks(line, session)
        forgotten_there = list(dict.fromkeys(self._forgotten_there))
        return Merged(len(self._id_map.changed), cores, forgotten_there, self._id_map.skipped_as_forgotten)

    def _add_session(self, line: int, record: SessionRecord) -> None:
        id = export_write.same_session(self._db, record)
        if id is None and record.id in self._id_map.tombstones:
            return
        if id is None:
            id = record.id
            export_write.add_session(self._db, record)
            self._new_sessions.add(id)
            self._id_map.changed.add(id)
        elif record.exposed:
            journal.expose(self._db, id)
        self._id_map.local_ids[record.id] = id
        self._sessions.append((line, record))

    def _advance_marks(self, line: int, record: SessionRecord) -> None:
        id = self._id_map.local_ids[record.id]
        seqs = export_write.messages_in(self._db, id)
        if not seqs and id in self._new_sessions:
            erasure.remove_session(self._db, id)
            self._id_map.changed.remove(id)
            return
        local_ids, tombstones = self._id_map.local_ids, self._id_map.tombstones
        marks = (record.trimmed_through, record.slept_through)
        if any(mark and mark not in tombstones and local_ids.get(mark) not in seqs for mark in marks):
            self._skip(line, "a mark that stands at none of the session's messages (the rest was kept)")
        their_seqs = {theirs: seqs.get(local_ids.get(theirs, ""), 0) for theirs in marks if theirs}
        # What was said only here has not been slept on there.
        ours = [seq - 1 for message, seq in seqs.items() if message not in self._id_map.shared_ids]
        trimmed, slept = (min([their_seqs[mark], *ours]) if mark else 0 for mark in marks)
        export_write.advance_marks(self._db, id, trimmed, slept)

    def _add_pending(self, record: PendingRecord) -> None:
        write = write_of(record)
        # A write that the log knows is waiting here, or was approved, rejected or forgotten.
        is_known = record.id in self._logged or any(entries.seq_of(store.db, record.id) for store in self._stores)
        # With no source on record, it may have come from anything that its session has lost.
        is_cut = record.session in self._id_map.cut_sessions and not write.sources
        has_tombstone = not self._id_map.tombstones.isdisjoint((record.id, record.session))
        if is_known:
            return
        if is_cut or has_tombstone or self._id_map.has_only_forgotten_sources(write.sources):
            self._id_map.skipped_as_forgotten += 1
            return
        write = replace(write, sources=tuple(self._id_map.sources_here(write.sources)))
        if export_write.add_pending(self._db, record, operations.to_json(write)):
            self._id_map.changed.add(record.id)

    def _add_prompt(self, record: PromptRecord) -> None:
        # A prompt has no id, so nothing tells one that was forgotten from one that is new, but its session.
        is_new = record.session in self._new_sessions and record.session not in self._id_map.cut_sessions
        if is_new or self._wants_all_prompts:
            export_write.add_prompt(self._db, record)

    def _add_log(self, record: LogRecord) -> None:
        self._log[record] -= 1
        if self._log[record] < 0:
            export_write.add_log(self._stores[record.scope].db, record)

    def _add_tombstone(self, record: TombstoneRecord) -> None:
        db = self._stores[record.scope].db
        if entries.find(db, record.key):
            self._forgotten_there.append(record.key)
        elif not sessions.find(db, record.key):
            erasure.add_tombstone(db, record.key)
            # Two stores that imported the same history, or saved the same fact, gave it different ids.
            ours = export_write.entry_with(db, self._id_map.twins.get(record.key, ""), import_key=record.key)
            if ours and ours.text and ours.id not in self._id_map.shared_ids:
                self._forgotten_there.append(ours.id)
