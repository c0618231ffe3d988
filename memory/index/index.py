"""One store's index: filling it in, and keeping it sound."""

import threading
import time
from contextlib import suppress

from memory.errors import StoreError
from memory.index.chroma import segments
from memory.index.chroma.worker import WORKER, ChromaError
from memory.index.embedder import Embedder
from memory.index.passages import add, misindexed, remove, texts_of
from memory.store import passages, vectors
from memory.store.database import Database
from memory.types import Progress, Warn

EMBEDDED_AT_ONCE = 64
SCANNED_BEFORE_CHROMA = 300_000
"""Scanning about this many vectors takes as long as starting Chroma."""
WAITING_SHARE = 0.01
"""New vectors can wait outside Chroma, and be scanned, while they are fewer than this share of those in it."""
PASSAGES_OF_A_SHORT_RUN = 4


class Index:
    """Belongs to the thread of its `db`. Any number of them, in any number of processes, may share a store."""

    def __init__(self, db: Database, embedder: Embedder, warn: Warn) -> None:
        self.db = db
        self.embedder = embedder
        self.warn = warn
        self._said_behind = False
        self._scanned = 0

    @property
    def comparable(self) -> bool:
        """Whether the store's vectors are this embedder's."""
        return self.db.get(vectors.EMBEDDER) == self.embedder.name

    def count_due(self) -> int:
        """How many passages `embed` has to do."""
        if self.db.read_only or self.embedder.unavailable:
            return 0
        return vectors.count_missing(self.db) if self.comparable else vectors.count(self.db)

    def warm(self, *, is_short_run: bool = False) -> None:
        """Start the embedder and Chroma, and return at once. A short run needs Chroma only if it is to archive."""
        needs_chroma = not (is_short_run and self._can_wait(PASSAGES_OF_A_SHORT_RUN))
        if needs_chroma and not self.embedder.unavailable and segments.in_use(self.db):
            WORKER.start()
        self.embedder.warm()

    def expect_search(self) -> None:
        """Start Chroma once the searches so far have cost as much without it. A single search never waits for it."""
        if self._scanned >= SCANNED_BEFORE_CHROMA:
            self.warm()
        self._scanned += sum(segment.size for segment in vectors.segments(self.db))

    def expect_removal(self) -> None:
        """Start loading what rebuilding a segment will need, and return at once."""
        if segments.in_use(self.db) and vectors.segments(self.db):
            WORKER.start()

    def embed(
        self, progress: Progress | None = None, seconds: float | None = None, stop: threading.Event | None = None
    ) -> None:
        """Fill in missing vectors, newest first, until none is left, `seconds` have passed or `stop` is set."""
        db, name = self.db, self.embedder.name
        if not self.count_due() or not (encoder := self.embedder.load()):
            return
        vectors.adopt(db, name)
        started, total = time.monotonic(), vectors.count_missing(db)
        seen: set[str] = set()
        while texts := texts_of(db, vectors.newest_missing(db, EMBEDDED_AT_ONCE), seen):
            if stop and stop.is_set():
                return
            new = {passage: text for passage, text in texts.items() if text is not None}
            embeddings = dict(zip(new, encoder.embed(list(new.values())), strict=True))
            if not vectors.fill(db, name, embeddings, repeats=texts.keys() - new.keys()):
                return
            if progress:
                progress("Embedding", max(total - vectors.count_missing(db), 0), total)
            if seconds is not None and time.monotonic() - started > seconds:
                return

    def catch_up(self, seconds: float) -> None:
        """Embed for a moment before a search, which goes ahead even if the store can't be written."""
        with suppress(StoreError):
            self.embed(seconds=seconds)
        if not self._said_behind and (missing := vectors.count_missing(self.db)):
            self._said_behind = True
            self.warn(f"{missing} passages have no vector yet, and are found by keyword only. Each search adds more.")

    def archive(self, progress: Progress | None = None) -> None:
        """Put every vector in Chroma. If that fails, they are scanned from SQLite until a later try succeeds."""
        if not segments.in_use(self.db) or not vectors.count_unarchived(self.db):
            return
        try:
            with segments.lock(self.db):
                segments.extend(self.db, progress)
        except (ChromaError, OSError) as error:
            self.warn(f"The vector index could not be written ({error}). Nothing is lost; `mem doctor` checks it.")

    def archive_if_due(self, progress: Progress | None = None) -> None:
        """The same, unless a large segment would be rewritten for just a few."""
        if not self._can_wait():
            self.archive(progress)

    def _can_wait(self, more: int = 0) -> bool:
        archived = sum(segment.size for segment in vectors.segments(self.db))
        return vectors.count_unarchived(self.db) + more < WAITING_SHARE * archived

    def scrub(self) -> None:
        """Clear the index's files of whatever was removed. SQLite's log is left to the caller."""
        note = self.db.get(passages.UNSCRUBBED)
        if note is None:
            return
        if segments.in_use(self.db) and vectors.count_unarchived(self.db):
            WORKER.start()
        passages.merge_keywords(self.db)
        self._sweep()
        passages.mark_scrubbed(self.db, note)
        self.archive()

    def mend_keywords(self) -> bool:
        """Make the keyword index anew if it is damaged; return whether it was."""
        if self.db.read_only or passages.keywords_are_sound(self.db):
            return False
        self.warn("The keyword index was damaged, and is being made anew.")
        passages.rebuild_keywords(self.db)
        return True

    def faults(self) -> list[str]:
        """What `rebuild` would fix. Work that is merely waiting is no fault."""
        found = []
        if wrong := misindexed(self.db):
            found.append(f"The index is wrong about {len(wrong)} of the entries.")
        if not self.db.read_only and not passages.keywords_are_sound(self.db):
            found.append("The keyword index is damaged.")
        if segments.in_use(self.db):
            found += segments.faults(self.db)
        return found

    def rebuild(self) -> None:
        """Make the keyword index and Chroma anew. Only what has no vector is embedded."""
        with self.db.transaction():
            passages.rebuild_keywords(self.db)
            for seq, entry in misindexed(self.db).items():
                remove(self.db, [seq])
                if entry:
                    add(self.db, seq, entry)
            for segment in vectors.segments(self.db):
                vectors.drop(self.db, segment)
        self._sweep()
        self.embed()
        self.scrub()
        self.archive()

    def _sweep(self) -> None:
        if self.db.folder is None:
            return
        try:
            with segments.lock(self.db):
                segments.sweep(self.db)
        except OSError as error:
            raise StoreError(f"An old part of the vector index can't be deleted: {error}. Make it writable.") from error
