"""Making machines agree on facts that two of them saved or ended, each without knowing of the other."""

from dataclasses import replace
from datetime import datetime

from memory.facts import graph
from memory.facts.lifecycle import fingerprint_of, more_trusted, replacements
from memory.store import entries, export_write, facts, sync
from memory.store import graph as relations
from memory.store.database import Database
from memory.types import Entry, Relation


def settle_end(db: Database, id: str, end: datetime, successor: str | None) -> None:
    """Of two ends the earlier counts, and of two replacements the one with the lesser id. Both of those stay true.

    A correction or a retirement counts before an end that only joined the fact to its twin.
    """
    held = entries.find(db, id)
    if held and held.valid_to:
        ends = [(held.valid_to, held.replaced_by), (end, successor)]
        if end != held.valid_to:
            ends = [(time, by) for time, by in ends if not _is_twin(db, by, held)] or ends
        possible = [by for _, by in ends if by and _may_replace(db, by, held)]
        settled = max(held.time, min(time for time, _ in ends)), min(possible, default=None)
        if settled != (held.valid_to, held.replaced_by):
            with sync.unrecorded(db):
                facts.close(db, id, *settled)
        if settled != (end, successor):
            sync.mark(db, id)


def settle_twins(db: Database, id: str) -> None:
    """A fact that two machines saved has two ids, and both stay, since others may refer to either. One is current."""
    fact = entries.find(db, id)
    if fact is None:
        return
    twins = export_write.twins(db, _fingerprint(fact), fact.time, fact.valid_to, export_write.last_seq(db))
    current = sorted((twin for twin in twins if not twin.valid_to), key=lambda twin: twin.id)
    if not current:
        return
    kept, *others = current
    for other in others:
        kept = _absorb(db, kept, other)
    for twin in twins:
        successor = entries.find(db, twin.replaced_by or "")
        is_absorbed = _is_twin(db, twin.replaced_by, twin)
        # One machine corrected or retired its copy after the other had saved its own.
        if twin.valid_to and not is_absorbed and facts.recorded(db, kept.id) < twin.valid_to:
            replaced_by = successor.id if successor and _may_replace(db, successor.id, kept) else None
            facts.close(db, kept.id, max(twin.valid_to, kept.time), replaced_by)
            return


def _absorb(db: Database, kept: Entry, other: Entry) -> Entry:
    kept = replace(kept, origin=more_trusted(kept.origin, other.origin), time=min(kept.time, other.time))
    facts.amend(db, kept.id, kept.origin, kept.time)
    if kept.branch != other.branch:
        facts.clear_branch(db, kept.id)
    facts.add_sources(db, kept.id, facts.sources_of(db, other.id))
    facts.set_anchors(db, kept.id, [*facts.anchors_of(db, other.id), *facts.anchors_of(db, kept.id)])
    edges = relations.edges_of(db, other.id)
    graph.add(db, kept.id, (Relation(e.subject.replace(other.id, kept.id), e.predicate, e.object) for e in edges))
    facts.close(db, other.id, other.time, kept.id)
    return kept


def _is_twin(db: Database, id: str | None, fact: Entry) -> bool:
    other = entries.find(db, id or "")
    return other is not None and _fingerprint(other) == _fingerprint(fact)


def _may_replace(db: Database, id: str, old: Entry) -> bool:
    new = entries.find(db, id)
    return new is not None and all(entry.id != old.id for entry in (new, *replacements(db, new)))


def _fingerprint(fact: Entry) -> str:
    return fingerprint_of(fact.kind, fact.text)
