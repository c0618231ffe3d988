"""Importing, exporting, syncing, indexing and checking."""

from __future__ import annotations

import threading
from collections.abc import Generator, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from memory.api.base import Folder, OpenMemory
from memory.arguments import several
from memory.team import sharing
from memory.types import (
    Check,
    Imported,
)

if TYPE_CHECKING:
    from memory.sync import Synced, SyncSettings
    from memory.sync.run import Options


class Upkeep(OpenMemory):
    def import_paths(
        self, paths: Sequence[Folder], *, trust: bool = False, include_forgotten: bool = False
    ) -> Imported:
        """Take in histories, documents and exports. Keywords find them at once; meaning needs `archive` first.

        An export that git tracks may be a stranger's, and is refused without `trust`.
        """
        from memory.importers.run import import_paths

        self.require_user("import files")
        files = [Path(path) for path in several(paths)]
        return import_paths(self.stores, files, self._progress, trust=trust, include_forgotten=include_forgotten)

    def export(self, *, with_global: bool = True) -> Generator[str, None, None]:
        """Everything but undo data, as lines of JSON that `import_paths` reads back."""
        from memory.export.writing import lines

        yield from lines(self.stores, with_global=with_global)

    def sync(self, settings: SyncSettings, options: Options | None = None) -> Synced:
        """Exchange this repository's memory and global memory with the user's other machines."""
        from memory.sync.run import Options, sync

        self.require_user("sync")
        return sync(self.stores, settings, options or Options())

    @property
    def has_synced(self) -> bool:
        from memory.store.sync import is_joined

        return any(is_joined(store.db) for store in self.stores)

    @property
    def has_unsent_erasures(self) -> bool:
        from memory.store.sync import has_unsent_erasures, is_stopped

        return any(has_unsent_erasures(store.db) and not is_stopped(store.db) for store in self.stores)

    def import_commits(
        self, limit: int | None = None, stop: threading.Event | None = None, *, include_forgotten: bool = False
    ) -> Imported:
        from memory.importers.commits import import_commits

        db, root = self.stores.repo.db, self.place.root
        return import_commits(db, root, limit, self._progress, stop, include_forgotten=include_forgotten)

    def warm(self, *, is_short_run: bool = False) -> None:
        """Start loading what a search will need, and return at once."""
        self.stores.repo.index.warm(is_short_run=is_short_run)
        self._team.warm(self.stores.repo.db)

    def embed(self, seconds: float | None = None, stop: threading.Event | None = None) -> None:
        """Give what is new its vectors, newest first, for `seconds` at most."""
        # An open REPL comes here after every turn and sleep, either of which may have ended a shared fact.
        sharing.settle(self.stores, self._team)
        for store in self.stores:
            store.index.embed(self._progress, seconds, stop)

    def archive(self, seconds: float | None = None) -> None:
        """Embed, and put the vectors in Chroma."""
        self.embed(seconds)
        for store in self.stores:
            store.index.archive(self._progress)

    def archive_if_due(self, seconds: float) -> None:
        """The same at the end of a run, which leaves a few vectors to a later one if the archive is large."""
        self.embed(seconds)
        for store in self.stores:
            store.index.archive_if_due(self._progress)

    def check(self) -> Iterator[Check]:
        from memory.home.doctor import check

        yield from check(self.stores)
        yield from sharing.check(self.stores, self._team)

    def repair(self) -> None:
        """Rebuild what is derived."""
        from memory.home.doctor import repair

        repair(self.stores, self._progress)
