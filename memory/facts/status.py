"""Whether a memory still holds: worked out when it is used, against its history and the work tree."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from typing import TYPE_CHECKING

from memory.facts.lifecycle import holds_at, replacements
from memory.home.stores import Store, Stores
from memory.store import core_revisions, facts
from memory.store.hits import hit_of
from memory.system.clock import now
from memory.system.git import branch_of
from memory.text.words import restates, spans_of
from memory.types import SAVED_KINDS, Anchor, Citation, Entry, Hit, Kind, Role, Span, Status

if TYPE_CHECKING:
    from memory.anchors import WorkTree


class StatusResolver:
    """Remembers what it has read of the work tree, so make one for each use."""

    def __init__(self, stores: Stores, as_of: datetime | None = None) -> None:
        self._stores = stores
        self._is_past = as_of is not None
        self.time = as_of.astimezone(UTC) if as_of else now()

    @cached_property
    def tree(self) -> "WorkTree":
        from memory.anchors import WorkTree  # Most searches find nothing that cites code.

        return WorkTree(self._stores.place.root)

    def hit(self, store: Store, entry: Entry, score: float | None = None, spans: Sequence[Span] | None = None) -> Hit:
        """With its status, and less the sentences whose facts or rules have ended."""
        hit = hit_of(store.db, entry, score, spans)
        if entry.valid_to:
            return hit
        if entry.kind in SAVED_KINDS:
            return replace(self._checked(store, hit), branch=self.other_branch(entry))
        outdated = [quote for quotes in self._ended_quotes(entry).values() for quote in quotes]
        outdated += self._lifted_rules(entry)
        if not outdated:
            return hit
        left = _without(entry.text, hit.spans, outdated)
        return hit_of(store.db, entry, score, left) if left else replace(hit, status=Status.SUPERSEDED)

    def successors(self, store: Store, entry: Entry) -> list[tuple[Store, Entry]]:
        """What holds in the place of a superseded fact, or of the facts that a superseded message gave."""
        ended = [(store, entry)] if entry.valid_to else map(self._stores.get, self._ended_quotes(entry))
        return [(home, later) for home, fact in ended for later in replacements(home.db, fact) if self.holds(later)]

    def other_branch(self, entry: Entry) -> str | None:
        """The branch that a fact was saved on, unless that is the one which is checked out."""
        return entry.branch if entry.branch and entry.branch != self._branch else None

    @cached_property
    def _branch(self) -> str | None:
        return branch_of(self._stores.place.root)

    def citation(self, anchor: Anchor) -> Citation:
        return Citation(self.tree.locate(anchor) or anchor.path, anchor.symbol, self.tree.holds(anchor))

    def holds(self, entry: Entry) -> bool:
        return holds_at(entry, self.time) if self._is_past else entry.valid_to is None

    def _checked(self, store: Store, hit: Hit) -> Hit:
        anchors = facts.anchors_of(store.db, hit.id) if store is self._stores.repo else []
        if not anchors:
            return hit
        citations = [self.citation(anchor) for anchor in anchors]
        status = Status.CURRENT if all(cited.holds for cited in citations) else Status.STALE
        return replace(hit, files=tuple(dict.fromkeys(cited.path for cited in citations)), status=status)

    def _lifted_rules(self, entry: Entry) -> list[str]:
        """The user's clauses that were in core, and no longer are."""
        if entry.role is not Role.USER or self._is_past:
            return []
        rules = [rule for store in self._stores for rule in core_revisions.rules_from(store.db, entry.id) if rule]
        heads = [head.revision.text for store in self._stores if rules and (head := core_revisions.head(store.db))]
        return [rule for rule in rules if not any(rule in text for text in heads)]

    def _ended_quotes(self, entry: Entry) -> dict[str, list[str]]:
        """By fact: the message's sentences that it was drawn from, unless one that still holds rests on them too."""
        if entry.kind is not Kind.MESSAGE:
            return {}
        quotes = defaultdict(list)
        for store in self._stores:
            for fact, source in facts.drawn_from(store.db, [entry.id]):
                if source.quote and fact.kind in SAVED_KINDS:
                    quotes[fact].append(source.quote)
        ended = {fact for fact in quotes if fact.valid_to and not (self._is_past and self.time < fact.valid_to)}
        still_held = {quote for fact in quotes.keys() - ended for quote in quotes[fact]}
        return {
            fact.id: [quote for quote in quotes[fact] if quote not in still_held]
            for fact in sorted(ended, key=lambda fact: fact.time)
            if restates(fact.text, " ".join(quotes[fact]))
        }


def _without(text: str, spans: Iterable[Span], quotes: Iterable[str]) -> list[Span]:
    holes = spans_of(quotes, text)
    left = []
    for start, stop in spans:
        at = start
        for hole_start, hole_stop in (*holes, (stop, stop)):
            piece = text[at : min(hole_start, stop)]
            if piece.strip():
                left.append((at + len(piece) - len(piece.lstrip()), at + len(piece.rstrip())))
            at = max(at, hole_stop)
    return left
