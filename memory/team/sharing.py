"""Publishing a fact, and deleting its copy when it is withdrawn, ends or is forgotten.

Nothing that ends or erases a fact needs to know of the team: a copy whose fact no longer holds is one to delete.
"""

import getpass
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from memory.errors import InputError, MemError, StoreError
from memory.facts.lifecycle import fingerprint_of, replacements
from memory.facts.status import StatusResolver
from memory.home.stores import Stores
from memory.store import entries, log, shares
from memory.store.database import Database
from memory.store.shares import PUBLISHED, UNWANTED, Share
from memory.system.git import ask_git
from memory.team import records
from memory.team.client import PATIENT_SECONDS, QUICK_SECONDS, TeamClient
from memory.team.server import ServerError
from memory.types import SAVED_KINDS, Check, Entry, Hit, Receipt, Status

RETRIED = "It is tried again at a later search, and by `mem doctor`."


def share(stores: Stores, team: TeamClient, id: str) -> Hit:
    copy = Share(id, team.url, team.require_collection())
    store, entry = stores.get(id)
    fact = StatusResolver(stores).hit(store, entry)
    if fact.kind not in SAVED_KINDS:
        raise InputError(f"{id} is a {fact.kind}. Save what it says with `mem remember`, and share that.")
    if fact.status is not Status.CURRENT:
        raise InputError(f"{id} is {fact.status}, and only a current fact is shared. `mem show {id}` says why.")
    team.warm(stores.repo.db)
    if not (encoder := stores.embedder.load()):
        raise MemError("Teammates find a fact by its vector, and there is no embedder. Check MEM_EMBEDDER.")
    metadata = records.metadata_of(fact, _author(stores), team.embedder)
    vector = encoder.embed([fact.text])[0].vector
    try:
        with team.server(stores.repo.db, PATIENT_SECONDS) as server:
            if mismatch := team.mismatch(server.establish(copy.collection, team.embedder, vector)):
                raise MemError(mismatch)
            # If no answer comes the copy may have arrived all the same, and is then taken back.
            if copy not in shares.published(store.db):
                shares.mark(store.db, copy, UNWANTED)
            server.publish(copy.collection, id, fact.text, metadata, vector)
    except ServerError as error:
        raise ServerError(f"{error} Nothing was shared. Share it again once that is fixed.") from None
    with store.db.transaction():
        shares.mark(store.db, copy, PUBLISHED)
        log.add(store.db, "share", id)
    return fact


def withdraw(stores: Stores, team: TeamClient, id: str) -> None:
    copies = [
        (store.db, copy)
        for store in stores
        for copy in (*shares.published(store.db), *shares.unwanted(store.db))
        if id in _ids_of(store.db, copy)
    ]
    if not copies:
        raise InputError(f"{id} was not shared from this memory, or is withdrawn already. `mem log` lists both.")
    for db, copy in copies:
        shares.mark(db, copy, UNWANTED)
    if failure := _delete(stores, team, copies, PATIENT_SECONDS):
        raise ServerError(f"{failure} The team still has {id}. {RETRIED}")


def settle(stores: Stores, team: TeamClient, *, retry: bool = False) -> None:
    """Delete the copies of the facts that have ended meanwhile; with `retry`, those that failed before too."""
    with suppress(StoreError):  # What can't be noted now is found again the next time.
        ended = _mark_ended(stores)
        unwanted = _unwanted(stores)
        is_due = retry and unwanted and not team.outage(stores.repo.db)
        copies = [pair for pair in unwanted if pair in ended or (is_due and pair[1].url == team.url)]
        if failure := _delete(stores, team, copies, QUICK_SECONDS):
            team.warn_of_outage(f"{failure} The team still has {_named(copies)}. {RETRIED}")
            return
        for db, copy in ended:
            successor = (entry := _fact_behind(db, copy)) and entry.replaced_by
            advice = f" `mem share {successor}` publishes its replacement." if successor else ""
            stores.warn(f"{copy.id} no longer holds, so the team's copy was deleted.{advice}")


