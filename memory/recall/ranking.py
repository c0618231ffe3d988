"""From a search to its hits: candidates, signals, a second round, and the choice of what to show."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from memory.errors import InputError, StoreError
from memory.index import Index
from memory.recall import auto
from memory.recall.candidates import Candidate, StoreView, gather, look_up
from memory.recall.query import Query, read_query
from memory.recall.request import Search
from memory.recall.rerank import Scores, best_of_sessions
from memory.recall.twins import later_first
from memory.recall.weights import IN_A_REPORT, MODES, RERANKERS, SIGNALS, Weights
from memory.store.candidates import Filter
from memory.store.hits import hit_of
from memory.types import Hit, Mode

if TYPE_CHECKING:
    from memory.recall.similarity import Meaning

FEWEST_CANDIDATES = 60
WIDENING = 5
CATCH_UP_SECONDS = 2
WHOLE_CHARACTERS = 1200
"""A longer entry is cut to its best passage."""


def search(indexes: Sequence[Index], search: Search) -> list[Hit]:
    """The best hits in all these stores, best first. They share one embedder."""
    try:
        return _search(indexes, search)
    except StoreError:
        if not sum(index.mend_keywords() for index in indexes):
            raise
    return _search(indexes, search)


def _search(indexes: Sequence[Index], search: Search) -> list[Hit]:
    query = read_query(search.query, [index.db for index in indexes])
    if not any(query.sizes) or (search.auto and not query.length):
        return []
    weights = _weights(search.mode, query, search)
    meaning = _meaning(indexes, query) if weights["meaning"] else None
    if weights["meaning"] and not (meaning and meaning.is_readable):
        weights = _weights(Mode.KEYWORD, query, search)
    wanted = Filter(
        search.kinds, search.since, search.until, search.file, search.exclude, query.bounds, search.by_session
    )
    views = [
        StoreView(index, number, query, meaning, bool(weights["keywords"]), wanted)
        for number, index in enumerate(indexes)
    ]
    limit = max(FEWEST_CANDIDATES, search.k)
    while True:
        proposed = [look_up(view, limit) for view in views]
        found = [candidate for pair in zip(views, proposed, strict=True) for candidate in gather(*pair)]
        scores = _rerank(_score(query, found, weights), weights)
        scores = {candidate: score for candidate, score in scores.items() if candidate.wanted}
        if search.by_session:
            scores = best_of_sessions(scores)
        chosen = _choose(query, scores, search)
        # One long entry or one session may have taken up all the places.
        if search.auto or len(chosen) == search.k or max(map(len, proposed)) < limit or limit >= max(query.sizes):
            return [_hit(candidate, score, search) for candidate, score in chosen.items()]
        limit *= WIDENING


def _weights(mode: Mode, query: Query, search: Search) -> Weights:
    if unknown := search.without - MODES[mode].keys():
        raise InputError(f"There is no signal called {min(unknown)}. There are: {', '.join(MODES[mode])}.")
    factors = {**(IN_A_REPORT if query.is_report else {}), **dict.fromkeys(search.without, 0)}
    return {name: weight * factors.get(name, 1) for name, weight in MODES[mode].items()}


def _meaning(indexes: Sequence[Index], query: Query) -> "Meaning | None":
    for index in indexes:
        index.expect_search()
    encoder = indexes[0].embedder.load()
    if encoder is None:
        return None
    from memory.recall.similarity import Meaning

    for index in indexes:
        index.catch_up(CATCH_UP_SECONDS / len(indexes))
    return Meaning(encoder, query)


def _score(query: Query, found: Sequence[Candidate], weights: Weights) -> Scores:
    active = [(signal, weight) for signal in SIGNALS if (weight := weights[signal.__name__])]
    return {candidate: sum(weight * signal(query, candidate) for signal, weight in active) for candidate in found}


def _rerank(scores: Scores, weights: Weights) -> Scores:
    gains = [(weights[reranker.__name__], reranker(scores)) for reranker in RERANKERS if scores]
    return {one: score + sum(weight * gain[one] for weight, gain in gains) for one, score in scores.items()}


def _choose(query: Query, scores: Scores, search: Search) -> Scores:
    """The hits in their order, each with the score that it is shown with."""
    ranked = sorted(scores, key=lambda one: (round(scores[one], 4), one.entry.time, one.seq), reverse=True)
    if search.auto:
        ranked = auto.select(query, ranked, is_message=search.is_message)
    chosen = {one: scores[one] for one in ranked[: search.k]}
    return chosen if query.periods or search.by_session else later_first(chosen)


def _hit(candidate: Candidate, score: float, search: Search) -> Hit:
    whole = not search.auto and len(candidate.text) <= WHOLE_CHARACTERS
    return hit_of(candidate.index.db, candidate.entry, round(score, 4), None if whole else [candidate.comparison.span])
