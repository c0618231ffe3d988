"""Putting back the files that a turn changed. git's index, branches and stash are never touched."""

import errno
import os
import stat
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from agent.workspace import diffs, folders
from memory import InputError, Memory, Origin, Role
from memory.errors import MemError
from memory.sessions.journal import Journal
from memory.sessions.undo_log import UndoLog
from memory.system.disk import DRAFT_SUFFIX, write_atomically
from memory.system.filestate import FOLDER, Change, FileState, fingerprint
from memory.text.encoding import decode, is_binary
from memory.text.shorten import one_line

NAMED_IN_A_REFUSAL = 5
LONGEST_LIST = 500
SET_ASIDE = ".before-undo"


@dataclass(frozen=True)
class Undone:
    restored: tuple[str, ...]
    removed: tuple[str, ...]
    session: str
    kept: dict[str, str] = field(default_factory=dict)
    """Files that may hold the only copy of something, each with where the turn's version is now."""
    left: tuple[str, ...] = ()
    """Folders that the turn made, and that hold files which undo does not remove."""
    uncovered: tuple[str, ...] = ()
    """What the turn also changed, and undo can't put back."""


def undo(undo_log: UndoLog) -> Undone:
    """Undo this worktree's last turn that changed files: all that is on record, or nothing."""
    snapshot = undo_log.last_turn()
    if snapshot is None:
        raise MemError("There is nothing to undo: no turn on record changed a file here.")
    if not snapshot.changes:
        undo_log.discard(snapshot)
        cause = f"it changed only {_some(snapshot.uncovered)}, which undo does not cover"
        cause = "a forget erased what its files held before" if snapshot.forgotten else cause
        step = "Undo again to take back the turn before it." if undo_log.last_turn() else "Revert it by hand."
        raise MemError(f"The last turn can't be undone: {cause}. No file was changed. {step}")
    root = undo_log.worktree
    try:
        found = {change.path: _state(root, change.path) for change in snapshot.changes}
        pending = _pending(snapshot.changes, found)
        kept = {change.path: _place_to_keep(root, change) for change in pending if _must_keep(change, found)}
        copies = {place: found[name] for name, place in kept.items() if place != name}
        wanted = {change.path: change.before for change in pending if kept.get(change.path) != change.path}
        try:
            _put_all(root, copies)
            _put_all(root, wanted)
            undo_log.discard(snapshot)
        except BaseException:
            _put_all(root, found)
            _put_all(root, dict.fromkeys(copies))
            raise
        left = {name for name, state in wanted.items() if not state and _state(root, name)}
    except OSError as error:
        raise MemError(f"Could not undo: {error}. Fix that, then undo again.") from error
    # The result leaves out a folder if it lists something inside that folder.
    implied = folders.above([*wanted, *kept])
    named = [change for change in pending if change.path in wanted and change.path not in left]
    named = [change for change in named if change.touches_a_file or change.path not in implied]
    return Undone(
        restored=tuple(change.path for change in named if change.before),
        removed=tuple(change.path for change in named if not change.before),
        session=snapshot.session,
        kept=kept,
        left=tuple(sorted(left - folders.above([*left, *kept]))),
        uncovered=snapshot.uncovered,
    )


def undo_and_tell(memory: Memory, current: Journal | None = None) -> Undone:
    """Undo, and tell the model in the session whose changes they were. `current` is the session that is open here."""
    undone = undo(current.undo_log if current else memory.undo_log())
    if not (paths := (*undone.restored, *undone.removed)):
        return undone
    if current and current.id == undone.session:
        tell_model(current, paths)
    else:
        # A session that is open elsewhere finds out when it next edits one of the files.
        with suppress(InputError), closing(memory.journal(undone.session)) as journal:
            tell_model(journal, paths)
    return undone


def tell_model(journal: Journal, paths: Sequence[str]) -> None:
    """Leave a note in the session that the changes to these files were undone."""
    names = one_line(", ".join(paths), LONGEST_LIST)
    journal.add(Role.NOTE, f"The user undid your last changes to: {names}", Origin.INFERRED)


