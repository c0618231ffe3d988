"""Fitting excerpts into the room that there is, and making hits of them."""

from collections.abc import Iterable, Iterator, Sequence

from memory.facts.status import StatusResolver
from memory.home.stores import Stores
from memory.recall.code.discussions import Excerpt
from memory.text.words import canonical, sentences
from memory.types import Entry, Hit, Kind, Span, Status

HEADING_CHARACTERS = 70
"""About how many characters a hit's heading takes."""
OPENING_CHARACTERS = 1200
SHORTEST_DECISION = 3
"""In sentences: a discussion of which fewer fit is left out, since a scrap of it could mislead."""


def opening(entry: Entry) -> Excerpt:
    """All of a fact or a commit's message, or as many of its first sentences as are worth their room."""
    stops = (stop for _, stop in sentences(entry.text[: OPENING_CHARACTERS + 1]) if stop <= OPENING_CHARACTERS)
    return entry, (0, max(stops, default=min(len(entry.text), OPENING_CHARACTERS)))


class Page:
    def __init__(self, room: int) -> None:
        self._room = room
        self._spans: dict[Entry, list[Span]] = {}
        self._said: set[str] = set()

    def limit(self, room: int) -> None:
        self._room = min(self._room, room)

    def add(self, excerpts: Sequence[Excerpt], most: int) -> None:
        """Take one decision's excerpts in their order, as far as they fit."""
        room, taken = min(self._room, most), dict[Entry, list[Span]]()
        for number, (entry, (start, stop)) in enumerate(excerpts):
            if entry in self._spans or (
                entry.kind is not Kind.COMMIT and canonical(entry.text[start:stop]) in self._said
            ):
                continue
            cost = stop - start + (0 if entry in taken else HEADING_CHARACTERS)
            if cost <= room:
                room -= cost
                taken.setdefault(entry, []).append((start, stop))
            elif number < SHORTEST_DECISION:
                return
        self._room -= min(self._room, most) - room
        self._said |= {canonical(entry.text[start:stop]) for entry in taken for start, stop in taken[entry]}
        self._spans |= {entry: _joined(entry.text, taken[entry]) for entry in _later_first(taken)}

    def hits(self, stores: Stores, statuses: StatusResolver) -> Iterable[Hit]:
        return {hit.id: hit for hit in self._up_to_date(stores, statuses)}.values()

    def _up_to_date(self, stores: Stores, statuses: StatusResolver) -> Iterator[Hit]:
        """What has been replaced gives way to its replacement."""
        places = {_source(entry): number for number, entry in reversed(list(enumerate(self._spans)))}
        for entry in sorted(self._spans, key=lambda entry: (places[_source(entry)], entry.time)):
            for store, later in statuses.successors(stores.repo, entry):
                yield statuses.hit(store, later, spans=[opening(later)[1]])
            if (hit := statuses.hit(stores.repo, entry, spans=self._spans[entry])).status is not Status.SUPERSEDED:
                yield hit


def _later_first(entries: Iterable[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.time)[::-1]


def _source(entry: Entry) -> str:
    """The messages of a session stay together, and read in their own order."""
    return (entry.role and entry.session) or entry.id


def _joined(text: str, spans: Iterable[Span]) -> list[Span]:
    joined: list[Span] = []
    for start, stop in sorted(spans):
        if joined and not text[joined[-1][1] : start].strip():
            joined[-1] = (joined[-1][0], stop)
        else:
            joined.append((start, stop))
    return joined
