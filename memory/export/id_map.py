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
        self.here: dict[str, str] = {}
        """By the export's id, this store's."""
        self.met: set[str] = set()
        """This store's entries that the export has too."""
        self.changed: set[str] = set()
        """The ids of what is new or has changed."""
        self.twins = {record.detail: record.id for record in log if record.action == MERGED and record.id}
        """Like `here`, for the facts that earlier imports merged."""
        heeded = [] if include_forgotten else list(stores)
        self.buried = {key for store in heeded for key in erasure.tombstones(store.db)}
        self.has_forgotten = bool(self.buried) or any(erasure.count(store.db) for store in heeded)
        self.kept_out = 0
        """How many of the export's records were left out, whole or in part, for that."""
        self.cut_sessions: set[str] = set()
        """The export's sessions from which this store has forgotten something."""

    def id_here(self, id: str) -> str:
        return self.here.get(id, id)

    def is_forgotten(self, record: EntryRecord) -> bool:
        """Whether this store has forgotten it, or what it was made from."""
        if self.buried.intersection((record.id, record.import_key, record.session, self.twins.get(record.id))):
            return True
        if record.entry.sums_up:
            return record.session in self.cut_sessions or any(map(self.is_lost, record.sources))
        return self.came_from_the_lost(record.sources)

    def came_from_the_lost(self, sources: Iterable[Quote | Source]) -> bool:
        return has_no_other([Source(source.id, source.quote) for source in sources], self.is_lost)

    def sources_here(self, sources: Iterable[Quote | Source]) -> list[Source]:
        """Those that were not forgotten, under this store's ids."""
        return [Source(self.id_here(source.id), source.quote) for source in sources if not self.is_lost(source)]

    def is_lost(self, source: Quote | Source) -> bool:
        if source.id in self.buried:
            return True
        if not (self.has_forgotten and source.quote):
            return False
        message = entries.find(self._db, self.id_here(source.id))
        return message is not None and message.id not in self.changed and source.quote not in message.readable
