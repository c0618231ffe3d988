"""What has not been slept on yet, and the record of what has."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from memory.errors import MemError
from memory.facts.evidence import Evidence
from memory.home.stores import Stores
from memory.ids import looks_like_id, memory_id
from memory.index.ingest import keep
from memory.sessions.transcript import evidence_of
from memory.store import erasure, facts, graph, journal, log
from memory.system.clock import now
from memory.system.disk import locked
from memory.types import Entry, Kind, Message, Origin, Role, Source

SPENT = "sleep tokens"
FAILED = "sleep failures of "
"""With a session's id, the key of how often sleep has failed on it since its last summary."""
MOST_TRIES = 2
DAILY_TOKENS = 50_000
"""What sleep may spend unasked."""
HOT_USES = 5
"""A fact that was recalled this often may be worth a place in core."""


class AlreadyAsleepError(MemError):
    """One process sleeps at a time."""


@dataclass(frozen=True)
class Unslept:
    session: str
    messages: tuple[Message, ...]
    """Those that are new since the last sleep."""
    evidence: Evidence
    erasures: int
    """`SleepQueue.erasures` when they were read."""


class SleepQueue:
    def __init__(self, stores: Stores) -> None:
        self._stores = stores
        self._db = stores.repo.db

    @contextmanager
    def claimed(self) -> Iterator[None]:
        with ExitStack() as stack:
            try:
                stack.enter_context(locked(self._stores.repo.folder / "sleep.lock", wait=False))
            except BlockingIOError:
                raise AlreadyAsleepError(
                    "Another mem is sleeping on this repository. Try again when it is done."
                ) from None
            yield

    def sessions(self, *, imported: bool, retry: bool = True) -> list[str]:
        """Oldest first, so that a later correction comes after what it corrects.

        Those that sleep has failed on come last, and after `MOST_TRIES` failures they are left out. With `retry`,
        they are given if no other session is waiting.
        """
        failures = Counter({key.removeprefix(FAILED): int(count) for key, count in self._db.notes(FAILED).items()})
        waiting = sorted(journal.unslept(self._db, imported=imported), key=lambda session: failures[session])
        return [session for session in waiting if failures[session] < MOST_TRIES] or (waiting if retry else [])

    def note_failure(self, session: str) -> None:
        with self._db.transaction():
            self._db.put(FAILED + session, str(int(self._db.get(FAILED + session) or 0) + 1))

    def of(self, session: str) -> Unslept:
        erasures, through = self.erasures, journal.slept_through(self._db, session)
        messages = journal.messages(self._db, session)
        return Unslept(session, tuple(m for m in messages if m.seq > through), evidence_of(messages, session), erasures)

    def summary_of(self, session: str) -> str | None:
        summary = facts.summary_of(self._db, session)
        return summary.text if summary else None

    @property
    def erasures(self) -> int:
        """Changes with every erasure, after which text that was read earlier must not be learned from."""
        return erasure.count(self._db)

    def finish(self, session: str, piece: Sequence[Message], through: int, summary: str) -> str:
        """Mark a session as slept on up to a seq. The summary, whose id is returned, takes the earlier one's place."""
        with self._db.transaction():
            journal.mark_slept(self._db, session, through)
            self._db.put(FAILED + session, None)
            earlier = facts.summary_of(self._db, session)
            time = max(piece[-1].entry.time, earlier.time) if earlier else piece[-1].entry.time
            id = memory_id()
            keep(self._db, Entry(id, Kind.SUMMARY, summary, Origin.INFERRED, time, session))
            facts.add_sources(self._db, id, (Source(m.entry.id) for m in piece if m.role is Role.USER))
            if earlier:
                facts.add_sources(self._db, id, facts.sources_of(self._db, earlier.id))
                facts.close(self._db, earlier.id, time, replaced_by=id)
            log.add(self._db, "summarise", id, f"session {session}")
        return id

    def entity_names(self, limit: int) -> list[str]:
        return [name for name in graph.busiest_names(self._db, limit) if not looks_like_id(name)]

    def hot_facts(self) -> list[Entry]:
        return facts.hottest(self._db, HOT_USES)

    def is_worth_an_idle_sleep(self) -> bool:
        return self.left_today > 0 and bool(self.sessions(imported=False, retry=False))

    @property
    def left_today(self) -> int:
        day, _, spent = (self._db.get(SPENT) or "").partition(" ")
        return DAILY_TOKENS - (int(spent) if day == _today() else 0)

    def spend(self, tokens: int) -> None:
        with self._db.transaction():
            self._db.put(SPENT, f"{_today()} {DAILY_TOKENS - self.left_today + tokens}")


def _today() -> str:
    return now().astimezone().date().isoformat()
