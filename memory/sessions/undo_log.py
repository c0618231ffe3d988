"""What a session has seen of the work tree's files, and what they held before each turn changed them."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path

from memory.store import snapshots
from memory.store.database import Database
from memory.store.snapshots import Snapshot
from memory.system.filestate import Change, FileState, digest, fingerprint, telling_lines

UNDO_TURNS = 20
UNDO_BYTES = 200_000_000


@dataclass
class _Turn:
    snapshot: int | None = None


class UndoLog:
    def __init__(self, db: Database, session: str, worktree: Path) -> None:
        self.session = session
        self.worktree = worktree.resolve()
        self._db = db
        self._turn = _Turn()

    def note_read(self, path: str, data: bytes) -> None:
        snapshots.note_read(self._db, self.session, path, digest(data))

    def has_read(self, path: str) -> bool:
        return self._last_read(path) is not None

    def is_outdated(self, path: str, data: bytes) -> bool:
        """Whether the session has seen this file, and it held something else then."""
        return self._last_read(path) not in (None, digest(data))

    def begin_turn(self) -> None:
        self._turn.snapshot = None

    def at_once(self) -> AbstractContextManager[object]:
        """What is recorded within it commits together."""
        return self._db.transaction()

    def record(self, changes: Sequence[Change], uncovered: Sequence[str] = ()) -> list[str]:
        """Add to what undoing this turn puts back, and to what it can't. Returns the paths that had no room."""
        if not changes and not uncovered:
            return []
        left_out = []
        with self._db.transaction():
            # An undo or a forget in another process may have removed the turn's snapshot.
            if self._turn.snapshot is None or not snapshots.exists(self._db, self._turn.snapshot):
                self._turn.snapshot = snapshots.add(self._db, self.session, self.worktree)
            room = UNDO_BYTES - snapshots.sizes(self._db, self.worktree)[self._turn.snapshot]
            for change in changes:
                earlier = snapshots.change_to(self._db, self._turn.snapshot, change.path)
                # If someone else changed the file in between, undo goes back only as far as their version.
                continues = earlier and earlier.after == fingerprint(change.before)
                whole = change
                if earlier and continues:
                    whole = replace(change, before=earlier.before, keep=change.keep or earlier.keep)
                growth = _size(whole) - _size(earlier)
                if whole.after == fingerprint(whole.before):
                    snapshots.remove_change(self._db, self._turn.snapshot, change.path)
                elif growth > room:
                    left_out.append(change.path)
                else:
                    snapshots.put_change(self._db, self._turn.snapshot, whole)
                    room -= growth
            for path in (*uncovered, *left_out):
                snapshots.put_uncovered(self._db, self._turn.snapshot, path)
            self._drop_oldest()
        return left_out

    def paths(self, *, only_new: bool = False) -> set[str]:
        """What this turn has changed so far."""
        return snapshots.paths(self._db, self._turn.snapshot, only_new=only_new) if self._turn.snapshot else set()

    def kept_paths(self) -> set[str]:
        return snapshots.paths(self._db, self._turn.snapshot, only_kept=True) if self._turn.snapshot else set()

    def keep(self, paths: Iterable[str]) -> None:
        """Undoing this turn must not destroy what it left in these files."""
        if self._turn.snapshot:
            for path in paths:
                snapshots.keep(self._db, self._turn.snapshot, path)

    def keep_what_gained(self, lines: set[bytes]) -> None:
        """The same for each file that any turn on record put one of `lines` into."""
        later: dict[str, set[bytes]] = {}
        for seq, change in snapshots.changes_newest_first(self._db, self.worktree):
            if change.path not in later:
                later[change.path] = set()
                with suppress(OSError):
                    later[change.path] = _among(lines, FileState.of(self.worktree / change.path))
            earlier = _among(lines, change.before)
            if later[change.path] - earlier:
                snapshots.keep(self._db, seq, change.path)
            later[change.path] = earlier

    def last_turn(self) -> Snapshot | None:
        """This worktree's last turn that changed files, whichever session it was in."""
        return snapshots.newest(self._db, self.worktree)

    def turns_since(self, seq: int) -> list[int]:
        """The numbers of this session's snapshots from the message `seq` on, newest first."""
        return snapshots.since(self._db, self.session, self.worktree, seq)

    def discard(self, snapshot: Snapshot) -> None:
        snapshots.drop(self._db, snapshot.seq)

    def first_changes(self) -> list[Change]:
        """This session's earliest change to each file, as far back as undo reaches."""
        return snapshots.first_changes(self._db, self.session, self.worktree)

    def _last_read(self, path: str) -> str | None:
        return snapshots.last_read(self._db, self.session, path)

    def _drop_oldest(self) -> None:
        snapshots.remove_empty(self._db)
        sizes = snapshots.sizes(self._db, self.worktree)
        for age, (seq, total) in enumerate(zip(sizes, accumulate(sizes.values()), strict=True)):
            if age >= UNDO_TURNS or total > UNDO_BYTES:
                snapshots.drop_up_to(self._db, seq, self.worktree)
                return


class SubagentUndoLog(UndoLog):
    """A subagent's changes are undone with its parent's turn. What it has read, its parent has not."""

    def __init__(self, parent: UndoLog) -> None:
        super().__init__(parent._db, parent.session, parent.worktree)
        self._turn = parent._turn
        self._reads: dict[str, str] = {}

    def note_read(self, path: str, data: bytes) -> None:
        self._reads[path] = digest(data)

    def _last_read(self, path: str) -> str | None:
        return self._reads.get(path)


def _among(lines: set[bytes], state: FileState | None) -> set[bytes]:
    return lines & telling_lines(state.data) if state else set()


def _size(change: Change | None) -> int:
    return len(change.before.data) if change and change.before else 0
