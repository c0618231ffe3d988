"""Protecting paths that nothing can be mounted on: those that don't exist, and symlinks.

While a command runs, an empty placeholder stands at each missing path. git lists no empty folder, so none is committed.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from agent.workspace.sandbox.policy import Policy, Protected
from memory.system.disk import locked

PLACEHOLDER_TIME = 499_162_500
"""The modification time that marks one, also for a later mem if this one is killed. Any real use changes it."""


@contextmanager
def mount_points(policy: Policy, protected: Sequence[Protected]) -> Iterator[list[Path]]:
    """The paths to make read-only. Each exists until the block ends."""
    # Removing a placeholder would lift its mount in every sandbox, so only the last command to end does it.
    lock = policy.git_dir or policy.root
    points: list[Path] = []
    try:
        with locked(lock, shared=True):
            links = {it.path: it.path.readlink() for it in protected if it.path.is_symlink()}
            _fill(points, [it for it in protected if it.path not in links])
            try:
                yield points
            finally:
                _put_back(links)
    finally:
        with suppress(BlockingIOError, FileNotFoundError), locked(lock, wait=False):
            for path in points:
                _remove_if_placeholder(path)


def _fill(points: list[Path], protected: Sequence[Protected]) -> None:
    for it in protected:
        if any(map(it.path.is_relative_to, points)):
            continue
        path = next(part for part in (it.path, *it.path.parents) if _is_real_folder(part.parent))
        with suppress(OSError):
            if it.blank is None or path != it.path:
                path.mkdir()
            else:
                with path.open("xb") as file:
                    file.write(it.blank)
            os.utime(path, (PLACEHOLDER_TIME, PLACEHOLDER_TIME))
        # A command could make a read-only folder writable again.
        points.append(path if path.exists() else path.parent)


def _is_real_folder(path: Path) -> bool:
    return path.is_dir() and not is_placeholder(path)


def is_placeholder(path: Path) -> bool:
    return path.lstat().st_mtime == PLACEHOLDER_TIME


def _remove_if_placeholder(path: Path) -> None:
    with suppress(OSError):
        if is_placeholder(path):
            path.rmdir() if path.is_dir() else path.unlink()


def _put_back(links: dict[Path, Path]) -> None:
    """What took a symlink's place is kept, under a name that no program looks for."""
    for link, target in links.items():
        if link.is_symlink() and link.readlink() == target:
            continue
        with suppress(FileNotFoundError):
            link.rename(link.with_name(f"{link.name}.refused-{os.urandom(3).hex()}"))
        with suppress(FileNotFoundError):
            link.symlink_to(target)
