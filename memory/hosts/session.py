"""One session of another agent: what its model has been given, and how much of its transcript is in memory."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from memory.errors import InputError
from memory.home.stores import Stores
from memory.store import core_revisions, facts, hosts, sessions
from memory.store.journal import Shown
from memory.types import Hit, Revision, Role, Scope, Status

LOCK_SECONDS = 1.5
"""How long a hook waits for the write lock. It is enough, since an import releases the lock once a second."""


@dataclass(frozen=True)
class CoreNews:
    """How a core differs from what a model has been given of it."""

    scope: Scope
    revision: Revision
    known: tuple[str, ...]
    """The lines that the model has."""

    @property
    def removed(self) -> list[str]:
        present = set(self.revision.text.splitlines())
        return [line for line in self.known if line.strip() and line not in present]


class HostSession:
    def __init__(self, stores: Stores, source: str, ref: str, transcript: Path | None, agent: str = "") -> None:
        """`source` is the name of the transcript's format. `agent` names a subagent, which has a view of its own."""
        self._stores = stores
        self._db, self._repo = stores[Scope.GLOBAL].db, stores.repo.db
        self._source, self._ref = source, ref
        self._key = (stores.place.store.name, source, ref)
        self._path = transcript
        self._agent = agent

    @property
    def id(self) -> str | None:
        """Its id in memory, once some of it has been imported."""
        return sessions.imported_as(self._repo, self._source, self._ref)

    @property
    def compactions(self) -> int:
        return max((each.compactions for each in self._transcripts()), default=0)

    def shorten_lock_wait(self) -> None:
        """Wait only `LOCK_SECONDS` for another process's write lock, so that a hook does not hold up its host."""
        for db in (self._db, self._repo):
            db.wait_at_most(LOCK_SECONDS)

    def mark_active(self) -> None:
        with self._db.transaction():
            hosts.mark_active(self._db, self._register())

    def mark_compacted(self, compactions: int = 0) -> None:
        """Record that the host's model no longer sees what it was given, or what was said so far."""
        through = max(hosts.entries_after(self._repo, self.id, 0).values(), default=0)
        hosts.mark_compacted(self._db, self._key, through, compactions)

    def in_view(self) -> frozenset[str]:
        """The ids of what its model has in front of it."""
        given = [each.id for each in hosts.in_view(self._db, self._key, self._agent)]
        through = max((each.compacted_through for each in self._transcripts()), default=0)
        return frozenset([*given, *(() if self._agent else hosts.entries_after(self._repo, self.id, through))])

    def core_news(self, scope: Scope) -> CoreNews:
        store = self._stores[scope]
        revision, prefix = store.core.read(), hosts.core_reference(store.folder.name, "")
        given = {
            int(each.id.removeprefix(prefix)): each.spans[0][1]
            for each in hosts.in_view(self._db, self._key, self._agent)
            if each.id.startswith(prefix)
        }
        last = core_revisions.find(store.db, max(given, default=0))
        lines = last.text.splitlines()[: given[last.number]] if last else []
        return CoreNews(scope, revision, tuple(lines))

    @contextmanager
    def giving(self) -> Iterator[None]:
        """Hooks run side by side. Within this, no other can give the model the same thing."""
        with self._db.transaction():
            yield

    def note_hits(self, hits: Iterable[Hit]) -> None:
        self._note([Shown(hit.id, hit.spans, hit.status) for hit in hits])

    def note_ids(self, ids: Iterable[str]) -> None:
        """Record the memories that the model read by asking for them. Some may be proposals or another repository's."""
        found = ((id, self._stores.find(id)) for id in ids if id.startswith("m_"))
        self._note([Shown(id, ((0, len(place[1].readable)),) if place else (), Status.CURRENT) for id, place in found])

    def note_core(self, scope: Scope, revision: Revision, lines: int) -> None:
        """Record that the model has been given the first `lines` lines of this revision."""
        reference = hosts.core_reference(self._stores[scope].folder.name, revision.number)
        self._note([Shown(reference, ((0, lines),), Status.CURRENT)])

    def requests(self, count: int) -> list[str]:
        """The user's latest messages, oldest first. They are imported for this once a turn."""
        if not all(each.has_prompt for each in self._transcripts()[-1:]):
            with suppress(InputError):  # An unreadable transcript is reported at the end of the turn.
                self.take_in()
        return [entry.text for entry in hosts.last_said(self._repo, self._source, self._ref, Role.USER, count)]

    def take_in(self, reply: str = "") -> None:
        """Import what its transcripts have gained. `reply` is the turn's last, which they may not have yet."""
        for transcript in self._transcripts():
            if transcript.path and (size := _size(transcript.path)) not in (0, transcript.taken):
                from memory.importers.live import take_in

                take_in(self._repo, self._stores.place.root, transcript.path)
                hosts.mark_taken(self._db, transcript.seq, size)
        if reply.strip() and self._path and _size(self._path):
            from memory.importers.live import add_reply

            add_reply(self._repo, self._source, self._ref, self._path, reply)
        self._file_given()

    def _file_given(self) -> None:
        """Link the given memories to their prompt, so that `mem why` and a forget can find the turns that saw them."""
        given = hosts.unfiled(self._db, self._key)
        if given and (asked := hosts.last_said(self._repo, self._source, self._ref, Role.USER, 1)):
            ids = [each.id for each in given]
            with self._db.transaction(), self._repo.transaction():
                hosts.file_beside(self._repo, asked[0].id, given)
                facts.count_use(self._repo, ids)
                hosts.mark_filed(self._db, self._key, ids)

    def _note(self, given: list[Shown]) -> None:
        if given:
            with self._db.transaction():
                hosts.add_given(self._db, self._register(), self._agent, given)

    def _register(self) -> int:
        return hosts.ensure(self._db, self._key, self._path)

    def _transcripts(self) -> list[hosts.Transcript]:
        return hosts.transcripts_of(self._db, self._key)


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
