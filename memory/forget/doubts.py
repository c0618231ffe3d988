"""What stays although it may have come from what goes. It is listed, and the user decides."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

from memory.forget import units
from memory.forget.plan import Plan, StorePlan
from memory.ids import looks_like_id
from memory.store import entries, erasure, facts
from memory.text.words import gist_of, is_mostly_in
from memory.types import SAVED_KINDS, Kind, Role, Source

COMPARED_LINES = 200
"""Of the lines that go. Each is set against everything that might be in doubt."""


class Reason(StrEnum):
    """The strongest first."""

    PARTLY = "loses a source"
    ALIKE = "worded alike"
    UNSOURCED = "same session, no source"


@dataclass(frozen=True)
class Doubt:
    kind: Kind
    id: str | None
    """None for an item of core."""
    text: str
    reason: Reason


def doubts_of(plan: Plan) -> list[Doubt]:
    """The strongest first."""
    said = [line for cut in plan.cuts if cut.entry.role is Role.USER or not cut.derived for line in cut.lines]
    saved = [*plan.named, *(text for texts in plan.told.values() for text in sorted(texts))]
    is_by_words = plan.target.phrase or plan.target.id
    is_alike = _likeness([*saved, *said] if is_by_words else [])
    sessions = {cut.entry.session for cut in plan.cuts if not cut.entry.sums_up} - {None}
    found = []
    for part in plan.stores:
        for kind, id, text, session, sources in _staying(part):
            quoted = [source for source in sources if not source.id.startswith("s_")]
            is_unsourced = not quoted and not sessions.isdisjoint((session, *(source.id for source in sources)))
            if any(map(plan.is_erased, sources)):
                found.append(Doubt(kind, id, text, Reason.PARTLY))
            elif (is_unsourced or kind is Kind.CORE) and is_alike(text):
                found.append(Doubt(kind, id, text, Reason.ALIKE))
            elif is_unsourced:
                found.append(Doubt(kind, id, text, Reason.UNSOURCED))
        found += _retellings(plan, part, is_alike) if is_by_words else ()
    return [] if plan.target.keep_facts else sorted(found, key=lambda doubt: list(Reason).index(doubt.reason))


def _likeness(lines: Sequence[str]) -> Callable[[str], bool]:
    gists = set(map(gist_of, lines[:COMPARED_LINES]))

    def is_alike(text: str) -> bool:
        own = gist_of(text) if gists else frozenset()
        return any(len(own & gist) > 1 and (is_mostly_in(own, gist) or is_mostly_in(gist, own)) for gist in gists)

    return is_alike


def _staying(part: StorePlan) -> Iterator[tuple[Kind, str | None, str, str | None, Sequence[Source]]]:
    """Each core item, fact and pending write, with the session that saved it and its sources."""
    db = part.store.db
    for item in part.core.present:
        if item.key not in part.core_items and (additions := part.core.additions_of(item.key)):
            author = additions[-1].author
            yield Kind.CORE, None, item.text, author if looks_like_id(author) else None, additions[-1].sources
    for fact in entries.of_kind(db, SAVED_KINDS):
        if fact.id not in part.cuts:
            yield fact.kind, fact.id, fact.text, fact.session, facts.sources_of(db, fact.id)
    for waiting in part.waiting:
        if (hit := waiting.hit).id not in part.pending:
            yield hit.kind, hit.id, hit.text, hit.session, waiting.written.write.sources


def _retellings(plan: Plan, part: StorePlan, is_alike: Callable[[str], bool]) -> Iterator[Doubt]:
    for entry in erasure.entries_in(part.store.db, plan.sessions):
        if entry.role is Role.ASSISTANT or entry.kind is Kind.NOTE:
            text = part.text_of(entry)
            pieces = (text[start:stop] for start, stop in units.units_for(entry)(text))
            if alike := next(filter(is_alike, pieces), None):
                yield Doubt(entry.kind, entry.id, alike, Reason.ALIKE)
