"""The stores that one folder works with: its repository's, and the global one."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from memory.core.file import Core
from memory.errors import InputError
from memory.home.location import Place
from memory.index import Embedder, Index
from memory.store import entries
from memory.store.database import Database
from memory.types import Entry, Scope, Warn

UNFINISHED = "unfinished "
"""Starts the key of each note about work that the next start must finish if this process does not."""


@dataclass(frozen=True)
class Store:
    folder: Path
    db: Database
    index: Index
    core: Core


class Stores:
    def __init__(self, place: Place, embedder: Embedder, core_limit: int, warn: Warn, key: str | None) -> None:
        self.place = place
        self.embedder = embedder
        self.warn = warn
        self._core_limit = core_limit
        self._key = key
        self._open: dict[Path, Store] = {}
        self._guests: list[Store] = []
        self._closing = ExitStack()

    def __getitem__(self, scope: Scope) -> Store:
        return self._at(self.place.store if scope is Scope.REPO else self.place.global_store)

    def __iter__(self) -> Iterator[Store]:
        return (self[scope] for scope in Scope)

    @property
    def repo(self) -> Store:
        return self[Scope.REPO]

    @property
    def opened(self) -> list[Store]:
        return list(self._open.values())

    @contextmanager
    def guest(self) -> Iterator[Store]:
        """An empty store that is on no disk. It is within reach until this ends, and is then gone."""
        with closing(Database(None)) as db:
            index, core = Index(db, self.embedder, lambda _: None), Core(db, self._core_limit, self.warn)
            self._guests.append(Store(Path(os.devnull), db, index, core))
            try:
                yield self._guests[-1]
            finally:
                self._guests.pop()

    def within_reach(self, all_repos: bool) -> list[Store]:
        others = self.place.other_stores() if all_repos else []
        return [*self, *(self._at(folder) for folder in others if any(folder.glob("*.db"))), *self._guests]

    def find(self, id: str, *, all_repos: bool = False) -> tuple[Store, Entry] | None:
        for store in self.within_reach(all_repos):
            if entry := entries.find(store.db, id):
                return store, entry
        return None

    def get(self, id: str, *, all_repos: bool = False) -> tuple[Store, Entry]:
        if found := self.find(id, all_repos=all_repos):
            return found
        raise InputError(f"No memory has the id {id}. A search, such as `mem recall`, gives ids.")

    def scope_of(self, store: Store) -> Scope:
        return Scope.GLOBAL if store.folder == self.place.global_store else Scope.REPO

    def reopen(self, place: Place | None = None) -> "Stores":
        return Stores(place or self.place, self.embedder, self._core_limit, self.warn, self._key)

    def hold(self, resources: ExitStack) -> None:
        """Have these let go after the stores are closed."""
        self._closing.enter_context(resources.pop_all())

    def close(self) -> None:
        self._open.clear()
        self._closing.close()

    def _at(self, folder: Path) -> Store:
        if folder not in self._open:
            db = Database(folder, self._key)
            self._closing.callback(db.close)
            index, core = Index(db, self.embedder, self.warn), Core(db, self._core_limit, self.warn)
            self._open[folder] = Store(folder, db, index, core)
        return self._open[folder]
