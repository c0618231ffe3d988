"""The plain data that memory takes and gives."""

import json
from collections.abc import Callable
from dataclasses import astuple, dataclass
from datetime import datetime
from enum import StrEnum
from pathlib import Path

Span = tuple[int, int]
"""Where a piece of a text starts and ends, in characters."""

Warn = Callable[[str], None]
"""Is told, in one line, of something that went wrong without stopping the work."""

Progress = Callable[[str, int, int | None], None]
"""Is told what is being done, how much of it is done, and the total if that is known."""


class Kind(StrEnum):
    MESSAGE = "message"
    FACT = "fact"
    PROCEDURE = "procedure"
    SUMMARY = "summary"
    COMMIT = "commit"
    DOCUMENT = "document"
    CORE = "core"
    """Only of a core edit that waits for review."""
    NOTE = "note"
    """A worktree's to-do list or current task. Recall never returns one."""


SAVED_KINDS = (Kind.FACT, Kind.PROCEDURE)
"""What a person or a model saves on purpose."""


class Origin(StrEnum):
    USER = "user"
    """Typed by the user, or supported by their words."""
    OBSERVED = "observed"
    """Tool output, attached text, commits and documents, or supported by those."""
    INFERRED = "inferred"
    """All the rest, the assistant's own words included."""


MOST_TRUSTED_FIRST = (Origin.USER, Origin.OBSERVED, Origin.INFERRED)


class Status(StrEnum):
    CURRENT = "current"
    STALE = "stale"
    SUPERSEDED = "superseded"
    PENDING = "pending"


class Scope(StrEnum):
    REPO = "repo"
    GLOBAL = "global"


class Mode(StrEnum):
    HYBRID = "hybrid"
    KEYWORD = "keyword"
    VECTOR = "vector"
    GRAPH = "graph"
    """Only the facts that relations lead to. It is a walk, and uses no index."""


class Role(StrEnum):
    """What a message is to its session."""

    USER = "user"
    ASSISTANT = "assistant"
    CALL = "call"
    """A tool call. Its text is the arguments, as a JSON object."""
    RESULT = "result"
    ATTACHMENT = "attachment"
    """Text that came with the user's message but is not their words: piped input, a file, a command's output."""
    INSTRUCTIONS = "instructions"
    """Instructions that joined in mid-session, such as a nested AGENTS.md. The first line says whose they are."""
    NOTE = "note"
    """What mem itself tells the model."""
    RECAP = "recap"
    """The summary that stands in for the steps that were paged out."""


REWOUND = "rewound"
"""The thread of the messages that the user took back."""


@dataclass(frozen=True)
class Entry:
    """One stored message or memory, whole."""

    id: str
    kind: Kind
    text: str
    origin: Origin
    time: datetime
    """When it was said; for a fact, since when it holds."""
    session: str | None = None
    role: Role | None = None
    speaker: str | None = None
    tool: str | None = None
    """The tool that a call or a result belongs to."""
    ref: str | None = None
    """Its id in the source that it was imported from."""
    files: tuple[str, ...] = ()
    """The files that it is about, relative to the repository's root."""
    valid_to: datetime | None = None
    replaced_by: str | None = None
    branch: str | None = None
    """Of a fact: the git branch that it was saved on."""

    @property
    def readable(self) -> str:
        """The text that is indexed and shown, and that spans count in. A tool call's JSON is spelled out."""
        if self.role is not Role.CALL or not self.text:
            return self.text
        arguments = json.loads(self.text).items()
        lines = (f"{name}: {value if isinstance(value, str) else json.dumps(value)}" for name, value in arguments)
        return f"{self.tool} " + "\n".join(lines)

    @property
    def sums_up(self) -> bool:
        """Whether it retells a session in a model's words, and so may hold anything that was said there."""
        return self.kind is Kind.SUMMARY or self.role is Role.RECAP


@dataclass(frozen=True)
class Hit:
    """A stored message or memory as it is shown to a person or a model."""

    id: str
    kind: Kind
    text: str
    """Its own text; a long one may be cut to the matching passage."""
    time: datetime
    score: float | None
    origin: Origin
    status: Status
    session: str | None = None
    ref: str | None = None
    session_ref: str | None = None
    files: tuple[str, ...] = ()
    role: Role | None = None
    speaker: str | None = None
    spans: tuple[Span, ...] = ()
    """The pieces of the whole text that `text` consists of."""
    branch: str | None = None
    """The git branch that a fact was saved on, if another is checked out now."""
    rests_on: str | None = None
    """Of a fact in a model's own words: the verified words that it was drawn from."""
    rests_on_origin: Origin | None = None

    @property
    def short_hash(self) -> str | None:
        """Of a commit."""
        return self.ref[:9] if self.kind is Kind.COMMIT and self.ref and self.ref.isalnum() else None


