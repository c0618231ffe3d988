"""Recall as its users get it: what the ranking finds, joined by what relations lead to, and brought up to date."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import islice
from typing import NamedTuple

from memory.errors import InputError
from memory.facts import graph
from memory.facts.status import StatusResolver
from memory.home.stores import Store, Stores
from memory.recall import ranking
from memory.recall.auto import within_budget
from memory.recall.request import Search
from memory.store import candidates, entries
from memory.text.words import gist_of
from memory.types import SAVED_KINDS, Entry, Hit, Kind, Mode, Span, Status

SPARE_HITS = 20
"""Asked of the ranking beyond `k`, since some of what it finds may no longer hold."""
LINKED_SHARE = 0.4
"""The most of a hybrid result that may be there for its relations alone."""
EXCERPT_CHARACTERS = 800
NEIGHBOURS = 3


class Found(NamedTuple):
    store: Store
    entry: Entry
    score: float | None = None
    spans: tuple[Span, ...] | None = None


def find(stores: Stores, search: Search, as_of: datetime | None = None, all_repos: bool = False) -> list[Hit]:
    if not search.query.strip():
        raise InputError("The query is empty. Say what to look for.")
    if search.k < 1:
        raise InputError(f"A search can't return {search.k} hits. Ask for one or more.")
    reach, statuses = stores.within_reach(all_repos), StatusResolver(stores, as_of)
    found = [] if search.mode is Mode.GRAPH else _ranked(stores, search, as_of, all_repos)
    if search.mode in (Mode.HYBRID, Mode.GRAPH):
        found = _with_linked(found, reach, search, statuses.time)
    hits = _distinct(_up_to_date(found, search, statuses, keep_ended=not (as_of or search.auto)), search.by_session)
    if found and search.auto and search.is_message:
        from memory.recall.repeats import without_repeats

        hits = without_repeats(hits, stores)
    return list(islice(within_budget(hits) if search.auto else hits, search.k))


def neighbours(stores: Stores, text: str, besides: str | None) -> list[Hit]:
    exclude = frozenset([besides] if besides else [])
    return find(stores, Search(text, NEIGHBOURS, kinds=SAVED_KINDS, auto=True, exclude=exclude, is_message=False))


def lacks_commits(stores: Stores) -> bool:
    """Whether this is a git repository none of whose commits have been imported, as a fresh clone is."""
    return stores.place.is_git and not candidates.has_kind(stores.repo.db, Kind.COMMIT)


def _ranked(stores: Stores, search: Search, as_of: datetime | None, all_repos: bool) -> list[Found]:
    ends = [time for time in (search.until, as_of and as_of + timedelta(seconds=1)) if time]
    wider = replace(search, k=search.k + SPARE_HITS, until=min(ends, default=None))
    hits = ranking.search([store.index for store in stores.within_reach(all_repos)], wider)
    places = ((stores.find(hit.id, all_repos=all_repos), hit) for hit in hits)
    return [Found(*place, hit.score, hit.spans) for place, hit in places if place]


def _with_linked(found: list[Found], reach: list[Store], search: Search, time: datetime) -> list[Found]:
    """Put the facts within two hops of what the query names in every other place, from the second on."""
    asked = gist_of(search.query)
    ranked = {one.entry.id: rank for rank, one in enumerate(found)}
    linked: dict[str, tuple[tuple[int, int], Store, Entry]] = {}
    for store in reach:
        for depth, step in graph.walk(store.db, search.query, time):
            if not (entry := entries.find(store.db, step.edge.fact)):
                continue
            beyond = asked - gist_of(step.through)
            shared = len(beyond & gist_of(f"{entry.text} {step.edge.predicate}"))
            # Naming an entity is not enough, as `add` or `test` may be one: the ranking must have found the way in.
            is_wanted = search.mode is Mode.GRAPH or (step.first in ranked and (shared or not search.auto))
            if is_wanted and search.admits(entry):
                linked.setdefault(entry.id, ((-shared, depth), store, entry))
    best = sorted(linked.values(), key=lambda item: item[0])
    if search.mode is Mode.GRAPH:
        return [Found(store, entry) for _, store, entry in best]
    woven = list(found)
    for number, (_, store, entry) in enumerate(best[: round(search.k * LINKED_SHARE)]):
        place = min(2 * number + 1, len(woven))
        if ranked.get(entry.id, place + 1) > place:
            woven.insert(place, Found(store, entry, woven[place - 1].score, _excerpt(entry)))
    return woven


def _up_to_date(found: list[Found], search: Search, statuses: StatusResolver, *, keep_ended: bool) -> Iterator[Hit]:
    """Whatever finds a replaced fact finds its replacement first."""
    for store, entry, score, spans in found:
        hit = statuses.hit(store, entry, score, spans)
        has_ended = not statuses.holds(entry) if entry.valid_to else hit.status is Status.SUPERSEDED
        if has_ended:
            for its_store, later in statuses.successors(store, entry):
                if replace(search, file=None).admits(later):
                    yield statuses.hit(its_store, later, score, _excerpt(later))
        if keep_ended or not has_ended:
            yield hit


def _distinct(hits: Iterable[Hit], by_session: bool) -> Iterator[Hit]:
    seen = set()
    for hit in hits:
        key = hit.session if by_session else hit.id
        if key not in seen:
            seen.add(key)
            yield hit


def _excerpt(entry: Entry) -> tuple[Span, ...]:
    return ((0, min(len(entry.text), EXCERPT_CHARACTERS)),)
