"""All of memory at one moment, as a person would browse it."""

from dataclasses import dataclass, replace
from datetime import datetime
from itertools import accumulate

from memory.core.rules import Rule, rules_in
from memory.export.writing import snapshot
from memory.facts.graph import key_of
from memory.facts.lifecycle import NO_SESSION, Fact
from memory.facts.status import StatusResolver
from memory.home.stores import Stores
from memory.sessions import notes
from memory.store import core_revisions, export_read, sessions
from memory.store.export_records import EntryRecord, Step
from memory.system.clock import now
from memory.text.shorten import head_and_tail
from memory.types import (
    SAVED_KINDS,
    Anchor,
    Citation,
    Hit,
    Kind,
    Origin,
    Relation,
    Revision,
    Role,
    Scope,
    Session,
    Source,
    Status,
)
from memory.writes import review
from memory.writes.operations import CoreReplace
from memory.writes.review import Pending

WHOLE_CHARACTERS = 30_000_000
"""The newest texts are whole up to this many in all. Older ones are cut, so that a browser can open any memory."""
LONGEST_OUTPUT = 1_000
LONGEST_TEXT = 8_000


@dataclass(frozen=True)
class Item:
    """A message, a memory, a working note, or a write that waits."""

    id: str
    kind: Kind
    text: str
    time: datetime
    origin: Origin
    status: Status = Status.CURRENT
    scope: Scope = Scope.REPO
    session: str | None = None
    role: Role | None = None
    speaker: str | None = None
    tool: str | None = None
    ref: str | None = None
    valid_to: datetime | None = None
    replaced_by: str | None = None
    uses: int = 0
    sources: tuple[Source, ...] = ()
    cites: tuple[Citation, ...] = ()
    relations: tuple[Relation, ...] = ()
    thread: str | None = None
    """Of a subagent's message, or one that was rewound."""
    failed: bool = False
    images: int = 0
    is_cut: bool = False
    waits: str | None = None
    """Of a pending write: what it would do, and why it waits."""
    replaces: str | None = None
    """Of a pending write: the id of the fact that it would replace."""
    removes: str | None = None
    """Of a pending write: the text that it would take out of core."""
    steps: tuple[notes.Item, ...] = ()
    """Of a working note: its lines."""


@dataclass(frozen=True)
class Overview:
    name: str
    time: datetime
    core_limit: int
    cores: dict[Scope, list[Revision]]
    """Each one's history, newest first."""
    rules: dict[Scope, list[Rule]]
    """The rules in each core that bind."""
    sessions: list[Session]
    items: list[Item]


def overview(stores: Stores) -> Overview:
    statuses, spellings = StatusResolver(stores), dict[str, str]()
    with snapshot(stores) as frozen:
        records = (record for scope in Scope for record in export_read.entries(frozen[scope].db, scope))
        items = [_item(record, statuses, spellings) for record in records if _is_worth_showing(record)]
        cores = {scope: core_revisions.newest_first(frozen[scope].db) for scope in Scope}
        open_notes = notes.Notes(frozen.repo.db, stores.place.root).open()
        return Overview(
            name=stores.place.root.name,
            time=now(),
            core_limit=stores.repo.core.limit,
            cores=cores,
            rules={scope: rules_in(history[0].text) if history else [] for scope, history in cores.items()},
            sessions=sessions.newest_first(frozen.repo.db),
            items=[*_within_budget(items), *map(_note, open_notes), *map(_waiting, review.waiting(frozen.repo.db))],
        )


def _is_worth_showing(record: EntryRecord) -> bool:
    has_content = bool(record.text.strip() or (record.step and record.step.images))
    return has_content and record.role is not Role.NOTE and record.kind is not Kind.NOTE


def _item(record: EntryRecord, statuses: StatusResolver, spellings: dict[str, str]) -> Item:
    def spelled(name: str) -> str:
        """Each store has its own spelling of an entity, and the graph needs one."""
        return spellings.setdefault(key_of(name), name)

    anchors = [Anchor(cited.path, cited.symbol, cited.digest, cited.revision) for cited in record.anchors]
    if record.valid_to:
        status, cites = Status.SUPERSEDED, [Citation(anchor.path, anchor.symbol) for anchor in anchors]
    else:
        cites = [statuses.citation(anchor) for anchor in anchors]
        status = Status.CURRENT if all(cited.holds for cited in cites) else Status.STALE
    step = record.step or Step()
    return Item(
        id=record.id,
        kind=record.kind,
        text=record.entry.readable,
        time=record.time,
        origin=record.origin,
        status=status,
        scope=record.scope,
        session=record.session,
        role=record.role,
        speaker=record.speaker,
        tool=record.tool,
        ref=record.ref,
        valid_to=record.valid_to,
        replaced_by=record.replaced_by,
        uses=record.uses,
        sources=tuple(Source(source.id, source.quote) for source in record.sources if source.id != NO_SESSION),
        cites=tuple(cites),
        relations=tuple(Relation(spelled(r.subject), r.predicate, spelled(r.object)) for r in record.relations),
        thread=step.thread,
        failed=step.failed,
        images=len(step.images),
    )


def _within_budget(items: list[Item]) -> list[Item]:
    newest_first = sorted(items, key=lambda item: item.time, reverse=True)
    totals = accumulate(len(item.text) for item in newest_first)
    too_old = {item.id for item, total in zip(newest_first, totals, strict=True) if total > WHOLE_CHARACTERS}
    return [_cut(item) if item.id in too_old and item.kind not in SAVED_KINDS else item for item in items]


def _cut(item: Item) -> Item:
    limit = LONGEST_OUTPUT if item.role in (Role.CALL, Role.RESULT) else LONGEST_TEXT
    text = head_and_tail(item.text, limit, f"[{{count:,}} characters left out: `mem show {item.id}`]")
    return replace(item, text=text, is_cut=text != item.text)


def _note(hit: Hit) -> Item:
    shown = Item(hit.id, hit.kind, hit.text, hit.time, hit.origin, session=hit.session, speaker=hit.speaker)
    return replace(shown, steps=tuple(notes.items_in(hit.text)))


def _waiting(item: Pending) -> Item:
    hit, write = item.hit, item.written.write
    shown = Item(hit.id, hit.kind, hit.text, hit.time, hit.origin, Status.PENDING, write.scope, hit.session)
    waits = f"Proposal: {item.written.action}. It waits because {item.written.objection}."
    shown = replace(shown, sources=write.sources, waits=waits)
    if isinstance(write, CoreReplace):
        return replace(shown, text=write.new.strip(), removes=write.old.strip())
    return replace(shown, replaces=write.replaces) if isinstance(write, Fact) else shown