@dataclass(frozen=True)
class Session:
    id: str
    title: str
    """The first thing that was said in it that sets it apart."""
    started: datetime
    messages: int
    source: str | None = None
    """The format that it was imported from, if it was."""
    ref: str | None = None


@dataclass(frozen=True)
class Source:
    """What a fact was drawn from."""

    id: str
    quote: str = ""
    """The source's own sentences or clauses; empty for all of it."""


@dataclass(frozen=True)
class Anchor:
    """What a fact cites. It holds hashes, never code."""

    path: str
    symbol: str | None
    digest: str | None
    revision: str | None


@dataclass(frozen=True)
class Relation:
    subject: str
    predicate: str
    object: str


@dataclass(frozen=True)
class Edge:
    """A relation, with the fact that states it and that fact's interval."""

    subject: str
    predicate: str
    object: str
    valid_from: datetime
    valid_to: datetime | None
    fact: str


@dataclass(frozen=True)
class Revision:
    """A core file as it was at one time."""

    number: int
    time: datetime
    author: str
    text: str


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes


@dataclass(frozen=True)
class Message:
    """An entry of a session's journal, with what it takes to put it back into a request."""

    seq: int
    entry: Entry
    call_id: str | None = None
    failed: bool = False
    covers: int | None = None
    """Of a recap: the last seq that it stands in for."""
    private: str | None = None
    shown: tuple[Hit, ...] = ()
    """The memories that were set beside it."""
    images: tuple[Image, ...] = ()
    thread: str | None = None
    """Names the subagent's conversation that it belongs to, or is `REWOUND`."""

    @property
    def role(self) -> Role | None:
        return self.entry.role

    @property
    def text(self) -> str:
        return self.entry.text


@dataclass(frozen=True)
class Check:
    """One of `mem doctor`'s findings."""

    name: str
    is_ok: bool
    detail: str


@dataclass(frozen=True)
class LogEntry:
    time: datetime
    action: str
    id: str | None
    detail: str
    scope: Scope


@dataclass(frozen=True)
class Citation:
    path: str
    """Where the file is now, or was when it was last seen."""
    symbol: str | None
    holds: bool = True


@dataclass(frozen=True)
class Story:
    hit: Hit
    """The memory, whole."""
    recorded: datetime
    valid_to: datetime | None = None
    replaced_by: str | None = None
    sources: tuple[Hit, ...] = ()
    """Each cut to the sentences that the memory was drawn from."""
    history: tuple[Hit, ...] = ()
    """The facts that it replaced, itself, and those that replaced it; oldest first, and empty if there are none."""
    citations: tuple[Citation, ...] = ()
    relations: tuple[Edge, ...] = ()


@dataclass(frozen=True)
class Imported:
    imported: int = 0
    """Records that were new."""
    skipped: int = 0
    """Lines that could not be read."""
    core: tuple[tuple[Scope, str], ...] = ()
    """The lines that an export added to core."""
    forgotten: int = 0
    """Records that were left out, whole or in part, because they were forgotten here."""

    def __add__(self, other: "Imported") -> "Imported":
        return Imported(*(ours + theirs for ours, theirs in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class Receipt:
    erased: tuple[str, ...]
    """The ids of the memories that went, whole or in part."""
    counts: dict[str, int]
    verified: bool
    """The stores no longer match, and a scan of their files found nothing."""
    files_scanned: int
    still_in: tuple[Path, ...]
    withdrawn: tuple[str, ...] = ()
    """The erased facts whose copies were deleted from the team's server."""
    still_shared: tuple[str, ...] = ()
    """Those whose copies could not be deleted yet. With any, the erasure is not verified."""
    transcripts: tuple[Path, ...] = ()
    """Other agents' transcripts that were given the text, or that it came from. They are out of reach."""
    not_synced: tuple[str, ...] = ()
    """The user's other machines that have not synced since, and so may still have it."""
