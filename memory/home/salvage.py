"""Replacing each damaged database in a home with a sound one, made of the rows that can still be read.

The damaged file is only read, and a copy of it stays beside the new one. It is marked from first to last, so nothing
writes to it meanwhile, and after a crash the next repair goes on.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from memory import index
from memory.errors import StoreError
from memory.home import encryption
from memory.home.encryption_key import KeyInfo
from memory.home.location import store_folders
from memory.index.passages import misindexed
from memory.store import files, health, log
from memory.store.database import ENCRYPTED_FILE_NAME, FILE_NAME, Database
from memory.store.salvage import rows
from memory.store.salvage.pages import pages_of
from memory.store.salvage.rows import Tally
from memory.store.salvage.trees import Forest
from memory.system.clock import now
from memory.system.disk import sync_folder
from memory.types import Check

DRAFT = f"{files.DAMAGED_PREFIX}draft.db"
"""Named so that if a crash leaves it, it is deleted with the copies."""
FINISHED = f"{files.DAMAGED_PREFIX}replacement.db"
PLAIN_NAMES = {
    "entries": "messages and memories",
    "sessions": "records of where a session ran (its messages are counted apart)",
    "journal": "links between tool calls and results",
    "shown": "records of what a turn was shown",
    "core_revisions": "revisions of core",
    "pending": "writes that wait for review",
    "tombstones": "marks that keep forgotten text from being imported again",
    "snapshots": "turns that can be undone",
    "snapshot_files": "files kept for undo",
    "prompts": "lines of prompt history",
}


def salvage(home: Path, given_key: str | None) -> Iterator[Check]:
    """A finding for each store that was damaged. Another repository's count too: its folder may be gone."""
    key_info = KeyInfo.read(home)
    key = key_info.key(given_key) if key_info else None
    damaged = []
    for path, its_key in _databases(home, key):
        try:
            if not files.is_marked(path):
                path.with_name(FINISHED).unlink(missing_ok=True)  # The store has been written to since it was made.
            if path.with_name(FINISHED).exists() or health.is_damaged(path, its_key):
                damaged.append((path, its_key))
            elif files.is_marked(path):  # It has been restored from a backup.
                files.unmark(path)
        except (StoreError, OSError) as error:
            yield Check("salvage", False, f"{path} can't be checked: {error}")
    if damaged:
        with encryption.alone(home):
            yield from [rebuild(path, its_key) for path, its_key in damaged]


def _databases(home: Path, key: str | None) -> Iterator[tuple[Path, str | None]]:
    for folder in store_folders(home):
        sealed, plain = folder / ENCRYPTED_FILE_NAME, folder / FILE_NAME
        if sealed.exists() or files.has_log(sealed):
            if key:
                yield sealed, key
        elif plain.exists() or files.has_log(plain):
            yield plain, None


def rebuild(path: Path, key: str | None) -> Check:
    """Nobody may have the database open."""
    finished = path.with_name(FINISHED)
    try:
        if finished.exists():
            outcome = "An interrupted repair was finished; `mem log` has what was lost."
        else:
            outcome = _make_replacement(path, key)
        # The old log would be played into the new file, so it goes first.
        files.delete_logs(path)
        sync_folder(path.parent)
        finished.replace(path)
        sync_folder(path.parent)
        files.unmark(path)
    except (StoreError, OSError) as error:
        return Check("salvage", False, f"{path} is damaged, and can't be salvaged yet. It was left as it is. {error}")
    kept = f"The damaged file is kept beside it as {files.DAMAGED_PREFIX}*, until the next forget."
    return Check("salvage", True, f"{path} was damaged, and has been rebuilt. {outcome} {kept}")


def _make_replacement(path: Path, key: str | None) -> str:
    """Leave a sound store as `FINISHED`, and a copy of the damaged one. Return what was saved and lost."""
    draft = path.with_name(DRAFT)
    files.delete(draft)
    try:
        with pages_of(path, key) as pages:
            forest = Forest(pages)
            with closing(Database(path.parent, key, name=DRAFT, version=forest.version)) as db:
                had = rows.copy_rows(forest, db)
        with closing(Database(path.parent, key, name=DRAFT)) as db:
            outcome = _described(rows.reconcile(db, had))
            with db.transaction():
                _index_again(db)
                log.add(db, "salvage", detail=outcome)
            if fault := health.damage(db):
                raise StoreError(f"The new file is not sound either ({fault}). Check the disk.")
        if files.has_log(draft):
            raise StoreError("The new file could not be written out. Check that the disk has free space.")
        _keep_copy(path)
        draft.replace(path.with_name(FINISHED))
    finally:
        files.delete(draft)
    return outcome


def _index_again(db: Database) -> None:
    rows.set_vectors_aside(db)
    index.remove(db, rows.entry_seqs(db))
    for seq, entry in misindexed(db).items():
        if entry:
            index.add(db, seq, entry)
    rows.put_vectors_back(db)


def _keep_copy(path: Path) -> None:
    """Keep the damaged file as a hard link, which needs no free space and does not have to read a bad sector."""
    prefix = f"{files.DAMAGED_PREFIX}{now():%Y%m%d-%H%M%S}-{os.urandom(2).hex()}-"
    for part in (path, files.log_of(path)) if files.has_log(path) else (path,):
        if part.exists():
            try:
                os.link(part, part.with_name(prefix + part.name))
            except OSError:  # Not every file system has links.
                shutil.copy(part, part.with_name(prefix + part.name))


def _described(tallies: list[Tally]) -> str:
    kept = sum(tally.kept for tally in tallies)
    if not kept and any(tally.lost is None for tally in tallies):
        return "Nothing in it could be read, so the new one is empty. If you have an export, `mem import` reads it."
    lost = [f"{tally.lost:,} of {tally.lost + tally.kept:,} {_named(tally)}" for tally in tallies if tally.lost]
    doubtful = [f"{_named(tally)} ({tally.kept:,} saved)" for tally in tallies if tally.lost is None]
    sentences = [f"Rows saved: {kept:,}."]
    sentences += [f"Lost: {'; '.join(lost)}."] if lost else []
    sentences += [f"Some of these may be lost: {'; '.join(doubtful)}."] if doubtful else []
    return " ".join(sentences if lost or doubtful else [*sentences, "None was lost."])


def _named(tally: Tally) -> str:
    return PLAIN_NAMES.get(tally.table, f"rows of {tally.table}")
