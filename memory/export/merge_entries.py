"""Merging an export's messages and memories."""

from collections.abc import Callable
from dataclasses import asdict, replace

from memory import index
from memory.export.id_map import MERGED, IdMap
from memory.export.reading import UnsoundError
from memory.facts import graph
from memory.facts.lifecycle import fingerprint_of, lineage, more_trusted
from memory.forget.restore import is_cut_from, restore
from memory.home.stores import Stores
from memory.index.ingest import keep
from memory.secrets.redaction import redacted_text
from memory.store import entries, erasure, export_write, facts, log, pending
from memory.store import graph as relations
from memory.store.export_records import EntryRecord, Step
from memory.types import REWOUND, SAVED_KINDS, Anchor, Entry, Kind, Relation, Role, Scope


class EntryMerge:
    def __init__(
        self, stores: Stores, id_map: IdMap, renumbered: Callable[[Step], Step], skip: Callable[[int, str], None]
    ) -> None:
        self._stores = stores
        self._db = stores.repo.db
        self._id_map = id_map
        self._renumbered = renumbered
        self._skip = skip
        self._last_seq = {scope: export_write.last_seq(stores[scope].db) for scope in Scope}
        self._linked: list[tuple[int, EntryRecord]] = []

    def add(self, line: int, record: EntryRecord) -> None:
        if record.id in self._id_map.local_ids:
            raise UnsoundError(f"a second record with the id {record.id}")
        held = self._held(record)
        if held:
            self._update(held, record)
        elif self._id_map.is_forgotten(record):
            self._id_map.tombstones.add(record.id)
            self._id_map.skipped_as_forgotten += not record.erased
            if record.session and record.role is not Role.RECAP:
                self._id_map.cut_sessions.add(record.session)
            return
        else:
            self._insert(self._as_it_stands(record))
        self._id_map.local_ids[record.id] = id = held.id if held else record.id
        self._id_map.shared_ids.add(id)
        if self._id_map.include_forgotten and id in self._id_map.changed and not record.erased:
            erasure.remove_tombstones(self._stores[record.scope].db, (id, record.import_key, record.session))
        if record.uses:
            export_write.raise_heat(self._stores[record.scope].db, id, record.uses, record.last_used)
        if record.sources or record.valid_to:
            self._linked.append((line, replace(record, text="")))

    def finish(self) -> None:
        """Settle the sources and replacements, which may have pointed ahead."""
        for line, record in self._linked:
            self._add_sources(record)
            if record.valid_to:
                self._end(line, record)

    def _held(self, record: EntryRecord) -> Entry | None:
        """What this store has that is the same memory, by whatever id."""
        db = self._stores[record.scope].db
        if any(entries.seq_of(store.db, record.id) for store in self._stores if store.db is not db):
            raise UnsoundError(f"{record.id} is the id of another memory")
        held = export_write.entry_with(db, record.id, record.import_key)
        if not held and record.id in self._id_map.twins:
            held = entries.find(db, self._id_map.twins[record.id])
        if held and (held.kind, held.role) != (record.kind, record.role):
            raise UnsoundError(f"{record.id} is the id of another memory")
        is_fact = record.kind in SAVED_KINDS
        if held and is_fact and held.text != record.text and _fingerprint(held) != _fingerprint(record):
            raise UnsoundError(f"{record.id} is the id of a fact that says something else")
        if held or not (is_fact and self._id_map.joins_twins) or self._id_map.is_forgotten(record):
            return held
        twins = export_write.twins(db, _fingerprint(record), record.time, record.valid_to, self._last_seq[record.scope])
        twin = next((twin for twin in twins if twin.id not in self._id_map.shared_ids), None)
        if twin:
            log.add(db, MERGED, twin.id, record.id)
            self._add_to_graph(twin.id, record)
        return twin

    def _as_it_stands(self, record: EntryRecord) -> EntryRecord:
        """A section is outdated if this store has read a later version of its document, and that lacks it."""
        if record.kind is not Kind.DOCUMENT or record.valid_to or not record.ref:
            return record
        edited = export_write.document_time(self._stores[record.scope].db, record.ref, self._last_seq[record.scope])
        is_outdated = edited and edited > record.time
        return replace(record, valid_to=edited, searchable=False, import_key=None) if is_outdated else record

    def _insert(self, record: EntryRecord) -> None:
        db = self._stores[record.scope].db
        session = record.session and self._id_map.local_ids.get(record.session)
        if record.scope is Scope.GLOBAL or (not session and record.kind in SAVED_KINDS):
            session = None
        elif record.session and not session:
            raise UnsoundError(f"its session, {record.session}, is not in the export")
        covers = None
        if record.step and record.step.covers:
            covers = export_write.message_seq(db, session, self._id_map.id_here(record.step.covers))
            if covers is None or record.role is not Role.RECAP:
                raise UnsoundError("it stands in for messages, but is no recap of earlier ones in its session")

        entry = replace(record.entry, session=session)
        if record.erased:
            seq = entries.insert(db, entry, searchable=False, import_key=record.import_key)
        else:
            seq = keep(db, entry, searchable=record.searchable, import_key=record.import_key)
        export_write.complete_entry(db, seq, record)
        if record.step:
            export_write.add_step(db, seq, self._renumbered(record.step), covers)
        shown = (item for item in record.shown if item.id not in self._id_map.tombstones)
        export_write.add_shown(db, seq, (replace(item, id=self._id_map.id_here(item.id)) for item in shown))
        if record.kind in SAVED_KINDS:
            facts.set_fingerprint(db, record.id, _fingerprint(record))
            self._add_to_graph(record.id, record)
        pending.remove(self._db, record.id)  # It was approved on the other side.
        self._id_map.changed.add(record.id)

    def _update(self, held: Entry, record: EntryRecord) -> None:
        if held.kind not in SAVED_KINDS:
            if not record.erased and held.text != record.text:
                self._settle_cut(held, record)
            if record.step and record.step.thread == REWOUND:
                self._rewind(held, record)
        else:
            origin, start = more_trusted(held.origin, record.origin), min(held.time, record.time)
            if (origin, start) != (held.origin, held.time):
                facts.amend(self._stores[record.scope].db, held.id, origin, start)
                self._id_map.changed.add(held.id)
            if held.branch not in (None, record.branch):  # It was said on two branches, so it belongs to neither.
                facts.clear_branch(self._stores[record.scope].db, held.id)
                self._id_map.changed.add(held.id)
            # A forget can take a name or a path from a fact that stays, and leaves no tombstone for it.
            if not self._id_map.has_forgotten:
                self._add_to_graph(held.id, record)

    def _rewind(self, held: Entry, record: EntryRecord) -> None:
        if seq := export_write.rewind(self._db, held.id, record):
            index.remove(self._db, [seq])
            erasure.note_erasure(self._db)  # So that an open session reads its messages again.
            self._id_map.changed.add(held.id)

    def _settle_cut(self, held: Entry, record: EntryRecord) -> None:
        """The two texts differ, which only a forget on one side or the other brings about."""
        if self._id_map.include_forgotten and is_cut_from(held, record.entry):
            seq = restore(self._stores[record.scope].db, held, record.entry, searchable=record.searchable)
            if record.step:
                export_write.set_images(self._db, seq, record.step)
            self._id_map.changed.add(held.id)
        elif self._id_map.has_forgotten and held.text != redacted_text(record.entry):
            self._id_map.skipped_as_forgotten += is_cut_from(held, record.entry)
            if record.session and held.role:
                self._id_map.cut_sessions.add(record.session)

    def _add_to_graph(self, id: str, record: EntryRecord) -> None:
        """The relations and anchors that the fact lacks here."""
        if not (record.relations or record.anchors):
            return
        db = self._stores[record.scope].db
        cited = {(old.path, old.symbol) for old in facts.anchors_of(db, id)}
        anchors = [Anchor(**asdict(new)) for new in record.anchors if (new.path, new.symbol) not in cited]
        facts.set_anchors(db, id, anchors)
        had = [Relation(edge.subject, edge.predicate, edge.object) for edge in relations.edges_of(db, id)]
        # A fact that cites a whole file is itself the subject of that relation.
        stated = (
            Relation(id if r.subject == record.id else r.subject, r.predicate, r.object) for r in record.relations
        )
        graph.add(db, id, (relation for relation in stated if relation not in had))
        if anchors or len(relations.edges_of(db, id)) > len(had):
            self._id_map.changed.add(id)

    def _add_sources(self, record: EntryRecord) -> None:
        db, id = self._stores[record.scope].db, self._id_map.local_ids[record.id]
        if new := set(self._id_map.sources_here(record.sources)) - set(facts.sources_of(db, id)):
            facts.add_sources(db, id, new)
            self._id_map.changed.add(id)

    def _end(self, line: int, record: EntryRecord) -> None:
        db = self._stores[record.scope].db
        held = export_write.entry_with(db, self._id_map.local_ids[record.id])
        assert held and record.valid_to
        # A document's section ends when the file on one machine changes, and says nothing of the other's.
        if held.replaced_by or (held.kind is Kind.DOCUMENT and not held.valid_to):
            return
        successor = record.replaced_by and entries.find(db, self._id_map.id_here(record.replaced_by))
        if successor and held.id in {entry.id for entry in lineage(db, successor)}:
            self._skip(line, "a replacement that leads back to itself (it was kept, as ended)")
            successor = None
        elif record.replaced_by and not successor and record.replaced_by not in self._id_map.tombstones:
            self._skip(line, "a replacement that is not in the export (it was kept, as ended)")
        if successor or not held.valid_to:
            end = held.valid_to or max(record.valid_to, held.time)
            facts.close(db, held.id, end, successor.id if successor else None)
            self._id_map.changed.add(held.id)


def _fingerprint(fact: Entry | EntryRecord) -> str:
    return fingerprint_of(fact.kind, fact.text)
