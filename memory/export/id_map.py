"""How an export's records stand to the stores': which are the same, and which were forgotten here."""

from collections.abc import Iterable

from memory.forget.sources import has_no_other
from memory.home.stores import Stores
from memory.store import entries, erasure
from memory.store.export_records import EntryRecord, LogRecord, Quote
from memory.types import Source

MERGED = "merge"
"""The log's note that a fact of another store is this one's twin. By it, forgetting ours keeps theirs out too."""


class IdMap:
    """It starts from the stores as they were before the export, and grows with each record that is read."""

    joins_twins = True
    """Whether a fact that says the same as one of this store's is taken to be that one."""

    def __init__(self, stores: Stores, log: Iterable[LogRecord], *, include_forgotten: bool) -> None:
        self._db = stores.repo.db
        self.include_forgotten = include_forgotten
        self.local_ids: dict[str, str] = {}
        """By the export's id, this store's."""
        self.shared_ids: set[str] = set()
        """This store's entries that the export has too."""
        self.changed: set[str] = set()
        """The ids of what is new or has changed."""
        self.twins = {record.detail: record.id for record in log if record.action == MERGED and record.id}
        """Like `local_ids`, for the facts that earlier imports merged."""
        heeded = [] if include_forgotten else list(stores)
        self.tombstones = {key for store in heeded for key in erasure.tombstones(store.db)}
        self.has_forgotten = bool(self.tombstones) or any(erasure.count(store.db) for store in heeded)
        self.skipped_as_forgotten = 0
        """How many of the export's records were left out, whole or in part, because they were forgotten here."""
        self.cut_sessions: set[str] = set()
        """The export's sessions from which this store has forgotten something."""

    def id_here(self, id: str) -> str:
        return self.local_ids.get(id, id)

    def is_forgotten(self, record: EntryRecord) -> bool:
        """Whether this store has forgotten it, or what it was made from."""
        if self.tombstones.intersection((record.id, record.import_key, record.session, self.twins.get(record.id))):
            return True
        if record.entry.sums_up:
            return record.session in self.cut_sessions or any(map(self.is_source_forgotten, record.sources))
        return self.has_only_forgotten_sources(record.sources)

    def has_only_forgotten_sources(self, sources: Iterable[Quote | Source]) -> bool:
        return has_no_other([Source(source.id, source.quote) for source in sources], self.is_source_forgotten)

    def sources_here(self, sources: Iterable[Quote | Source]) -> list[Source]:
        """Those that were not forgotten, under this store's ids."""
        return [
            Source(self.id_here(source.id), source.quote) for source in sources if not self.is_source_forgotten(source)
        ]

    def is_source_forgotten(self, source: Quote | Source) -> bool:
        if source.id in self.tombstones:
            return True
        if not (self.has_forgotten and source.quote):
            return False
        message = entries.find(self._db, self.id_here(source.id))
        return message is not None and message.id not in self.changed and source.quote not in message.readable
