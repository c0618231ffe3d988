"""Asking git."""

import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path


def run_git(
    folder: Path, *arguments: str, given: bytes = b"", seconds: float | None = None, may_fetch: bool = True
) -> subprocess.CompletedProcess[bytes]:
    """Run a git command that only reads. `folder` is the top of its work tree."""
    # Under a git hook, GIT_DIR and GIT_INDEX_FILE would point every folder at one repository.
    env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_") or "CONFIG" in name}
    env["GIT_CEILING_DIRECTORIES"] = str(folder.parent)
    if not may_fetch:  # A partial clone fetches what it lacks, with whichever program its settings name.
        env["GIT_ALLOW_PROTOCOL"] = "none"
    # A repository's own settings could name any program as its file monitor.
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    return subprocess.run(command, cwd=folder, env=env, input=given, capture_output=True, timeout=seconds, check=False)


def ask_git(root: Path, *arguments: str) -> str | None:
    """What a git command prints, or None if it fails or git is not installed."""
    try:
        done = run_git(root, *arguments)
    except OSError:
        return None
    return None if done.returncode else os.fsdecode(done.stdout).removesuffix("\n")


def find_repository(folder: Path) -> tuple[Path, Path] | None:
    """The work tree's root and git's common directory. Importing GitPython would double a quick command's time."""
    for root in (folder, *folder.parents):
        with suppress(OSError):
            git_dir = git_dir_of(root)
            if (git_dir / "HEAD").exists():
                link = git_dir / "commondir"
                return root, (git_dir / line_of(link) if link.exists() else git_dir).resolve()
    return None


def git_dir_of(root: Path) -> Path:
    """The work tree's own, which is not the common one if it is a linked work tree."""
    git_dir = root / ".git"
    return root / line_of(git_dir).removeprefix("gitdir:").strip() if git_dir.is_file() else git_dir


def line_of(file: Path) -> str:
    return os.fsdecode(file.read_bytes()).strip()


def branch_of(root: Path) -> str | None:
    """None with a detached HEAD, or outside git. It is read from git's files, since each search asks."""
    try:
        head = (git_dir_of(root) / "HEAD").read_bytes().decode(errors="replace").strip()
    except OSError:
        return None
    branch = head.removeprefix("ref: refs/heads/")
    if branch == ".invalid":  # The references are in a reftable, which only git can read.
        return ask_git(root, "branch", "--show-current") or None
    return branch if branch != head else None


def origin_of(root: Path) -> str:
    """The `origin` remote as a `bare_url`; empty if there is none."""
    return bare_url(origin_url(root))


def origin_url(root: Path) -> str:
    """The `origin` remote as it is configured; empty if there is none."""
    return ask_git(root, "config", "--get", "remote.origin.url") or ""


def bare_url(url: str) -> str:
    """The same for a remote over SSH and HTTPS, with or without credentials."""
    return re.sub(r"^(\w+://)?([^/@]*@)?|(\.git)?/*$", "", url).replace(":", "/").lower()


def root_commit(root: Path) -> str | None:
    return ask_git(root, "rev-list", "--max-parents=0", "--first-parent", "HEAD")


def true_root_commit(root: Path) -> str | None:
    """The root commit that every full clone has. None in a shallow clone, whose history starts later."""
    return None if is_shallow(root) else root_commit(root)


def is_shallow(root: Path) -> bool:
    return ask_git(root, "rev-parse", "--is-shallow-repository") == "true"