def changes(undo_log: UndoLog) -> str:
    """A unified diff of the files that this session changed, from before it did to now."""
    return "".join(
        _diff(change.path, change.before, _state(undo_log.worktree, change.path)) for change in undo_log.first_changes()
    )


def _pending(changes: Sequence[Change], found: Mapping[str, FileState | None]) -> list[Change]:
    """A file that is already back is no obstacle, so an undo that was killed halfway can be finished."""
    now = {name: fingerprint(state) for name, state in found.items()}
    pending = [change for change in changes if now[change.path] != fingerprint(change.before)]
    # A folder where the turn left nothing is given up only if it is empty.
    if since := [change.path for change in pending if now[change.path] not in (change.after, change.after or FOLDER)]:
        raise MemError(
            f"Nothing was undone: {_some(since)} changed after that turn, and the change would be lost. "
            "Take that change back first, or revert the turn by hand."
        )
    return pending


def _must_keep(change: Change, found: Mapping[str, FileState | None]) -> bool:
    state = found[change.path]
    if not (change.keep and state and stat.S_ISREG(state.mode) and state.data):
        return False
    return not (change.before and state.data in change.before.data)


def _place_to_keep(root: Path, change: Change) -> str:
    """A new file stays where it is. Any other has to make way for its earlier version."""
    if change.before is None:
        return change.path
    names = (f"{change.path}{SET_ASIDE}{f'-{number}' if number > 1 else ''}" for number in count(1))
    return next(name for name in names if not os.path.lexists(root / name))


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMED_IN_A_REFUSAL} more" if len(names) > NAMED_IN_A_REFUSAL else ""
    return ", ".join(names[:NAMED_IN_A_REFUSAL]) + more


def _diff(name: str, before: FileState | None, after: FileState | None) -> str:
    before, after = (None if state and state.is_folder else state for state in (before, after))
    if before == after:
        return ""
    if any(state and is_binary(state.data) for state in (before, after)):
        return f"Binary file {name} changed\n"
    old, new = (decode(state.data) if state else None for state in (before, after))
    if before and after and old == new:
        what = "line endings or encoding" if before.mode == after.mode else f"mode {before.mode:o} to {after.mode:o}"
        return f"File {name} changed: {what}\n"
    return diffs.unified(name, old, new)


def _is_direct(path: Path) -> bool:
    """False once a folder on the way has become a symlink, behind which lie someone else's files."""
    return os.path.realpath(path.parent) == str(path.parent)


def _state(root: Path, name: str) -> FileState | None:
    return FileState.of(root / name) if _is_direct(root / name) else None


def _put_all(root: Path, states: Mapping[str, FileState | None]) -> None:
    # Removals come first, from the inside out: a file may have taken the place of a folder, or the reverse.
    for name in sorted(states, reverse=True):
        if not states[name] and _state(root, name):
            _remove(root / name)
    for name in sorted(states):
        if (state := states[name]) and fingerprint(_state(root, name)) != fingerprint(state):
            _put(root / name, state)


def _remove(path: Path) -> None:
    """A folder stays if something is still in it."""
    if path.is_symlink() or not path.is_dir():
        path.unlink()
        return
    try:
        path.rmdir()
    except OSError as error:
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST):
            raise


def _put(path: Path, state: FileState) -> None:
    if not _is_direct(path):
        raise NotADirectoryError(f"a folder above {path} is now a symlink")
    path.parent.mkdir(parents=True, exist_ok=True)
    if state.is_folder:
        path.unlink(missing_ok=True)
        path.mkdir()
        path.chmod(stat.S_IMODE(state.mode) | stat.S_IRWXU)
        return
    if path.is_dir() and not path.is_symlink():
        path.rmdir()
    if stat.S_ISLNK(state.mode):
        draft = path.with_name(f".{os.urandom(4).hex()}{DRAFT_SUFFIX}")
        draft.symlink_to(os.fsdecode(state.data))
        draft.replace(path)
        return
    if path.is_symlink():
        path.unlink()
    write_atomically(path, state.data, mode=0o600)
    path.chmod(stat.S_IMODE(state.mode))
