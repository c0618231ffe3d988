"""What a command in the sandbox may write and read. Each system's mechanism enforces this one description."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from agent.workspace.git import Git
from memory.errors import MemError
from memory.home.checkout import MARKER
from memory.system.git import ask_git, git_dir_of, line_of

AGENT_SETTINGS = (".agents", ".claude", ".codex", ".cursor", ".gemini", ".mcp.json")
PATH_SETTINGS = r"^(core\.hookspath|include\.path|includeif\..*\.path)$"


class UnavailableError(MemError):
    """No sandbox can be had here. The message says why, and what would help."""


@dataclass(frozen=True)
class Protected:
    """A path that stays as it is, because a program outside the sandbox would run or obey what it holds."""

    path: Path
    blank: bytes | None = None
    """What a file there could hold without any effect. None if an empty folder would have none."""


@dataclass(frozen=True)
class Policy:
    root: Path
    git_dir: Path | None
    """git's common directory. That of a linked work tree is outside the root, and a commit writes to it."""
    temporary: Path
    hidden: Path
    """MEM_HOME."""

    @property
    def writable(self) -> tuple[Path, ...]:
        is_apart = self.git_dir and not self.git_dir.is_relative_to(self.root)
        return (self.root, self.git_dir) if self.git_dir and is_apart else (self.root,)

    def can_write(self, path: Path) -> bool:
        return any(map(path.is_relative_to, self.writable))

    def protected(self) -> list[Protected]:
        """Whether they exist or not. A symlink is listed, and so is what it leads to."""
        # What held for the first command holds on, or one command could hide a repository from the next.
        paths = self._protected_at_first | self._protected_now()
        return [Protected(path, paths[path]) for path in sorted(paths) if path not in self.writable]

    @cached_property
    def _protected_at_first(self) -> dict[Path, bytes | None]:
        return self._protected_now()

    def _protected_now(self) -> dict[Path, bytes | None]:
        found = [Protected(self.root / name) for name in AGENT_SETTINGS]
        found += [Protected(link) for name in AGENT_SETTINGS for link in _links_in(self.root / name)]
        for prefix in Git(self.root).listing().repositories:
            found += _of_work_tree(self.root / prefix)
        if self.git_dir:
            found += _of_git_dir(self.git_dir)
        return {path: it.blank for it in found for path in _on_the_way_to(it.path) if self.can_write(path)}


def _of_work_tree(root: Path) -> Iterator[Protected]:
    dot_git = root / ".git"
    if (dot_git / "HEAD").exists():
        yield from _of_git_dir(dot_git)
    else:
        yield Protected(dot_git)
    if dot_git.is_file():
        yield from _of_git_dir(git_dir_of(root))
    listed = ask_git(root, "config", "-z", "--show-origin", "--type=path", "--get-regexp", PATH_SETTINGS) or ""
    fields = listed.split("\0")
    for origin, setting in zip(fields[::2], fields[1::2], strict=False):
        name, _, value = setting.partition("\n")
        if name != "core.hookspath":
            yield Protected((root / origin.removeprefix("file:")).parent / value, b"")
        else:
            # Husky's hooks are in `.husky/_`, and run the scripts beside that folder.
            yield from _of_hooks(root / value.removesuffix("/_"))


def _of_git_dir(folder: Path) -> Iterator[Protected]:
    # Whoever writes `commondir` chooses the folder whose config and hooks git uses.
    yield Protected(folder / "commondir", b".\n")
    yield Protected(folder / "config.worktree", b"")
    if (folder / "objects").is_dir():
        yield Protected(folder / "config", b"")
        yield from _of_hooks(folder / "hooks")
    yield from (Protected(folder / name) for name in ("gitdir", MARKER) if (folder / name).exists())
    for inner in (*_git_dirs_in(folder / "worktrees"), *_git_dirs_in(folder / "modules")):
        yield from _of_git_dir(inner)


def _of_hooks(folder: Path) -> Iterator[Protected]:
    yield from map(Protected, (folder, *_links_in(folder)))


def _git_dirs_in(folder: Path) -> Iterator[Path]:
    """A submodule's name may have slashes in it."""
    for child in () if folder.is_symlink() else _children(folder):
        if not child.is_symlink():
            yield from [child] if (child / "HEAD").is_file() else _git_dirs_in(child)


def _links_in(folder: Path) -> list[Path]:
    return [child for child in _children(folder) if child.is_symlink()]


def _children(folder: Path) -> list[Path]:
    with suppress(OSError):
        return list(folder.iterdir())
    return []


def _on_the_way_to(path: Path) -> Iterator[Path]:
    """The symlinks in a path, and where it ends."""
    yield from (Path(os.path.realpath(part.parent), part.name) for part in (*path.parents, path) if part.is_symlink())
    yield Path(os.path.realpath(path))


def common_git_dir(root: Path) -> Path | None:
    """None unless it really is one, since a `.git` file could name any folder, and this one will be writable."""
    with suppress(OSError):
        own = git_dir_of(root)
        common = (own / line_of(own / "commondir") if (own / "commondir").exists() else own).resolve()
        if (common / "HEAD").is_file() and (common / "objects").is_dir():
            return common
    return None
