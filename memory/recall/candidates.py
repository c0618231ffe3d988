"""Gathering what may answer a query from one store, with the comparisons that the signals weigh."""

import heapq
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate
from typing import TYPE_CHECKING

from memory.index import Index
from memory.index.passages import TOOL_ROLES
from memory.recall.query import Query
from memory.recall.terms import stems_in
from memory.store import candidates, entries, passages
from memory.store.candidates import Filter
from memory.types import SAVED_KINDS, Entry, Role, Span

if TYPE_CHECKING:
    from memory.recall.similarity import Meaning

SPOKEN = (Role.USER, Role.ASSISTANT)
MOST_MATCHES = 4000
"""Candidates are looked up by the weightiest terms that have this many matches between them, however large a store."""
SURROUNDED = 40
"""How many of the best candidates bring their neighbours with them."""
REACH = 2
"""How many entries to each side are neighbours."""

# The least that a term counts for in a passage that lacks it, and in one that holds it: the cosines of tokens that have
# nothing to do with each other, and of one word in two unlike sentences.
UNRELATED = 0.15
SAME_WORD = 0.5
# What it usually counts for. A passage without vectors gets these, so that it is not ranked down for having none.
USUALLY_LACKING = 0.26
USUALLY_HELD = 0.65
COSINE_PER_NEARNESS = 0.85
COSINE_PER_NEARNESS_IN_A_REPORT = 1.2
# FTS5's BM25 is a term's rarity in its own store times a factor for its frequency, which never exceeds this.
MOST_FREQUENT = 2.2


@dataclass(frozen=True)
class Comparison:
    """How one passage compares with the query. The lists follow the query's terms."""

    span: Span
    cosine: float | None
    frequency: list[float]
    """BM25's measure of how often it holds each term: 0 for never, about 1 for once."""
    nearness: list[float]
    """The cosine of its nearest word to each term."""
    vector: bytes | None

    def likely_cosine(self, query: Query) -> float:
        """Its cosine or, without a vector, the usual one for its nearness."""
        if self.cosine is not None:
            return self.cosine
        factor = COSINE_PER_NEARNESS_IN_A_REPORT if query.is_report else COSINE_PER_NEARNESS
        return factor * query.average(self.nearness)


@dataclass(eq=False)
class Candidate:
    """An entry, by its best passage. It is linked to its neighbours after it is made."""

    index: Index
    seq: int
    entry: Entry
    text: str
    comparison: Comparison
    wanted: bool
    """Whether it may be a hit. If not, it is only context for its neighbours."""
    heat: float = 0
    """How often it was set before a model, fading as the last time grows old."""
    in_dialogue: bool = False
    before: list["Candidate"] = field(default_factory=list, repr=False)
    """The nearest first."""
    after: list["Candidate"] = field(default_factory=list, repr=False)

    @property
    def passage(self) -> str:
        return self.text[slice(*self.comparison.span)]

    @cached_property
    def stems(self) -> set[str]:
        return stems_in(self.passage)

    @property
    def is_saved(self) -> bool:
        return self.entry.kind in SAVED_KINDS

    @property
    def has_authority(self) -> bool:
        return self.is_saved or self.entry.role is Role.USER


@dataclass(frozen=True)
class StoreView:
    """One store, as one search sees it."""

    index: Index
    number: int
    """Its place among the query's stores."""
    query: Query
    meaning: "Meaning | None"
    by_keyword: bool
    wanted: Filter


def look_up(view: StoreView, limit: int) -> set[int]:
    """The passages that keywords and vectors propose. A date that the query names gets a look-up of its own."""
    filters = [view.wanted]
    if view.query.periods and not view.query.bounds:
        filters.append(replace(view.wanted, periods=view.query.aftermaths))
    found: set[int] = set()
    for wanted in filters:
        if view.by_keyword:
            found.update(_by_keyword(view, wanted, limit))
        if view.meaning:
            found.update(view.meaning.nearest(view.index, 2 * limit, wanted))
    return found


