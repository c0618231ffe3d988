"""Which store a git checkout uses: when its clones share one, and when they stop sharing."""

from contextlib import suppress
from pathlib import Path

from memory.home import checkout
from memory.home.aliases import alias_file, digest, new_store_name, read_alias
from memory.home.checkout import Marker
from memory.system.disk import locked, write_atomically
from memory.system.git import find_repository, line_of, origin_of, root_commit
from memory.types import Warn

PARTED = (
    "This checkout now has a memory of its own. It shared one with another checkout, but their origins now differ: "
    "this one's is {origin}. `mem recall --all-repos` finds the old memory. To go on sharing it, make {store} the "
    "first line of {marker}."
)
STILL_SHARED = (
    "This checkout shares its memory with another checkout, although their origins differ: this one's is {origin}. "
    "If they are different projects, make {store} the first line of {marker}. This checkout then starts a memory of "
    "its own, and `mem recall --all-repos` finds the old one."
)


def store_of(home: Path, root: Path, common: Path, warn: Warn) -> str:
    """The name of the checkout's store. `common` is git's common directory, where the answer is noted."""
    config = common / "config"
    config_time = str(config.stat().st_mtime_ns) if config.exists() else "0"
    marker = Marker.read(common)
    if marker and marker.config_time == config_time and _is_settled(home, root, marker):
        return marker.store

    origin = origin_of(root)
    first_commit = root_commit(root) if origin else None
    by_path = alias_file(home, f"path {common.parent if common.name == '.git' else common}")
    by_clone = _clone_alias(home, origin, first_commit) if origin and first_commit else None
    with locked(home / "repos"):
        marker = Marker.read(common)
        own, cloned = marker.store if marker else read_alias(by_path), by_clone and read_alias(by_clone)
        name = own or cloned or new_store_name()
        previous = marker.origin if marker else None
        came_later = (marker.is_guest or _is_copy(root, marker)) if marker else not own
        is_guest = came_later and (home / "repos" / name).is_dir()
        # Made from the origin, so that when the user takes it up, that origin's fresh clones can follow.
        offered = digest(f"store of {origin} {first_commit}")[:16]
        takes_clones = name == offered
        if is_guest and _has_parted(home, name, previous, origin):
            warn(PARTED.format(origin=origin, marker=common / checkout.MARKER, store=name))
            name = cloned if cloned and cloned != name else new_store_name()
            previous, is_guest, takes_clones = None, False, True
        elif marker and _starts_sharing_across_origins(home, name, previous, origin, is_guest):
            warn(STILL_SHARED.format(origin=origin, marker=common / checkout.MARKER, store=offered))
        with suppress(OSError):  # On a read-only disk, a known repository can still be read.
            if origin and origin != previous:
                if previous is not None and not is_guest:
                    _move_store(home, name, previous, origin, first_commit)
                if previous is not None or not _origin_file(home, name).exists():
                    write_atomically(_origin_file(home, name), digest(origin).encode())
            if by_clone and (takes_clones or not by_clone.exists()):
                write_atomically(by_clone, name.encode())
        try:
            if marker is None:
                checkout.note_root(root)
            Marker(name, config_time if first_commit or not origin else "", origin or previous, is_guest).write(common)
        except OSError:
            if not (own or cloned):
                write_atomically(by_path, name.encode())
        else:
            # From now on the memory goes where the repository goes, and the next one at this path starts afresh.
            with suppress(OSError):
                by_path.unlink()
    return name


def _is_settled(home: Path, root: Path, marker: Marker) -> bool:
    if marker.origin is None or not (home / "repos" / marker.store).is_dir():
        return False
    if marker.is_guest:
        return not _parting_file(home, marker.store, digest(marker.origin)).exists()
    return not _is_copy(root, marker)


def _is_copy(root: Path, marker: Marker) -> bool:
    """Whether the checkout that first had the store is still where this one's note of its root says."""
    last = checkout.last_root(root)
    found = find_repository(last) if last and last != root and checkout.last_root(last) == last else None
    original = Marker.read(found[1]) if found else None
    return original is not None and original.store == marker.store and not original.is_guest


def _has_parted(home: Path, name: str, previous: str | None, origin: str) -> bool:
    """Whether a guest and another checkout have left the origin that they shared for different ones.

    One checkout with a new origin may be a repository that has moved, so it keeps its memory. Two with different new
    origins are two projects.
    """
    has_moved = origin and previous not in (None, origin)
    is_second = has_moved and _other_origin(home, name, previous, origin)
    return bool(is_second) or _parting_file(home, name, digest(origin)).exists()


def _starts_sharing_across_origins(home: Path, name: str, previous: str | None, origin: str, is_guest: bool) -> bool:
    """Whether this checkout's new origin differs from that of another with which it goes on sharing its store."""
    if not origin or origin == previous:
        return False
    if is_guest:
        return _other_origin(home, name, origin) is not None
    return _other_origin(home, name, previous, origin) is not None


def _move_store(home: Path, name: str, previous: str, origin: str, first_commit: str | None) -> None:
    """The store follows the checkout that first had it. Guests that went elsewhere part when they are next opened."""
    if elsewhere := _other_origin(home, name, previous, origin):
        write_atomically(_parting_file(home, name, elsewhere), b"")
    _parting_file(home, name, digest(origin)).unlink(missing_ok=True)
    # The next clone of the old origin may be the start of another project.
    if previous and first_commit and read_alias(old := _clone_alias(home, previous, first_commit)) == name:
        old.unlink()


def _other_origin(home: Path, name: str, *origins: str | None) -> str | None:
    """The digest of the origin that the store was last taken to, unless it is one of these."""
    file = _origin_file(home, name)
    last = line_of(file) if file.exists() else None
    return None if last in [digest(origin) for origin in origins if origin] else last


def _parting_file(home: Path, name: str, origin_digest: str) -> Path:
    return alias_file(home, f"parted from {name} {origin_digest}")


def _origin_file(home: Path, name: str) -> Path:
    return alias_file(home, f"origin of {name}")


def _clone_alias(home: Path, origin: str, first_commit: str) -> Path:
    return alias_file(home, f"clone {origin} {first_commit}")
