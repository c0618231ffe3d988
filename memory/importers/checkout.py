"""What an import needs to know of the repository: which files are in it, which are tracked, and its other names."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from memory.system.git import ask_git, origin_of


@dataclass
class Repository:
    """The ways in which other tools name it. Git is asked for each at its first use."""

    root: Path

    @cached_property
    def worktrees(self) -> list[Path]:
        return worktrees(self.root)

    @cached_property
    def url(self) -> str:
        return origin_of(self.root)

    @cached_property
    def first_commits(self) -> list[str]:
        return (ask_git(self.root, "rev-list", "--max-parents=0", "HEAD") or "").split()

    def holds(self, cwd: object) -> bool:
        """Whether a session that ran there was this repository's, rather than another's inside or beside it."""
        with suppress(OSError, ValueError):
            if isinstance(cwd, str) and Path(cwd).is_absolute():
                start = Path(os.path.realpath(cwd))
                for folder in (start, *start.parents):
                    if folder in self.worktrees or (folder / ".git").exists():
                        return folder in self.worktrees
        return False


def relative_files(root: Path, names: Iterable[str], cwd: str | None) -> tuple[str, ...]:
    """Those of a tool call's paths that name files of the repository, relative to its root."""
    found = (_relative(root, name, Path(cwd) if cwd else root) for name in names)
    return tuple(dict.fromkeys(filter(None, found)))


def is_tracked(path: Path) -> bool:
    """Whether git tracks this file, or a link on the way to it. If git won't say, it is taken to."""
    path = path.absolute()
    links = (step.parent.resolve() / step.name for step in (path, *path.parents) if step.is_symlink())
    return any(map(_is_listed, (path.resolve(), *links)))


def worktrees(root: Path) -> list[Path]:
    listed = (ask_git(root, "worktree", "list", "--porcelain") or "").split("\n")
    others = (Path(line.removeprefix("worktree ")) for line in listed if line.startswith("worktree "))
    return list(dict.fromkeys((root, root.resolve(), *others)))


def _relative(root: Path, name: str, cwd: Path) -> str | None:
    path = Path(os.path.normpath(cwd / name))
    try:
        if path.is_relative_to(root):
            return None if path.is_dir() else path.relative_to(root).as_posix()
        # The session ran in another worktree or clone, or before this one was moved.
        if not cwd.is_relative_to(root) and path.is_relative_to(cwd) and (root / path.relative_to(cwd)).is_file():
            return path.relative_to(cwd).as_posix()
    except OSError:  # A model can name a path that the system won't even look up.
        pass
    return None


def _is_listed(path: Path) -> bool:
    top = next((folder for folder in path.parents if (folder / ".git").exists()), None)
    return top is not None and ask_git(top, "--literal-pathspecs", "ls-files", "--", str(path.relative_to(top))) != ""