def gather(view: StoreView, proposed: set[int]) -> list[Candidate]:
    """The entries of these passages, and those around the best of them."""
    db = view.index.db
    found = _examine(view, proposed, proposed)
    edge = heapq.nlargest(SURROUNDED, found, key=lambda seq: _promise(view.query, found[seq].comparison))
    links = candidates.neighbours(db, found)
    for _ in range(REACH):
        edge = [other for seq in edge for other in links.get(seq, ()) if other]
        links |= candidates.neighbours(db, set(edge) - links.keys())
    around = candidates.outer_passages(db, links.keys() - found.keys())
    found |= _examine(view, around, set(candidates.passing(db, around, view.wanted)))
    dialogues = candidates.dialogues(db, {c.entry.session for c in found.values() if c.entry.session})
    heat = candidates.heat(db, found)
    for seq, candidate in found.items():
        candidate.heat = heat.get(seq, 0)
        candidate.in_dialogue = candidate.entry.session in dialogues and candidate.entry.role in SPOKEN
        for side, neighbours in enumerate((candidate.before, candidate.after)):
            last = seq
            while len(neighbours) < REACH and last in links and (other := links[last][side]) and other in found:
                neighbours.append(found[other])
                last = other
    return list(found.values())


def _by_keyword(view: StoreView, wanted: Filter, limit: int) -> list[int]:
    held = [term for term in view.query.terms if term.holders[view.number]]
    totals = accumulate(term.holders[view.number] for term in held)
    cheap = max(sum(total <= MOST_MATCHES for total in totals), 1)
    texts = [term.text for term in held]
    found = candidates.best_matches(view.index.db, texts[:cheap], wanted, limit) if held else []
    if len(found) < limit and cheap < len(held):
        found += candidates.best_matches(view.index.db, texts, wanted, limit)
    return found


def _examine(view: StoreView, seqs: Iterable[int], wanted: set[int]) -> dict[int, Candidate]:
    db, query = view.index.db, view.query
    rows = passages.by_seq(db, seqs)
    owners = entries.by_seq(db, {row.entry for row in rows})
    rows = [row for row in rows if row.entry in owners]
    seqs = [row.seq for row in rows]
    frequencies = [_frequencies(view, number, seqs) for number in range(len(query.terms))]
    compared = view.meaning.compare(view.index, seqs) if view.meaning else {}
    comparisons: dict[int, list[Comparison]] = {}
    for row in rows:
        frequency = [by_passage.get(row.seq, 0.0) for by_passage in frequencies]
        cosine, measured, vector = compared.get(row.seq, (None, None, None))
        nearness = _nearness(view, owners[row.entry], frequency, measured)
        comparison = Comparison((row.start, row.stop), cosine, frequency, nearness, vector)
        comparisons.setdefault(row.entry, []).append(comparison)
    allowed = {row.entry for row in rows if row.seq in wanted}
    found = {}
    for seq, entry in owners.items():
        best = max(comparisons[seq], key=lambda one: _promise(query, one))
        matched = view.meaning is not None or any(best.frequency)
        found[seq] = Candidate(view.index, seq, entry, entry.readable, best, wanted=matched and seq in allowed)
    return found


def _nearness(view: StoreView, entry: Entry, frequency: list[float], measured: list[float] | None) -> list[float]:
    if not (view.meaning and view.meaning.is_readable):
        return [SAME_WORD if held else UNRELATED for held in frequency]
    if measured is None:
        return [USUALLY_HELD if held else USUALLY_LACKING for held in frequency]
    pairs = zip(measured, frequency, strict=True)
    if entry.role in TOOL_ROLES:
        # Its vectors cover only a few of its words, and must not put it ahead of output that has the same and none.
        return [USUALLY_HELD if held else max(near, UNRELATED) for near, held in pairs]
    return [max(near, SAME_WORD if held else UNRELATED) for near, held in pairs]


def _frequencies(view: StoreView, number: int, seqs: list[int]) -> dict[int, float]:
    term = view.query.terms[number]
    size, holders = view.query.sizes[view.number], term.holders[view.number]
    if not (view.by_keyword and holders and seqs):
        return {}
    rarity_to_fts5 = max(math.log((max(size - holders, 0) + 0.5) / (holders + 0.5)), 1e-6)
    scores = candidates.bm25(view.index.db, term.text, seqs)
    return {seq: min(score / rarity_to_fts5, MOST_FREQUENT) for seq, score in scores.items()}


def _promise(query: Query, comparison: Comparison) -> float:
    """A first impression, before any context is known."""
    return query.average(comparison.nearness) + comparison.likely_cosine(query) / 4
