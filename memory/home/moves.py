"""Noticing that the folder has been renamed or moved since its memory was last opened."""

import os
from contextlib import suppress
from pathlib import Path

from memory.errors import StoreError
from memory.home import checkout
from memory.home.aliases import alias_file, read_alias
from memory.home.stores import Stores
from memory.store import health, worktrees
from memory.system.disk import write_atomically

ROOT = "root"
"""The store's note of one of its checkouts, by which `mem sync --all-repos` finds out what repository it is."""


def follow_move(stores: Stores) -> None:
    """What can't be written now is tried again at the next start."""
    with suppress(OSError, StoreError):
        if stores.place.is_git:
            _take_sessions_along(stores)
            _note_root(stores)
        else:
            _point_to_old_memory(stores)


def _note_root(stores: Stores) -> None:
    db = stores.repo.db
    if not db.read_only and not os.path.lexists(db.get(ROOT) or ""):
        db.put(ROOT, str(stores.place.root))


def _take_sessions_along(stores: Stores) -> None:
    root = stores.place.root
    last = checkout.last_root(root)
    if last == root:
        return
    old = last or _only_vanished_worktree(stores)
    # A copy of a checkout has the note too, but the original is still where the note says.
    if old and checkout.last_root(old) != old:
        worktrees.move(stores.repo.db, old, root)
    checkout.note_root(root)


def _only_vanished_worktree(stores: Stores) -> Path | None:
    """For a checkout that only the first release has opened, which kept no note of where it was."""
    root = stores.place.root
    if not (root / ".git").is_dir() or root in (known := worktrees.known(stores.repo.db)):
        return None
    vanished = [path for path in known if not os.path.lexists(path)]
    return vanished[0] if len(vanished) == 1 else None


def _point_to_old_memory(stores: Stores) -> None:
    """A folder keeps its inode when it is renamed. So may a new one get a deleted one's, hence only a hint."""
    place = stores.place
    status = place.root.stat()
    file = alias_file(place.home, f"inode {status.st_dev} {status.st_ino}")
    earlier = read_alias(file)
    if earlier == place.store.name:
        return
    if earlier and not health.entry_count(stores.repo.db):
        stores.warn(
            "This folder seems to have been renamed. Outside git, memory belongs to a path, so it starts empty here. "
            "`mem recall --all-repos` finds what it had. To keep that, rename it back, and run `git init` and "
            "`mem doctor` in it before you rename it."
        )
    else:
        write_atomically(file, place.store.name.encode())
