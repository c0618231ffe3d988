"""Where memory lives, and which of it belongs to a folder."""

import os
from dataclasses import dataclass
from pathlib import Path

from memory.errors import StoreError
from memory.home import clones
from memory.home.aliases import aliased_store
from memory.system.git import find_repository
from memory.types import Warn

PRIVATE = 0o700


@dataclass(frozen=True)
class Place:
    home: Path
    root: Path
    """The work tree's top folder; outside git, the folder itself."""
    is_git: bool
    store: Path

    @property
    def global_store(self) -> Path:
        return self.home / "global"

    def other_stores(self) -> list[Path]:
        return [path for path in sorted(self.store.parent.glob("*/")) if path != self.store]


def default_home() -> Path:
    if named := os.environ.get("MEM_HOME"):
        return Path(named).expanduser().absolute()
    import platformdirs

    return platformdirs.user_data_path("mem")


def locate(folder: Path, home: Path, warn: Warn = lambda _: None) -> Place:
    """Find the folder's memory, or make room for it."""
    folder, home = folder.resolve(), home.resolve()
    root, common = find_repository(folder) or (folder, None)
    try:
        _make_home(home)
        name = clones.store_of(home, root, common, warn) if common else aliased_store(home, f"path {root}")
        place = Place(home, root, common is not None, home / "repos" / name)
        for store in (place.store, place.global_store):
            store.mkdir(PRIVATE, exist_ok=True)
    except OSError as error:
        raise StoreError(
            f"Memory can't be kept in {home}: {error.strerror}. Fix that, or point MEM_HOME at another folder."
        ) from error
    return place


def store_folders(home: Path) -> list[Path]:
    return [home / "global", *sorted(home.glob("repos/*/"))]


def _make_home(home: Path) -> None:
    if (home / "repos").is_dir():
        return
    home.mkdir(PRIVATE, parents=True, exist_ok=True)
    if not any(home.iterdir()):
        home.chmod(PRIVATE)
    for part in ("aliases", "repos"):
        (home / part).mkdir(PRIVATE, exist_ok=True)
