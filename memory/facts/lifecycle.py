"""Saving, replacing and retiring facts. Nothing here deletes: a fact that ends keeps its interval."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

from memory.errors import InputError
from memory.facts import graph
from memory.index.ingest import keep
from memory.secrets.redaction import redacted
from memory.store import entries, facts, log, sessions
from memory.store.database import Database
from memory.system.clock import now, stamp
from memory.text.words import canonical, sentences
from memory.types import MOST_TRUSTED_FIRST, SAVED_KINDS, Anchor, Entry, Kind, Origin, Relation, Role, Scope, Source

LONGEST_FACT = 20_000
NO_SESSION = "direct"
"""Stands as the source of a fact that was saved outside any session, so that clearing out sessions spares it."""


@dataclass(frozen=True)
class Fact:
    """A fact or procedure that is to be saved."""

    id: str
    """The id that it gets if it is new."""
    text: str
    kind: Kind = Kind.FACT
    scope: Scope = Scope.REPO
    origin: Origin = Origin.USER
    valid_from: datetime | None = None
    replaces: str | None = None
    session: str | None = None
    sources: tuple[Source, ...] = ()
    relations: tuple[Relation, ...] = ()
    anchors: tuple[Anchor, ...] = ()
    branch: str | None = None


def save(db: Database, fact: Fact) -> Entry:
    """Return the stored fact, which is an earlier one if that says the same."""
    _check(fact)
    start = _past(fact.valid_from)
    fingerprint = fingerprint_of(fact.kind, fact.text)
    with db.transaction():
        old = _open_fact(db, fact.replaces) if fact.replaces else None
        # Sleeping on an old session learns what held then. That must not bring back what was corrected since.
        is_hindsight = fact.session and not old
        same = facts.saying_the_same(db, fingerprint, ended_after=fact.valid_from if is_hindsight else None)
        id = same.id if same else fact.id
        if same:
            facts.amend(db, id, more_trusted(same.origin, fact.origin), min(same.time, start))
            if same.branch != fact.branch:
                facts.clear_branch(db, id)  # It was said on two branches, so it belongs to neither.
        else:
            branch = fact.branch if fact.scope is Scope.REPO else None
            session = fact.session if fact.session and sessions.find(db, fact.session) else None
            keep(db, Entry(id, fact.kind, fact.text.strip(), fact.origin, start, session, branch=branch))
            facts.set_fingerprint(db, id, fingerprint)
        sources = [Source(source.id, redacted(source.quote)) for source in fact.sources]
        facts.add_sources(db, id, sources or [Source(fact.session or NO_SESSION)])
        if fact.anchors:
            facts.set_anchors(db, id, fact.anchors)
        graph.add(db, id, (*fact.relations, *graph.relations_from(id, fact.anchors)))
        log.add(db, "confirm" if same else "save", id)
        if old and old.id != id:
            _close(db, old, start, replaced_by=id)
        return _stored(db, id)


def retire(db: Database, id: str, at: datetime | None = None) -> Entry:
    with db.transaction():
        _close(db, _open_fact(db, id), _past(at), replaced_by=None)
        return _stored(db, id)


def fingerprint_of(kind: Kind, text: str) -> str:
    return hashlib.sha256(f"{kind} {canonical(redacted(text))}".encode()).hexdigest()[:32]


def lineage(db: Database, entry: Entry) -> list[Entry]:
    """The entry with all that it replaced and all that replaced it, oldest first."""
    earlier = facts.replaced_with(db, entry.id)
    for predecessor in earlier:
        earlier.extend(facts.replaced_with(db, predecessor.id))
    earlier.reverse()  # Of two from the same second, the one that is further back stays first.
    return [*sorted(earlier, key=lambda fact: fact.time), entry, *replacements(db, entry)]


def replacements(db: Database, entry: Entry) -> Iterator[Entry]:
    """What replaced it, what replaced that, and so on."""
    while entry.replaced_by and (successor := entries.find(db, entry.replaced_by)):
        yield successor
        entry = successor


def more_trusted(one: Origin, other: Origin) -> Origin:
    return min(one, other, key=MOST_TRUSTED_FIRST.index)


def holds_at(entry: Entry, time: datetime) -> bool:
    return entry.time <= time and (entry.valid_to is None or time < entry.valid_to)


def _check(fact: Fact) -> None:
    if not canonical(fact.text):
        raise InputError("There is no text to remember.")
    if len(fact.text) > LONGEST_FACT:
        raise InputError(
            f"That is {len(fact.text):,} characters, and a fact may have {LONGEST_FACT:,}. "
            "Put it in a file and use `mem import`."
        )
    if fact.kind not in SAVED_KINDS:
        raise InputError(f"Only a fact or a procedure can be saved, not a {fact.kind}.")
    if fact.anchors and fact.scope is Scope.GLOBAL:
        raise InputError("A global fact can't cite one repository's files. Save it in the repository's memory.")
    for relation in fact.relations:
        graph.check(relation)


def _past(given: datetime | None) -> datetime:
    """The time as it is stored; by default, now."""
    time = given.astimezone(UTC).replace(microsecond=0) if given else now()
    if time > now():
        raise InputError(f"{stamp(time)} is in the future. To note a plan, put its date in the text instead.")
    return time


def _open_fact(db: Database, id: str) -> Entry:
    entry = _stored(db, id)
    if entry.replaced_by:
        raise InputError(f"{id} was already replaced. Its latest replacement is {lineage(db, entry)[-1].id}.")
    if entry.valid_to:
        raise InputError(f"{id} already ended, at {stamp(entry.valid_to)}. Save a new fact instead.")
    is_one_statement = entry.role in (Role.USER, Role.ASSISTANT) and len(list(sentences(entry.text))) == 1
    if entry.kind not in SAVED_KINDS and not is_one_statement:
        raise InputError(f"{id} is a {entry.kind} that may say other things too. Save the new fact on its own.")
    return entry


def _close(db: Database, old: Entry, end: datetime, replaced_by: str | None) -> None:
    if end < old.time:
        raise InputError(f"{old.id} holds since {stamp(old.time)}, so it can't end at {stamp(end)}. Give a later date.")
    facts.close(db, old.id, end, replaced_by)
    log.add(db, "replace" if replaced_by else "retire", old.id, f"by {replaced_by}" if replaced_by else "")


def _stored(db: Database, id: str) -> Entry:
    if entry := entries.find(db, id):
        return entry
    raise InputError(f"No memory has the id {id}. It may have been forgotten; search again.")
