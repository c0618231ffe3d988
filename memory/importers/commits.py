"""Importing the repository's commits."""

import subprocess
import threading
from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice, takewhile
from pathlib import Path
from typing import IO, TYPE_CHECKING

from memory.errors import InputError, MemError
from memory.importers.dedupe import digest
from memory.importers.record import Record
from memory.importers.writer import Writer, batches
from memory.store import imports
from memory.store.database import Database
from memory.text.encoding import decode_verbatim
from memory.text.shorten import one_line
from memory.text.timestamps import time_or_none
from memory.types import Imported, Kind, Progress

if TYPE_CHECKING:
    import git

FIELDS = ("%H", "%aN", "%aI", "%B")
# Spelled out, because each has a setting that would change the output.
LOG_OPTIONS = ("--root", "--no-renames", "--no-show-signature", "--no-notes", "--no-color", "--encoding=UTF-8")
CHUNK = 64 * 1024


def import_commits(
    db: Database,
    root: Path,
    limit: int | None = None,
    progress: Progress | None = None,
    stop: threading.Event | None = None,
    *,
    include_forgotten: bool = False,
) -> Imported:
    """Add those of the newest `limit` commits of this branch that are new, newest first, until `stop` is set."""
    try:
        import git
    except ImportError as error:  # GitPython runs git as it is imported.
        raise MemError("Reading commits needs git, which could not be run. Install it, or add it to PATH.") from error
    try:
        repo = git.Repo(root)
    except (git.InvalidGitRepositoryError, git.NoSuchPathError) as error:
        raise InputError(f"{root} is not a git repository, so it has no commits. Run this inside one.") from error
    # Under a git hook, these may name another repository.
    repo.git.update_environment(GIT_DIR=str(repo.git_dir), GIT_WORK_TREE=str(root))
    writer, done = Writer(db, include_forgotten=include_forgotten), 0
    try:
        with repo:
            listed = repo.git.rev_list("--ignore-missing", "HEAD", "--", max_count=limit).split()
            hashes = imports.unknown_commits(db, listed)
            commits = takewhile(lambda _: not (stop and stop.is_set()), _log(repo, hashes) if hashes else ())
            for batch in batches((_key(commit), commit) for commit in commits):
                writer.write("git", batch)
                imports.rename_commits(db, {key: commit.ref for key, commit in batch.items()})
                done += len(batch)
                if progress:
                    progress("Importing commits", done, len(hashes))
    except git.CommandError as error:
        raise MemError(f"git could not read {root}: {one_line(error.stderr, 300)}. Check `git log` there.") from error
    return Imported(writer.written, forgotten=writer.forgotten)


def _key(commit: Record) -> str:
    """Not its hash: a rebase must neither add a commit again nor bring back a forgotten one."""
    return digest("git", commit.mark, commit.text, commit.files)


def _log(repo: "git.Repo", hashes: list[str]) -> Iterator[Record]:
    # Where a shallow clone ends, a commit seems to add every file.
    shallow = Path(repo.common_dir, "shallow")
    cut_off = set(shallow.read_text().split()) if shallow.exists() else set()
    process = repo.git.log(
        *("--stdin", "--no-walk=unsorted", "--name-only", "-z", *LOG_OPTIONS),
        format="".join(f"%x00{field}" for field in FIELDS),
        istream=subprocess.PIPE,
        as_process=True,
    )
    with process.stdin:
        process.stdin.write("".join(f"{hash}\n" for hash in hashes).encode())
    fields = _fields(process.stdout)
    next(fields, None)
    while commit := list(islice(fields, len(FIELDS))):
        hash, author, written, message = commit
        # An empty field ends the list of files, and starts the next commit.
        files = tuple(name.removeprefix("\n") for name in takewhile(bool, fields))
        yield Record(
            message.strip() or "(no message)",
            kind=Kind.COMMIT,
            ref=hash,
            mark=written,
            time=time_or_none(written) or datetime.fromtimestamp(0, UTC),
            speaker=author or None,
            files=() if hash in cut_off else files,
        )
    process.wait()


def _fields(stream: IO[bytes]) -> Iterator[str]:
    rest = b""
    while chunk := stream.read(CHUNK):
        *whole, rest = (rest + chunk).split(b"\0")
        yield from map(decode_verbatim, whole)
