"""A folder's files as git sees them, whether or not it is a repository. Nothing here writes to `.git`.

Names are relative to the folder, and plain strings: at 100,000 files, `Path` would cost more than the disk does.
"""

import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from agent.tool import ToolError
from memory.system.git import run_git
from memory.text.encoding import decode

LISTING_SECONDS = 30
SUBMODULE_MODE = "160000"


@dataclass
class Listing:
    files: list[str] = field(default_factory=list)
    """Tracked or not ignored. A tracked one may be gone from the disk."""
    repositories: list[str] = field(default_factory=list)
    """The prefix of each repository that was listed: empty for the folder itself, then `vendor/lib/` and so on."""


@dataclass(frozen=True)
class Git:
    """Questions about one folder. Each raises `TimeoutError` once the deadline has passed."""

    folder: Path
    deadline: float = field(default_factory=lambda: time.monotonic() + LISTING_SECONDS)

    def listing(self) -> Listing:
        """Submodules and other nested repositories included."""
        tracked = [(entry[:6], entry.partition("\t")[2]) for entry in self._names("ls-files", "--stage")]
        untracked = self._names("ls-files", "--others", "--exclude-standard")
        names = dict.fromkeys([f"{name}/" if mode == SUBMODULE_MODE else name for mode, name in tracked] + untracked)
        found = Listing(repositories=[""])
        for name in names:
            if not name.endswith("/"):
                found.files.append(name)
            elif (self.folder / name).is_dir() and not (self.folder / name).is_symlink():
                inner = self.within(name).listing()
                found.files += [name + file for file in inner.files]
                found.repositories += [name + prefix for prefix in inner.repositories]
        return found

    def within(self, prefix: str) -> "Git":
        return Git(self.folder / prefix, self.deadline)

    def ignored(self) -> set[str]:
        """The ignored files and folders that exist; a folder's name ends in a slash."""
        names = self._names("ls-files", "--others", "--ignored", "--exclude-standard", "--directory")
        # A folder that merely has nothing but ignored files in it is listed too, along with them.
        return set(names) - {name.rstrip("/").rpartition("/")[0] + "/" for name in names}

    def ignores(self, name: str) -> bool:
        """Whether the file, which need not exist, is ignored by the innermost repository around it."""
        for parent in Path(name).parents[:-1]:
            if (self.folder / parent / ".git").exists():
                return self.within(str(parent)).ignores(str(Path(name).relative_to(parent)))
        return bool(self._run("check-ignore", "--stdin", "-z", given=os.fsencode(f"./{name}"), fine=(0, 1)))

    def unchanged(self) -> dict[str, str]:
        """The blob id of each file that is as it was when it was staged."""
        changed = set(self._names("diff-files", "--name-only", "--ignore-submodules"))
        entries = (entry.partition("\t") for entry in self._names("ls-files", "--stage", "-v"))
        # Any tag but H marks a file that git has been told not to look at, or a conflict.
        return {name: about.split()[2] for about, _, name in entries if about[0] == "H" and name not in changed}

    def blobs(self, ids: Iterable[str]) -> dict[str, bytes]:
        """The blobs that git still has."""
        output = self._run("cat-file", "--batch", given="".join(f"{id}\n" for id in ids).encode())
        found, position = {}, 0
        while position < len(output):
            start = output.index(b"\n", position) + 1
            id, *about = output[position:start].decode().split()
            position = start
            if about[0] == "blob":
                found[id] = output[start : start + int(about[1])]
                position += int(about[1]) + 1
        return found

    def _names(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._run(*arguments, "-z")).split("\0")[:-1]

    def _run(self, *arguments: str, given: bytes = b"", fine: tuple[int, ...] = (0,)) -> bytes:
        result = self._attempt(arguments, given) if (self.folder / ".git").exists() else None
        if result is None or result.returncode not in fine:
            # Given an empty repository kept elsewhere, git applies the .gitignore files of any folder.
            with tempfile.TemporaryDirectory(prefix="mem-git-") as empty:
                Path(empty, "objects").mkdir()
                Path(empty, "refs").mkdir()
                Path(empty, "HEAD").write_text("ref: refs/heads/main\n")
                result = self._attempt((f"--git-dir={empty}", "--work-tree=.", *arguments), given)
        if result.returncode not in fine:
            raise ToolError(f"git could not list {self.folder}: {decode(result.stderr).strip()}")
        return result.stdout

    def _attempt(self, arguments: tuple[str, ...], given: bytes) -> subprocess.CompletedProcess[bytes]:
        try:
            seconds = self.deadline - time.monotonic()
            return run_git(self.folder, *arguments, given=given, seconds=seconds, may_fetch=False)
        except subprocess.TimeoutExpired as error:
            raise TimeoutError(f"Listing the files of {self.folder} takes too long") from error


def reachable(folder: Path, hidden: Path) -> Callable[[str], bool]:
    """A test of whether a name leads into `folder` through no symlink, and not into `hidden`."""

    @cache
    def is_open(parent: str) -> bool:
        path = folder / parent
        if not parent:
            return True
        return is_open(parent.rpartition("/")[0]) and not os.path.islink(path) and not is_same(path, hidden)  # noqa: PTH114

    return lambda name: is_open(name.rpartition("/")[0])


def is_same(one: Path, other: Path) -> bool:
    """Even where the file system takes other spellings of a name."""
    try:
        return one.samefile(other)
    except OSError:
        return one == other
