"""Which channel a store has, and what this machine and this repository are known by there."""

import re
import socket
from dataclasses import dataclass, replace
from pathlib import Path

from memory.home.checkout import Marker
from memory.home.location import Place
from memory.home.moves import ROOT
from memory.home.stores import Store, Stores
from memory.store import worktrees
from memory.sync.channel import Channel
from memory.system.filestate import digest
from memory.system.git import find_repository, origin_url, true_root_commit
from memory.types import Scope

ROOT_COMMIT = "sync root commit"
PROJECT = "sync project"
HOSTED_URL = re.compile(r"(?!file:)(?:[\w+]+://[^/]+/|[^/]+:)/*(?P<path>.+?)(?:\.git)?/*")
"""A URL with a scheme, or SSH's `host:path`. A local folder is neither."""


@dataclass(frozen=True)
class Link:
    stores: Stores
    scope: Scope
    channel: Channel
    root_commit: str | None = None
    project: str | None = None
    """This and `root_commit` are set only for a repository that is known by its root commit."""

    @property
    def store(self) -> Store:
        return self.stores[self.scope]

    @property
    def label(self) -> str:
        return label_of(self.stores.place, self.scope)

    @property
    def machine(self) -> str:
        """This machine's id. It uses neither the host name, which can change, nor a file in the home."""
        home = self.stores.place.home
        return digest(f"{home.stat().st_ino} {home} {_machine_id()}".encode(errors="replace"))[:16]

    @property
    def machine_name(self) -> str:
        return socket.gethostname()


def label_of(place: Place, scope: Scope) -> str:
    return "global memory" if scope is Scope.GLOBAL else f"the memory of {place.root}"


def root_commit_of(stores: Stores) -> str | None:
    """The root commit as it was at the first sync, since another branch may have another root."""
    place = stores.place
    if kept := stores.repo.db.get(ROOT_COMMIT):
        return kept
    return true_root_commit(place.root) if place.is_git else None


def project_of(stores: Stores) -> str | None:
    """A digest of the origin's path on its host. A clone of a folder has none, and takes on the first that it meets.

    The host is left out, since one repository may be reached by several names, ports and SSH aliases.
    """
    place = stores.place
    url = HOSTED_URL.fullmatch(origin_url(place.root)) if place.is_git else None
    return digest(url["path"].lower().encode(errors="replace"))[:16] if url else stores.repo.db.get(PROJECT)


def place_of(here: Place, store: Store) -> Place:
    """The `Place` of another repository's store, with a checkout that uses the store if one can still be found."""
    roots = [*map(Path, filter(None, [store.db.get(ROOT)])), *worktrees.known(store.db)]
    for root, common in filter(None, (find_repository(root) for root in roots if root.is_dir())):
        if (marker := Marker.read(common)) and marker.store == store.folder.name:
            return Place(here.home, root, True, store.folder)
    return replace(here, root=roots[0] if roots else store.folder, is_git=False, store=store.folder)


def _machine_id() -> str:
    """Homes on two freshly installed machines may well have the same inode."""
    file = Path("/etc/machine-id")
    return file.read_text("ascii", "replace") if file.is_file() else ""
