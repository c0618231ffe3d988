"""Opening and closing a memory."""

from __future__ import annotations

import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

from memory.core.file import DEFAULT_LIMIT
from memory.errors import InputError, NotTheUserError
from memory.home import encryption
from memory.home.location import default_home, locate
from memory.home.moves import follow_move
from memory.home.stores import UNFINISHED, Stores
from memory.index import DEFAULT_EMBEDDER, Embedder
from memory.team import sharing
from memory.team.client import Team, TeamClient
from memory.types import (
    Progress,
    Warn,
)

Folder = str | os.PathLike[str]


def _log_warning(message: str) -> None:
    import logging  # No command uses it, and each would wait for it.

    logging.getLogger(__package__).warning(message)


class OpenMemory:
    def __init__(self, stores: Stores, team: TeamClient, *, is_user: bool, progress: Progress | None) -> None:
        self.stores = stores
        self._team = team
        self.is_user = is_user
        self.place = stores.place
        self._progress = progress

    @classmethod
    def open(
        cls,
        folder: Folder = ".",
        *,
        home: Folder | None = None,
        embedder: str = DEFAULT_EMBEDDER,
        core_limit: int = DEFAULT_LIMIT,
        key: str | None = None,
        team: Team | None = None,
        is_user: bool = True,
        warn: Warn = _log_warning,
        progress: Progress | None = None,
    ) -> Self:
        """Open the memory of the repository that `folder` is in.

        A caller that is not the user (`is_user=False`) can read and can save facts, which are marked as inferred. Its
        other writes wait for review, and it cannot approve, retire, forget, import or share.
        """
        if not Path(folder).is_dir():
            raise InputError(f"{folder} is not a folder. Give one in the repository whose memory you want.")
        place = locate(Path(folder), Path(home).expanduser() if home else default_home(), warn)
        model = Embedder(embedder, warn, progress)
        with ExitStack() as resources:
            key = resources.enter_context(encryption.unlocked(place.home, key or os.environ.get("MEM_KEY")))
            stores = Stores(place, model, core_limit, warn, key)
            stores.hold(resources)
        try:
            if any(store.db.notes(UNFINISHED) for store in stores):
                from memory.forget.erase import finish_interrupted

                finish_interrupted(stores)
            follow_move(stores)
        except BaseException:
            stores.close()
            raise
        return cls(stores, TeamClient(team, place, model, warn), is_user=is_user, progress=progress)

    def reopen(self, *, is_user: bool = True) -> Self:
        """The same memory, for use by the calling thread. Any thread may call this."""
        return type(self)(self.stores.reopen(), self._team, is_user=self.is_user and is_user, progress=self._progress)

    def close(self) -> None:
        with closing(self.stores):
            sharing.settle(self.stores, self._team)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def require_user(self, action: str) -> None:
        if not self.is_user:
            raise NotTheUserError(action)
