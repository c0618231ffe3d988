"""Which channel a store has, and what this machine and this repository are known by there."""

import socket
from dataclasses import dataclass, replace
from pathlib import Path

from memory.home.checkout import Marker
from memory.home.location import Place, find_repository
from memory.home.moves import ROOT
from memory.home.stores import Store, Stores
from memory.store import worktrees
from memory.sync.channel import Channel
from memory.system.filestate import digest
from memory.system.git import ask_git, bare_url, root_commit
from memory.types import Scope

ROOT_COMMIT = "sync root commit"
ORIGIN = "sync origin"


@dataclass(frozen=True)
class Link:
    stores: Stores
    scope: Scope
    channel: Channel
    root_commit: str | None = None
    origin: str | None = None
    """Both only for a repository that is known by its root commit."""

    @property
    def store(self) -> Store:
        return self.stores[self.scope]

    @property
    def label(self) -> str:
        return label_of(self.stores.place, self.scope)

    @property
    def machine(self) -> str:
        """Not the host's name, which a network may change, nor anything in the home, which may be copied."""
        home = self.stores.place.home
        return digest(f"{home.stat().st_ino} {home} {_machine_id()}".encode(errors="replace"))[:16]

    @property
    def machine_name(self) -> str:
        return socket.gethostname()


def label_of(place: Place, scope: Scope) -> str:
    return "global memory" if scope is Scope.GLOBAL else f"the memory of {place.root}"


def root_commit_of(stores: Stores) -> str | None:
    """It is kept from the first sync on, since another branch may have another root."""
    place = stores.place
    if kept := stores.repo.db.get(ROOT_COMMIT):
        return kept
    is_whole = place.is_git and ask_git(place.root, "rev-parse", "--is-shallow-repository") == "false"
    return root_commit(place.root) if is_whole else None


def origin_of(stores: Stores) -> str | None:
    """The hosted one. A clone of a folder has none of its own, and takes on the first that it meets."""
    place = stores.place
    url = ask_git(place.root, "config", "--get", "remote.origin.url") if place.is_git else None
    is_hosted = url and ":" in url.partition("/")[0] and not url.startswith("file:")
    return digest(bare_url(url).encode(errors="replace"))[:16] if url and is_hosted else stores.repo.db.get(ORIGIN)


def place_of(here: Place, store: Store) -> Place:
    """Another repository's, with the checkout that has this store if one can still be found."""
    roots = [*map(Path, filter(None, [store.db.get(ROOT)])), *worktrees.known(store.db)]
    for root, common in filter(None, (find_repository(root) for root in roots if root.is_dir())):
        if (marker := Marker.read(common)) and marker.store == store.folder.name:
            return Place(here.home, root, True, store.folder)
    return replace(here, root=roots[0] if roots else store.folder, is_git=False, store=store.folder)


def _machine_id() -> str:
    """Homes on two freshly installed machines may well have the same inode."""
    file = Path("/etc/machine-id")
    return file.read_text("ascii", "replace") if file.is_file() else ""
