"""Reading a session back."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

from memory.errors import InputError
from memory.facts.evidence import Evidence
from memory.facts.status import StatusResolver
from memory.home.stores import Stores
from memory.store import core_revisions, facts, journal, sessions
from memory.store.database import Database
from memory.store.hits import hit_of
from memory.types import REWOUND, Hit, Message, Role, Scope, Session, Status
from memory.writes import review

HANDOVER_LENGTH = 300
"""How much of a message stands for it when a session that has no summary is handed over."""


@dataclass(frozen=True)
class Handover:
    """Where a session stopped."""

    session: Session
    hits: tuple[Hit, ...]
    """Its summary, and the first and last things that were asked since."""
    touched: tuple[tuple[str | None, str], ...]
    """Each file that a call read or changed, after the name of its tool."""


@dataclass(frozen=True)
class TurnContext:
    """What an answer was shown."""

    session: str
    turn: int
    asked: str
    answer: str
    core: str
    recalled: tuple[Hit, ...]
    """The memories that came up in this turn, unasked or by search."""
    earlier: tuple[Hit, ...]
    """Those of earlier turns that were still in the conversation."""
    results: tuple[Hit, ...]


def messages_of(stores: Stores, db: Database, session: str, thread: str | None = None) -> list[Message]:
    """Each with its images and the memories that were set beside it, less those that have been forgotten since."""
    messages = journal.messages(db, session, thread=thread)
    images = journal.images_with(db, (message.seq for message in messages))
    references = journal.shown_beside(db, (message.seq for message in messages))

    statuses = StatusResolver(stores)

    def as_shown(reference: journal.Shown) -> Hit | None:
        if place := stores.find(reference.id):
            hit = hit_of(place[0].db, place[1], spans=reference.spans)
            return replace(hit, status=reference.status, branch=statuses.other_branch(place[1]))
        proposal = review.find(stores.repo.db, reference.id) if reference.status is Status.PENDING else None
        return proposal.hit if proposal else None

    return [
        replace(m, shown=tuple(filter(None, map(as_shown, references[m.seq]))), images=tuple(images[m.seq]))
        for m in messages
    ]


def hits_of(db: Database, session: str, *, with_rewound: bool) -> list[Hit]:
    """What was said and run, in order."""
    messages = (m for m in journal.all_messages(db, session) if with_rewound or m.thread != REWOUND)
    return [hit_of(db, m.entry) for m in messages if m.text and m.role is not Role.NOTE]


def evidence_of(messages: Sequence[Message], session: str) -> Evidence:
    commands, succeeded = dict[str | None, str](), set()
    for message in (message for message in messages if message.call_id):
        if message.role is Role.CALL:
            commands[message.call_id] = str(json.loads(message.text or "{}").get("command", ""))
        elif not message.failed and (command := commands.get(message.call_id)):
            succeeded.add(command)
    said = [message.entry for message in messages if message.role not in (Role.CALL, Role.NOTE, Role.RECAP)]
    return Evidence(
        said, succeeded=frozenset(succeeded), session=session, turn=[e for e in said if e.role is Role.USER]
    )


def handover(stores: Stores, session: str) -> Handover:
    db, statuses = stores.repo.db, StatusResolver(stores)
    summary, everything = facts.summary_of(db, session), journal.messages(db, session)
    summed_up = journal.slept_through(db, session) if summary else 0
    asked = [message for message in everything if message.role is Role.USER and message.text]
    since = [message for message in asked if message.seq > summed_up]
    # The last one is there even beside a summary, which is only as good as its model.
    excerpts = (
        statuses.hit(stores.repo, entry, spans=[(0, min(len(entry.text), HANDOVER_LENGTH))])
        for entry in dict.fromkeys(message.entry for message in (*since[:1], *since[-2:], *asked[-1:]))
    )
    hits = [hit for hit in excerpts if hit.status is not Status.SUPERSEDED]
    steps = (m for m in journal.all_messages(db, session, summed_up) if m.thread != REWOUND)
    touched = tuple((m.entry.tool, path) for m in steps if m.role is Role.RESULT for path in m.entry.files)
    return Handover(sessions.get(db, session), (*([hit_of(db, summary)] if summary else []), *hits), touched)


def context_of(stores: Stores, session: str, turn: int | None) -> TurnContext:
    db = stores.repo.db
    messages = messages_of(stores, db, sessions.get(db, session).id)
    starts = [number for number, message in enumerate(messages) if message.role is Role.USER]
    turn = len(starts) if turn is None else turn
    if not 1 <= turn <= len(starts):
        raise InputError(f"Session {session} has no turn {turn}; it has {len(starts)}.")
    start, stop = starts[turn - 1], (*starts, len(messages))[turn]
    own = messages[start:stop]
    replies = [message for message in own if message.role is Role.ASSISTANT]
    # What came after the answer was not behind it.
    own = own[: own.index(replies[-1])] if replies else own
    paged_out = max((message.covers or 0 for message in messages[:stop]), default=0)

    numbers = journal.cores_seen_by(db, replies[-1].seq) if replies else (None, None)
    cores = (core_revisions.find(stores[scope].db, number or 0) for scope, number in zip(Scope, numbers, strict=True))
    return TurnContext(
        session=session,
        turn=turn,
        asked=own[0].text,
        answer=replies[-1].text if replies else "",
        core="\n".join(reversed([core.text for core in cores if core and core.text.strip()])),
        recalled=_shown_in(own),
        earlier=_shown_in([message for message in messages[:start] if message.seq > paged_out]),
        results=tuple(hit_of(db, m.entry) for m in own if m.role in (Role.RESULT, Role.ATTACHMENT) and m.text),
    )


def _shown_in(messages: Sequence[Message]) -> tuple[Hit, ...]:
    return tuple({hit.id: hit for message in messages for hit in message.shown}.values())
