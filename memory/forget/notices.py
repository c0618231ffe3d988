"""What a store that syncs keeps of each erasure, so that the user's other machines can carry it out too."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING

from memory.forget.clues import Clues
from memory.forget.plan import Cut, Plan, StorePlan
from memory.home.stores import Store, Stores
from memory.store import erasure, sync
from memory.store.database import Database
from memory.system.clock import now
from memory.types import Scope

if TYPE_CHECKING:
    from pydantic import TypeAdapter

MANY_SESSIONS = 3


@dataclass(frozen=True)
class Notice:
    """Ids and hashes, never text. An imported entry goes by its import key as well."""

    id: str = field(default_factory=lambda: os.urandom(8).hex())
    time: datetime = field(default_factory=now)
    """When the forget was asked for. What another machine recorded after this is not erased."""
    removed: frozenset[str] = frozenset()
    shortened: frozenset[str] = frozenset()
    restored: frozenset[str] = frozenset()
    """What the user has brought back. A notice that has these erases nothing."""
    sessions: frozenset[str] = frozenset()
    """The sessions that lost something, and so lose their summaries."""
    named: str | None = None
    session: str | None = None
    before: datetime | None = None
    everything: bool = False
    keep_facts: bool = False
    needs_yes: bool = False
    clues: Clues | None = None
    sealed: str | None = None
    """The clues, encrypted with the sync key at the next sync, so that the store alone can't confirm a guess."""


def record(stores: Stores, plan: Plan) -> None:
    """Store a notice of an erasure that was asked for on this machine. Call it before the rows are deleted."""
    target = plan.target
    for part in plan.stores:
        db, is_repo = part.store.db, stores.scope_of(part.store) is Scope.REPO
        # Where nothing matches here, something may on another machine.
        is_searched = not (target.local or target.id) and bool(target.phrase or target.all_repos or is_repo)
        if target.local and part:
            db.put(sync.STOPPED, "yes")
        if sync.is_joined(db) and (part or is_searched):
            phrase, facts = target.phrase if is_searched else None, plan.named if target.id and not target.local else ()
            notice = replace(
                notice_of(part, part.cuts.values(), part.pending, now()),
                sessions=frozenset(plan.sessions if is_repo else ()),
                named=target.id if target.id in {*part.cuts, *part.pending} else None,
                keep_facts=target.keep_facts,
                needs_yes=target.everything or target.before is not None,
                clues=Clues.of(phrase, part.core_items, substring=target.substring, facts=facts),
            )
            if is_searched:
                before = target.before and target.before.astimezone()
                notice = replace(notice, session=target.session, before=before, everything=target.everything)
            put(db, notice)


def notice_of(part: StorePlan, cuts: Collection[Cut], pending: Collection[str], time: datetime) -> Notice:
    db, ids = part.store.db, [cut.entry.id for cut in cuts]
    keys = sync.import_keys(db, ids)
    removed = {cut.entry.id for cut in cuts if not cut.left}
    for id in pending:
        erasure.add_tombstone(db, id)
    # This machine's clock may be behind, so the notice is dated no earlier than anything that it erases.
    written = [revision.time for revision in part.core.revisions] if part.core_items else []
    return Notice(
        time=max(time, sync.last_recorded(db, ids) or time, *written),
        removed=frozenset({*removed, *(keys[id] for id in removed & keys.keys()), *pending}),
        shortened=frozenset(keys.get(id, id) for id in ids if id not in removed),
    )


def record_earlier(db: Database) -> None:
    """Store a notice of what was forgotten before the store first synced, as far as the tombstones tell."""
    keys = erasure.tombstones(db)
    sessions = {key for key in keys if key.startswith("s_")}
    if keys := keys - sessions:
        shortened = frozenset(sync.seqs_of(db, keys))
        notice = Notice(removed=frozenset(keys - shortened), shortened=shortened, keep_facts=True)
        put(db, replace(notice, needs_yes=len(sessions) >= MANY_SESSIONS))


def put(db: Database, notice: Notice) -> None:
    sync.put_erasure(db, notice.id, _adapter().dump_json(notice).decode())


def of_store(db: Database, besides: Iterable[str] = ()) -> list[Notice]:
    """Oldest first."""
    return [_adapter().validate_json(text) for text in sync.erasures(db, besides)]


def machines_behind(stores: Iterable[Store]) -> tuple[str, ...]:
    """The names of the machines that are not known to have carried out every erasure."""
    behind = {
        id: machine.name
        for store in stores
        if not sync.is_stopped(store.db)
        for id, machine in sync.machines(store.db).items()
        if not set(sync.erasure_ids(store.db)) <= machine.erasures
    }
    return tuple(sorted(behind.values()))


@cache
def _adapter() -> "TypeAdapter[Notice]":
    from pydantic import TypeAdapter

    return TypeAdapter(Notice)
