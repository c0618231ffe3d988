"""Merging the batches that a store does not know yet."""

import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from memory.core import markdown
from memory.forget import notices
from memory.forget.notices import Notice
from memory.forget.received import Arrived, Received
from memory.home.stores import Store
from memory.store import core_revisions, sync
from memory.sync import Answer, Decide, Synced, WideErasure, core
from memory.sync.batch import Batch
from memory.sync.channel import Channel
from memory.sync.link import Link
from memory.sync.records import RecordMerge
from memory.sync.sealing import unsealed
from memory.writes import operations

LINES_AT_ONCE = 200
CHARACTERS_AT_ONCE = 500_000
# SQLite has no queue: a waiting writer tries again every 0.1 s, and would seldom hit the gap between two transactions.
TURN_SECONDS = 1.0
PAUSE_SECONDS = 0.11


class StoppedError(Exception):
    """The caller no longer waits. The next sync goes on from here."""


@dataclass(frozen=True)
class Inbox:
    """What a channel has for a store. Fetching it changes nothing."""

    link: Link
    batches: list[Batch]

    @staticmethod
    def fetch(link: Link, *, again: bool) -> "Inbox":
        known = () if again else sync.batches(link.store.db)
        return Inbox(link, _read(link.channel, known))

    @property
    def notices(self) -> list[Notice]:
        return [notice for batch in self.batches for notice in new_notices(self.link, batch)]


def new_notices(link: Link, batch: Batch) -> list[Notice]:
    known = set(sync.erasure_ids(link.store.db))
    return [unsealed(notice, link.channel.keys[0]) for notice in batch.head.notices if notice.id not in known]


class Receiver:
    def __init__(self, inbox: Inbox, beside: Sequence[Notice], result: Synced, stop: threading.Event | None) -> None:
        """`beside` are the notices that have come for the other store."""
        self._inbox, self._beside, self._result, self._stop = inbox, beside, result, stop
        self._link = inbox.link
        self._stores, self._store, self._db = inbox.link.stores, inbox.link.store, inbox.link.store.db
        self._busy_since = time.monotonic()

    def may_go_on(self, decide: Decide) -> bool:
        """False while a wide erasure waits for a yes."""
        wide = {notice.id: notice for notice in self._inbox.notices if notice.needs_yes}
        for notice in wide.values():
            with operations.transaction(self._stores):
                core.current(self._store)
                counts = Received(self._stores, self._store, notice, {}).plan.counts
            erasure = WideErasure(notice.id, self._link.label, counts)
            answer = decide(erasure) if counts else Answer.ERASE
            if answer is Answer.WAIT:
                self._result.waiting.append(erasure)
                return False
            if answer is Answer.KEEP:
                self._keep_despite(notice)
        return True

    def merge_all(self, *, again: bool) -> None:
        """Whole batches first, since they need nothing else and may stand in for the rest."""
        known = set(sync.batches(self._db))
        left = sorted(self._inbox.batches, key=lambda batch: (batch.head.covers is None, -len(batch.head.covers or ())))
        while left:
            waiting = []
            for batch in left:
                is_ready = known.issuperset(batch.head.after)
                if batch.id in known and not again:
                    continue
                if is_ready or batch.head.covers is not None:
                    self._merge(batch, only_new=is_ready and not again)
                    known |= {batch.id, *(batch.head.covers or ())}
                else:
                    waiting.append(batch)
            left = waiting if len(waiting) < len(left) else []

    def _keep_despite(self, notice: Notice) -> None:
        with self._db.transaction():
            notices.put(self._db, Notice(notice.id, notice.time))
            sync.mark_all(self._db, restored=True)
            core.add_again(self._store)

    def _merge(self, batch: Batch, *, only_new: bool) -> None:
        """The batch and its notices count as known only at the end, so after a kill all of this is done again."""
        head, new = batch.head, new_notices(self._link, batch)
        for notice in (notice for notice in new if not notice.restored):
            with self._step():
                core.current(self._store)
                self._erase(Received(self._stores, self._store, notice, head.left))
        restored = {key for notice in new for key in notice.restored}
        is_latest = only_new and head.knows.issuperset(sync.erasure_ids(self._db))
        records = RecordMerge(self._stores, self._link.scope, restored, is_latest=is_latest)
        for lines in _portions(batch.lines(only_new=only_new)):
            with self._step():
                with sync.unrecorded(self._stores.repo.db), sync.unrecorded(self._db):
                    arrived = records.add(lines)
                self._erase_again(batch, arrived)
        with operations.transaction(self._stores):
            records.finish()
            self._merge_core(batch, records)
            for notice in head.notices:
                if any(notice.id == each.id for each in new):
                    notices.put(self._db, notice)
            sync.mark_erasures_sent(self._db, head.knows)
            sync.add_machines(self._db, {id: each for id, each in head.machines.items() if id != self._link.machine})
            sync.add_batch(self._db, batch.id, batch.size, head.after, head.covers or ())
        self._result.received += len(records.changed) + len(new)

    def _merge_core(self, batch: Batch, records: RecordMerge) -> None:
        if batch.head.core:
            last = core.current(self._store).revision
            merged = core.merge(self._store, batch.head.core, records.id_here)
            self._erase_again(batch, Arrived((), merged.added, last))
            self._result.received += merged.changed
            self._result.conflicts += [each for each in merged.conflicts if _has_all(self._store, each)]

    def _erase_again(self, batch: Batch, arrived: Arrived) -> None:
        """In the transaction that brought it, so that no one ever sees it here."""
        if arrived.texts:
            for notice in notices.of_store(self._db, besides=batch.head.knows):
                if not notice.restored:
                    opened = unsealed(notice, self._link.channel.keys[0])
                    Received(self._stores, self._store, opened, {}, arrived).carry_out(self._beside)

    def _erase(self, received: Received) -> None:
        self._result.erased += sum(received.plan.counts.values())
        received.carry_out(self._beside)

    @contextmanager
    def _step(self) -> Iterator[None]:
        if self._stop and self._stop.is_set():
            raise StoppedError
        if time.monotonic() - self._busy_since > TURN_SECONDS:
            time.sleep(PAUSE_SECONDS)
            self._busy_since = time.monotonic()
        with operations.transaction(self._stores):
            yield


def _read(channel: Channel, known: Iterable[str]) -> list[Batch]:
    skipped, batches = set(known), []
    for file in list(channel.files):
        if file.id not in skipped and (batch := channel.read(file)):
            skipped.add(file.id)
            batches.append(batch)
    return batches


def _portions(lines: Iterable[str]) -> Iterator[list[str]]:
    portion, size = list[str](), 0
    for line in lines:
        portion.append(line)
        size += len(line)
        if len(portion) >= LINES_AT_ONCE or size >= CHARACTERS_AT_ONCE:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


def _has_all(store: Store, versions: Iterable[str]) -> bool:
    """One of them may have been erased as it came."""
    head = core_revisions.head(store.db)
    words = " ".join(markdown.items(head.revision.text)) + head.revision.text if head else ""
    return all(version in words for version in versions)
