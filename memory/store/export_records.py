"""An export's lines, as plain data. Rows are linked by `seq` within a store, and by id here."""

from dataclasses import dataclass
from typing import Literal

from memory.store.export_fields import (
    Base64,
    Count,
    Flag,
    Inside,
    Kept,
    Key,
    Marks,
    MemoryId,
    Private,
    SessionId,
    Text,
    Time,
)
from memory.types import Entry, Kind, Origin, Role, Scope, Status

VERSION = 3
END = "end"


@dataclass(frozen=True)
class Quote:
    id: Key
    """A memory's, a session's, or `facts.NO_SESSION`."""
    quote: Kept = ""


@dataclass(frozen=True)
class Triple:
    subject: Text
    predicate: Text
    object: Text


@dataclass(frozen=True)
class Citation:
    path: Inside
    symbol: Kept | None = None
    digest: Marks | None = None
    revision: Key | None = None


@dataclass(frozen=True)
class Showing:
    id: MemoryId
    spans: tuple[tuple[Count, Count], ...]
    status: Status


@dataclass(frozen=True)
class Picture:
    media_type: Literal["image/png", "image/jpeg", "image/gif", "image/webp"]
    base64: Base64


@dataclass(frozen=True)
class Step:
    """What a message of mem's own sessions needs to go back into a request."""

    call_id: Text | None = None
    failed: Flag = False
    covers: MemoryId | None = None
    repo_core: Count | None = None
    global_core: Count | None = None
    private: Private | None = None
    thread: Key | None = None
    images: tuple[Picture, ...] = ()


@dataclass(frozen=True)
class CoreRecord:
    scope: Scope
    number: Count
    time: Time
    author: Kept
    text: Kept
    sources: tuple[Quote, ...] = ()


@dataclass(frozen=True)
class SessionRecord:
    scope: Scope
    id: SessionId
    started: Time
    worktree: Text | None = None
    source: Text | None = None
    ref: Text | None = None
    exposed: Flag = False
    trimmed_through: MemoryId | None = None
    slept_through: MemoryId | None = None
    reads: tuple[tuple[Text, Key], ...] = ()


@dataclass(frozen=True)
class EntryRecord:
    scope: Scope
    id: MemoryId
    kind: Kind
    origin: Origin
    time: Time
    recorded: Time
    text: Text
    session: SessionId | None = None
    role: Role | None = None
    speaker: Text | None = None
    tool: Text | None = None
    ref: Text | None = None
    import_key: Key | None = None
    valid_to: Time | None = None
    replaced_by: MemoryId | None = None
    uses: Count = 0
    last_used: Time | None = None
    searchable: Flag = True
    erased: Flag = False
    files: tuple[Inside, ...] = ()
    sources: tuple[Quote, ...] = ()
    relations: tuple[Triple, ...] = ()
    anchors: tuple[Citation, ...] = ()
    shown: tuple[Showing, ...] = ()
    step: Step | None = None
    branch: Text | None = None

    @property
    def entry(self) -> Entry:
        """Without its session and its replacement, whose ids may differ from store to store."""
        return Entry(
            id=self.id,
            kind=self.kind,
            text=self.text,
            origin=self.origin,
            time=self.time,
            role=self.role,
            speaker=self.speaker,
            tool=self.tool,
            ref=self.ref,
            files=self.files,
            valid_to=self.valid_to,
            branch=self.branch,
        )


@dataclass(frozen=True)
class PendingRecord:
    scope: Scope
    id: MemoryId
    time: Time
    fingerprint: Key
    reason: Kept
    write: dict[str, object]
    session: SessionId | None = None


@dataclass(frozen=True)
class PromptRecord:
    scope: Scope
    time: Time
    text: Kept
    session: SessionId | None = None


@dataclass(frozen=True)
class LogRecord:
    scope: Scope
    time: Time
    action: Kept
    id: Key | None = None
    detail: Kept = ""


@dataclass(frozen=True)
class TombstoneRecord:
    scope: Scope
    key: Key


Record = CoreRecord | SessionRecord | EntryRecord | PendingRecord | PromptRecord | LogRecord | TombstoneRecord

TYPES: dict[str, type[Record]] = {
    "core": CoreRecord,
    "session": SessionRecord,
    "entry": EntryRecord,
    "pending": PendingRecord,
    "prompt": PromptRecord,
    "log": LogRecord,
    "tombstone": TombstoneRecord,
}
