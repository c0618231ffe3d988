"""Teammates' facts. Those near a query are held in memory for one search, which ranks them as it does any store's."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from typing import TypeVar

from memory.facts.lifecycle import fingerprint_of
from memory.home.stores import Stores
from memory.ids import looks_like_id
from memory.index.ingest import keep
from memory.recall.query import LONGEST_QUERY
from memory.recall.request import Search
from memory.secrets.redaction import redacted
from memory.store import facts, shares
from memory.store.hits import hit_of
from memory.team import records, sharing
from memory.team.client import QUICK_SECONDS, TeamClient
from memory.team.server import Row, Server, ServerError
from memory.text.shorten import one_line
from memory.types import SAVED_KINDS, Entry, Mode, Story

T = TypeVar("T")

FETCHED = 200
"""The server is not told the filters, so it must give enough for some to pass them."""
SPARE = 10
"""Ranked beyond `k`. Each is embedded here, as the ranking compares single words too."""
LEFT_OUT = "Teammates' facts are left out for now."


@contextmanager
def joined(stores: Stores, team: TeamClient, search: Search) -> Iterator[None]:
    """Within this, the stores include the team's facts that may answer the search."""
    if found := _near(stores, team, search):
        with stores.guest() as store:
            # What came last is embedded first.
            for entry in reversed(found):
                keep(store.db, entry)
            yield
    else:
        yield


def story_of(stores: Stores, team: TeamClient, id: str) -> Story | None:
    """None unless the id is a teammate's."""
    if not (team.url and looks_like_id(id)) or stores.find(id):
        return None
    from memory.writes import review

    if review.find(stores.repo.db, id) or not team.collection:
        return None
    rows = _ask(stores, team, lambda server, collection: server.fetch(collection, [id]))
    if not (entry := next(_foreign(stores, _read(team, rows or [])), None)):
        return None
    return Story(hit_of(stores.repo.db, replace(entry, text=redacted(entry.text))), entry.time)


def _near(stores: Stores, team: TeamClient, search: Search) -> list[Entry]:
    wants_facts = not search.kinds or any(kind in SAVED_KINDS for kind in search.kinds)
    if not (team.url and wants_facts and search.mode in (Mode.HYBRID, Mode.VECTOR) and search.query.strip()):
        return []
    # The server is reached, Chroma starts and the embedder loads while git is asked for the root commit.
    team.warm(stores.repo.db)
    stores.repo.index.warm()
    if not team.collection:
        return []
    sharing.settle(stores, team, retry=True)
    if not (encoder := stores.embedder.load()):
        team.warn_once(f"The team's server is searched by vector, and there is no embedder. {LEFT_OUT}")
        return []
    (embedding,) = encoder.embed([redacted(search.query[:LONGEST_QUERY])])
    count = max(search.k, 0) + SPARE
    request = team.embedder, embedding.vector, count + FETCHED
    embedder, rows = _ask(stores, team, lambda server, collection: server.search(collection, *request)) or (None, [])
    if mismatch := team.mismatch(embedder):
        team.warn_once(mismatch)
    wanted = (entry for entry in _read(team, rows) if search.admits(entry))
    return list(islice(_foreign(stores, wanted), count))


def _ask(stores: Stores, team: TeamClient, request: Callable[[Server, str], T]) -> T | None:
    if outage := team.outage(stores.repo.db):
        team.warn_of_outage(f"{outage} {LEFT_OUT}")
        return None
    try:
        with team.server(stores.repo.db, QUICK_SECONDS) as server:
            return request(server, team.require_collection())
    except ServerError as error:
        team.warn_of_outage(f"{error} {LEFT_OUT}")
        return None


def _read(team: TeamClient, rows: Iterable[Row]) -> Iterator[Entry]:
    for id, text, metadata in rows:
        try:
            yield records.entry_of(id, text, metadata)
        except ValueError as fault:
            team.warn_once(f"The team's record {one_line(id, 40)!r} was skipped: {fault}.")


def _foreign(stores: Stores, found: Iterable[Entry]) -> Iterator[Entry]:
    """Each text once, and none that the user has too, or has taken back."""
    unwanted = {share.id for store in stores for share in shares.unwanted(store.db)}
    seen: set[str] = set()
    for entry in found:
        fingerprint = fingerprint_of(entry.kind, entry.text)
        is_own = stores.find(entry.id) or any(facts.saying_the_same(store.db, fingerprint) for store in stores)
        if not (is_own or entry.id in unwanted or seen & {entry.id, fingerprint}):
            seen |= {entry.id, fingerprint}
            yield entry
