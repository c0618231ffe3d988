"""Writes that wait for the user: in no core and no recall until they are approved."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime

from memory.errors import InputError
from memory.facts.lifecycle import Fact
from memory.home.stores import Stores
from memory.ids import memory_id
from memory.secrets.redaction import redacted
from memory.store import log, pending
from memory.store.database import Database
from memory.text.words import canonical, gist_of, is_mostly_in
from memory.types import Hit, Kind, Origin, Status
from memory.writes import operations, outbox
from memory.writes.operations import Written


@dataclass(frozen=True)
class Pending:
    hit: Hit
    written: Written
    replaced: str | None = None
    """The text of the fact that it would replace."""


def set_aside(db: Database, written: Written, session: str | None) -> Written:
    write = written.write
    described = Written(write, objection=written.objection)
    fingerprint = hashlib.sha256(canonical(redacted(f"{described.action} {described.text}")).encode()).hexdigest()
    # A write that was rehearsed keeps the id that its maker was told.
    new_id = write.id if isinstance(write, Fact) else (written.is_new and written.id) or memory_id()
    id = pending.add(db, new_id, session, fingerprint, written.objection or "", operations.to_json(write))
    if id == new_id:
        log.add(db, "set aside", id)
    return replace(described, id=id, is_new=id == new_id)


def find_proposal(db: Database, words: str) -> Written | None:
    """The one proposal from a session of mem's that has this id, or these words in it."""
    own = [item.written for item in waiting(db) if item.hit.session and words.strip()]
    found = [proposal for proposal in own if proposal.id == words.strip() or words in proposal.text]
    return found[0] if len(found) == 1 else None


def overtaken(db: Database, words: str, time: datetime) -> list[Written]:
    """The proposals on the subject of words that the user typed at `time`, and older than those."""
    subject = gist_of(words)
    earlier = [(item, gist_of(item.hit.text)) for item in waiting(db) if item.hit.time < time]
    return [item.written for item, gist in earlier if is_mostly_in(gist, subject)]


def drop(db: Database, proposal: Written) -> Written:
    if proposal.id and proposal.dropped and find(db, proposal.id):
        _take(db, proposal.id, proposal.dropped)
    return proposal


def waiting(db: Database) -> list[Pending]:
    return [_from_row(row) for row in pending.oldest_first(db)]


def to_decide(stores: Stores) -> list[Pending]:
    """As `waiting`, each with the text of the fact that it would replace."""
    items = []
    for item in waiting(stores.repo.db):
        write = item.written.write
        old = stores.find(write.replaces) if isinstance(write, Fact) and write.replaces else None
        items.append(replace(item, replaced=old[1].text if old else None))
    return items


def find(db: Database, id: str) -> Pending | None:
    return next((_from_row(row) for row in pending.oldest_first(db) if row.id == id), None)


def approve(stores: Stores, id: str) -> Written:
    with operations.transaction(stores):
        taken = _take(stores.repo.db, id, "approve")
        author, write = taken.hit.session or "review", taken.written.write
        write = replace(write, origin=Origin.USER) if isinstance(write, Fact) else write
        try:
            written = operations.apply(stores, write, author)
        except InputError as error:
            raise InputError(f"{id} no longer fits: {error} To drop it, use `mem review --reject {id}`.") from error
        outbox.post(stores, [written], author)
        return written


def reject(db: Database, id: str) -> None:
    with db.transaction():
        _take(db, id, "reject")


def _take(db: Database, id: str, action: str) -> Pending:
    found = find(db, id)
    if found is None:
        raise InputError(f"No write with the id {id} is waiting. `mem review` lists those that are.")
    pending.remove(db, id)
    log.add(db, action, id)
    return found


def _from_row(row: pending.PendingRow) -> Pending:
    write = operations.from_json(row.write)
    written = Written(write, row.id, objection=row.reason)
    kind, origin = (write.kind, write.origin) if isinstance(write, Fact) else (Kind.CORE, Origin.INFERRED)
    return Pending(Hit(row.id, kind, written.text, row.time, None, origin, Status.PENDING, row.session), written)
