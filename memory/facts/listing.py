"""Everything of a kind that memory knows, as opposed to what a search finds."""

from collections.abc import Sequence

from memory.facts.status import StatusResolver
from memory.home.stores import Stores
from memory.store import entries
from memory.types import Hit, Kind


def newest_first(stores: Stores, kinds: Sequence[Kind], *, all_repos: bool = False) -> list[Hit]:
    statuses = StatusResolver(stores)
    found = (
        (store, entry)
        for store in stores.within_reach(all_repos)
        for entry in entries.of_kind(store.db, kinds, newest_first=True)
    )
    return sorted((statuses.hit(store, entry) for store, entry in found), key=lambda hit: hit.time, reverse=True)