def erase_team_copies(stores: Stores, team: TeamClient, local: Receipt) -> Receipt:
    """Delete the team's copies of what was erased here, and add the outcome to the receipt."""
    _mark_ended(stores)
    copies = [(db, copy) for db, copy in _unwanted(stores) if copy.id in local.erased]
    if failure := _delete(stores, team, copies, PATIENT_SECONDS):
        team.warn_of_outage(failure)
    left = {copy.id for _, copy in _unwanted(stores)} & set(local.erased)
    gone = {copy.id for _, copy in copies} - left
    return replace(
        local, verified=local.verified and not left, withdrawn=tuple(sorted(gone)), still_shared=tuple(sorted(left))
    )


def published(stores: Stores) -> set[str]:
    """The ids of the facts that the team has a copy of."""
    return {id for store in stores.opened for copy in shares.published(store.db) for id in _ids_of(store.db, copy)}


def check(stores: Stores, team: TeamClient) -> Iterator[Check]:
    if team.url:
        yield _check_server(stores, team)
    _mark_ended(stores)
    if copies := _unwanted(stores):
        failure = _delete(stores, team, copies, PATIENT_SECONDS)
        left = _unwanted(stores)
        # A server that the team has left may never answer again, which is no fault of this set-up.
        is_ok = all(copy.url != team.url for _, copy in left)
        detail = f"{failure} It still has {_named(left)}." if failure else f"deleted {_named(copies)} from the server"
        yield Check("shared copies", is_ok, detail)


def _check_server(stores: Stores, team: TeamClient) -> Check:
    try:
        with team.server(stores.repo.db, PATIENT_SECONDS) as server:
            embedder, count = server.describe(team.collection)
    except ServerError as error:
        return Check("team", False, f"{error} Check that it runs, and team_url.")
    if mismatch := team.mismatch(embedder):
        return Check("team", False, mismatch)
    if not team.collection:
        return Check("team", True, f"{team.url} answers, but with no root commit or team_repo it is not used here")
    return Check("team", True, f"{count:,} shared in {team.collection}, at {team.url}")


def _mark_ended(stores: Stores) -> list[tuple[Database, Share]]:
    ended = [
        (store.db, copy)
        for store in stores.opened
        for copy in shares.published(store.db)
        if not (entry := _fact_behind(store.db, copy)) or entry.valid_to
    ]
    for db, copy in ended:
        shares.mark(db, copy, UNWANTED)
    return ended


def _fact_behind(db: Database, copy: Share) -> Entry | None:
    """The fact that was shared or, if a sync has merged that into a twin from another machine, the twin."""
    fact = entries.find(db, copy.id)
    if fact is None:
        return None
    said = fingerprint_of(fact.kind, fact.text)
    twins = takewhile(lambda later: fingerprint_of(later.kind, later.text) == said, replacements(db, fact))
    return [fact, *twins][-1]


def _ids_of(db: Database, copy: Share) -> set[str]:
    fact = _fact_behind(db, copy)
    return {copy.id, fact.id} if fact else {copy.id}


def _unwanted(stores: Stores) -> list[tuple[Database, Share]]:
    return [(store.db, copy) for store in stores.opened for copy in shares.unwanted(store.db)]


def _delete(stores: Stores, team: TeamClient, copies: Iterable[tuple[Database, Share]], seconds: float) -> str | None:
    """Delete the copies from their servers. Return what went wrong, if any copy is left."""
    groups = defaultdict(list)
    for db, copy in copies:
        groups[copy.url, copy.collection].append((db, copy))
    failures = {}
    for (url, collection), group in groups.items():
        if url in failures:
            continue
        try:
            with team.server(stores.repo.db, seconds, url) as server:
                server.delete(collection, [copy.id for _, copy in group])
        except ServerError as error:
            failures[url] = str(error)
            continue
        for db, copy in group:
            with db.transaction():
                shares.mark(db, copy, None)
                log.add(db, "withdraw", copy.id, shares.TEAM_COPY)
    return " ".join(failures.values()) or None


def _named(copies: Iterable[tuple[Database, Share]]) -> str:
    return ", ".join(dict.fromkeys(copy.id for _, copy in copies))


def _author(stores: Stores) -> str:
    try:
        return ask_git(stores.place.root, "config", "--get", "user.name") or getpass.getuser()
    except (KeyError, OSError):
        raise InputError("A shared fact names its author. Set yours with `git config user.name NAME`.") from None
