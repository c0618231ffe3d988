"""Publishing what a store has that is new, and deleting the batches that are no longer needed."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from itertools import chain

from memory.export.writing import line_of
from memory.forget import notices
from memory.forget.notices import Notice
from memory.store import compaction, entries, export_read, sync
from memory.store.database import Database
from memory.store.export_records import EntryRecord, LogRecord, PendingRecord
from memory.store.sync import Machine
from memory.sync import core
from memory.sync.batch import Head, pack
from memory.sync.channel import epoch_of
from memory.sync.link import Link
from memory.sync.sealing import seal_all
from memory.types import Scope

MOST_FILES = 500
ANNOUNCED = "sync announced"
"""Who sent this store's last batch, and in which epoch. An empty batch tells the others that an erasure is done."""
FOLDERS = "sync folders"


def send(link: Link, *, whole: bool) -> int:
    """Returns how many things were new. The batch counts as sent only once the remote has it."""
    db = link.store.db
    with closing(link.stores.reopen()) as frozen:
        source = frozen[link.scope].db
        with db.transaction():
            if restored := sync.take_restored(db):
                notices.put(db, Notice(restored=frozenset(restored)))
            seal_all(db, link.channel.keys[0])
            head = _head(link, whole=whole or _needs_whole(link))
            changes, last_change, unsent_lines = sync.changes(db), sync.last_change(db), core.current(link.store).unsent
            announced = f"{link.machine} {epoch_of(head.knows)}"
            if not (changes or head.core or db.get(ANNOUNCED) != announced):
                return 0
            export_read.freeze(source)
        packed = pack(head, _lines(source, link.scope, head, changes))
    file = link.channel.add(packed, epoch_of(head.knows))
    with db.transaction():
        sync.add_batch(db, file.id, file.size, head.after, head.covers or ())
        sync.clear_changes(db, last_change)
        core.mark_sent(link.store)
        db.put(ANNOUNCED, announced)
        erasures = sync.mark_erasures_sent(db, head.knows)
    if erasures:
        compaction.empty_log(db)  # Until then, the file has their hashes as they were before they were sealed.
    return sum(key.startswith("m_") for key in changes) + unsent_lines + erasures


def delete_covered(link: Link) -> None:
    """Also those that a copying program has brought back."""
    known = sync.batches(link.store.db)
    sound = _sound(link, known)
    link.channel.delete({id for id, batch in known.items() if batch.covered_by in sound})


def leave_old_channel(link: Link) -> None:
    """A repository that is given another name has another channel, and no forget would reach the old one."""
    db, folders = link.store.db, link.channel.folders
    if (before := (db.get(FOLDERS) or "").split()) != folders:
        for folder in set(before) - set(folders):
            link.channel.delete_from(folder, sync.batches(db))
        db.put(FOLDERS, " ".join(folders))


def _needs_whole(link: Link) -> bool:
    db, files = link.store.db, link.channel.files
    known, erasures = sync.batches(db), sync.erasure_ids(db)
    sound = _sound(link, known)
    needed = {id for id, batch in known.items() if batch.covered_by not in sound}
    is_outdated = any(file.id in needed and file.epoch != epoch_of(erasures) for file in files)
    # What is missing may have been replaced by a batch that is still being copied.
    has_gaps = not needed <= sound and all(file.id in known for file in files)
    return is_outdated or has_gaps or sync.has_unsent_erasures(db) or len(needed & sound) > MOST_FILES


def _sound(link: Link, known: dict[str, sync.KnownBatch]) -> set[str]:
    """The ids of the batches that the remote has as this store sent or read them."""
    return {file.id for file in link.channel.files if file.id in known and known[file.id].size == file.size}


def _head(link: Link, *, whole: bool) -> Head:
    db = link.store.db
    known, knows = sync.batches(db), frozenset(sync.erasure_ids(db))
    tips = tuple(id for id, batch in known.items() if batch.is_tip)
    machine = {link.machine: Machine(link.machine_name, knows)}
    if not whole:
        shared = None if core.current(link.store).is_sent else core.shared(link.store)
        return Head(tips, knows, machine, link.project, shared)
    told = notices.of_store(db)
    seqs = sync.seqs_of(db, [key for notice in told for key in notice.shortened])
    shortened = entries.by_seq(db, seqs.values())
    left = {key: shortened[seq].text for key, seq in seqs.items()}
    machines = sync.machines(db) | machine
    return Head(tips, knows, machines, link.project, core.shared(link.store), tuple(known), tuple(told), left)


def _lines(db: Database, scope: Scope, head: Head, changes: Collection[str]) -> Iterator[tuple[bool, str]]:
    """In an order in which they can be merged, each with whether it is new."""
    # The other side may know an imported entry by another id, and learns which from its record.
    new = {*changes, *sync.imports_cited(db, changes)}
    wanted = new if head.covers is None else None
    yield from ((True, line_of(session)) for session in export_read.sessions(db, scope, wanted))
    records: Iterable[EntryRecord | LogRecord | PendingRecord] = chain(
        export_read.entries(db, scope, wanted), export_read.decisions(db, scope), export_read.pending(db, scope)
    )
    for record in records:
        if wanted is None or record.id in new:
            yield record.id in new, line_of(record)
