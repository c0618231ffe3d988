"""An open session: every message is committed as it happens."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace

from memory import index
from memory.errors import InputError, MemError
from memory.facts.evidence import Evidence, typed_text
from memory.home.stores import Stores
from memory.ids import memory_id, session_id
from memory.index.ingest import keep
from memory.secrets.redaction import redacted_private, redacted_text
from memory.sessions.notes import Notes
from memory.sessions.transcript import evidence_of, messages_of
from memory.sessions.undo_log import SubagentUndoLog, UndoLog
from memory.store import erasure, facts, journal, sessions, snapshots
from memory.store.database import Database
from memory.system.clock import now
from memory.system.disk import locked
from memory.text.encoding import change_json, storable
from memory.text.shorten import head_and_tail
from memory.types import Entry, Hit, Image, Kind, Message, Origin, Role

LONGEST_OUTPUT = 1_000_000
RECENT_SESSIONS = 5
"""In how many earlier sessions a rule's quote is sought."""
NEVER_INDEXED = (Role.INSTRUCTIONS, Role.NOTE, Role.RECAP)
NEVER_PAGED = (Role.USER, Role.INSTRUCTIONS)


class Journal:
    """The store gets each message with its secrets redacted; the running conversation keeps the original."""

    thread: str | None = None

    def __init__(self, stores: Stores, resume: str | None = None, *, incognito: bool = False) -> None:
        self._begin(stores, resume or session_id(), incognito)
        self._db = self._open_scratch_store(resume) if incognito else self._claim()
        self.notes = Notes(self._db, stores.place.root, self.id)
        self.undo_log = UndoLog(self._db, self.id, stores.place.root)

    def close(self) -> None:
        self._closing.close()

    @property
    def has_grown(self) -> bool:
        """Whether a message was added since it was opened."""
        return bool(self._originals)

    @property
    def messages(self) -> Sequence[Message]:
        self._refresh()
        return list(self._messages.values())

    @property
    def unpaged(self) -> Sequence[Message]:
        """All but the steps that a recap stands in for. A step reads only these, however long the session."""
        self._refresh()
        return [self._messages[seq] for seq in self._unpaged]

    def add(
        self,
        role: Role,
        text: str,
        origin: Origin,
        *,
        tool: str | None = None,
        call_id: str | None = None,
        failed: bool = False,
        files: Iterable[str] = (),
        shown: Sequence[Hit] = (),
        images: Sequence[Image] = (),
        covers: int | None = None,
        private: str | None = None,
        cores: Sequence[int] | None = None,
        searchable: bool = True,
    ) -> Message:
        """`cores`: of a reply, the revisions of the repository's and the global core that its request had."""
        text = change_json(text, storable) if role is Role.CALL else storable(text)
        if origin is Origin.OBSERVED:
            text = head_and_tail(text, LONGEST_OUTPUT, "[{count} characters were too many to keep]")
        entry = Entry(memory_id(), Kind.MESSAGE, text, origin, now(), self.id, role, tool=tool, files=tuple(files))
        searchable &= bool(text.strip()) and role not in NEVER_INDEXED and not self.incognito
        with self.together():
            sessions.ensure(self._db, self.id, self._started, self._stores.place.root)
            seq = keep(self._db, entry, searchable=searchable)
            message = Message(seq, entry, call_id, failed, covers, private, images=tuple(images), thread=self.thread)
            journal.add(self._db, replace(message, private=redacted_private(private)), cores)
            self._messages[message.seq] = self._originals[message.seq] = message
            self._unpaged.append(message.seq)
            if covers:
                self._page_out()
            if origin is Origin.OBSERVED:
                self.expose()
            return self.show(message, shown) if shown else message

    def show(self, message: Message, hits: Sequence[Hit]) -> Message:
        """Set memories beside a message."""
        message = replace(message, shown=tuple(hits))
        with self.together():
            if held := self._messages.get(message.seq):
                self._messages[message.seq] = replace(held, shown=message.shown)
            journal.add_shown(self._db, message.seq, hits)
            if any(hit.origin is not Origin.USER for hit in hits):
                self.expose()
            if not self.incognito:
                facts.count_use(self._db, (hit.id for hit in hits))
        return message

    @contextmanager
    def together(self) -> Iterator[None]:
        """The messages that are added within this are kept all or none."""
        with self._db.transaction():
            self._db.after_rollback(self._invalidate)
            yield

    def expose(self) -> None:
        """Note that the model has seen text that the user did not write."""
        journal.expose(self._db, self.id)

    def evidence(self, turn_start: int | None = None) -> Evidence:
        """`turn_start` is the seq of the message that began the turn, by default the user's last."""
        evidence = evidence_of(self.messages, self.id)
        asked = [message for message in self.messages if message.role is Role.USER]
        turn = [message for message in asked if message.seq >= (turn_start or asked[-1].seq)]
        is_exposed = journal.is_exposed(self._db, self.id) or any(typed_text(m.entry) != m.text for m in asked)
        earlier = sessions.said_lately(self._db, RECENT_SESSIONS, besides=self.id)
        return replace(evidence, exposed=is_exposed, turn=[message.entry for message in turn], earlier=earlier)

    def rewind(self, seq: int) -> None:
        """Go back to just before a message. What followed stays on record, but no model or search sees it again."""
        with self.together():
            index.remove(self._db, journal.rewind_from(self._db, self.id, seq))
            # The model no longer has what it read, so it must read again before it overwrites a file.
            snapshots.clear_reads(self._db, self.id)
        self._invalidate()

    @property
    def trimmed_through(self) -> int:
        """Tool output up to this seq is left out of requests."""
        return journal.trimmed_through(self._db, self.id)

    def trim_through(self, seq: int) -> None:
        journal.trim_through(self._db, self.id, seq)

    def _begin(self, stores: Stores, id: str, incognito: bool) -> None:
        self.id = id
        self.incognito = incognito
        self._stores = stores
        self._closing = ExitStack()
        self._started = now()
        self._messages: dict[int, Message] = {}
        self._unpaged: list[int] = []
        self._originals: dict[int, Message] = {}
        self._erasures: tuple[int, ...] | None = None

    def _refresh(self) -> None:
        """Read the store again after any erasure, so that an open session drops what was forgotten."""
        erasures = tuple(erasure.count(store.db) for store in self._stores)
        if erasures != self._erasures:
            stored = messages_of(self._stores, self._db, self.id, self.thread)
            self._messages = {message.seq: self._as_said(message) for message in stored}
            self._page_out()
            self._erasures = erasures

    def _page_out(self) -> None:
        covered = next((message.covers for message in reversed(self._messages.values()) if message.covers), 0)
        self._unpaged = [seq for seq, message in self._messages.items() if seq > covered or message.role in NEVER_PAGED]

    def _invalidate(self) -> None:
        self._erasures = None

    def _as_said(self, stored: Message) -> Message:
        said = self._originals.get(stored.seq)
        if said is None or said.entry.id != stored.entry.id:
            return stored
        is_untouched = redacted_text(said.entry) == stored.text
        return replace(stored, entry=replace(stored.entry, text=said.text)) if is_untouched else stored

    def _claim(self) -> Database:
        store = self._stores.repo
        lock = store.folder / f"{self.id}.lock"
        try:
            self._closing.enter_context(locked(lock, wait=False))
        except BlockingIOError:
            raise InputError(f"Session {self.id} is open elsewhere. Close it there, or start a new one.") from None
        except OSError as error:
            raise MemError(
                f"{store.folder} can't be written: {error.strerror}. Fix that, or use --incognito."
            ) from error
        self._closing.callback(lock.unlink, missing_ok=True)
        return store.db

    def _open_scratch_store(self, resume: str | None) -> Database:
        if resume:
            raise InputError("An incognito session stores nothing, so it can't continue another. Drop one of the two.")
        db = Database(None)
        self._closing.callback(db.close)
        return db


class SubagentJournal(Journal):
    """A subagent's conversation: a thread of its parent's session, which is never resumed."""

    def __init__(self, parent: Journal) -> None:
        self._begin(parent._stores, parent.id, parent.incognito)
        self._db = parent._db
        self._trimmed_through = 0
        self.thread = f"task_{memory_id()}"
        self.notes = parent.notes
        self.undo_log = SubagentUndoLog(parent.undo_log)

    @property
    def trimmed_through(self) -> int:
        return self._trimmed_through

    def trim_through(self, seq: int) -> None:
        self._trimmed_through = seq
