"""Looking through the files themselves for what should be gone."""

import re
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from memory.core.file import FILE_NAME as CORE_FILE
from memory.errors import StoreError
from memory.forget.files import RULES_FILE
from memory.forget.matching import is_in_legacy_text, pattern_for
from memory.forget.plan import Plan
from memory.home.stores import Store
from memory.store import compaction

LINES_SOUGHT = 32
"""Each costs a pass over every file, so a larger erasure is checked by an even sample of its lines."""
NEEDLE_BYTES = 200
SHORTEST_NEEDLE = 4
SHORTEST_NEEDLE_IN_INDEX = 16
"""Chroma is given no text, but its own schema and its vectors hold many a short word by chance."""
CHUNK_BYTES = 1 << 24
PRINT_FILE = "import shutil, sys; shutil.copyfileobj(open(sys.argv[1], 'rb'), sys.stdout.buffer)"


def scan(plan: Plan) -> tuple[int, tuple[Path, ...]]:
    """How many files were read, and those that hold erased text which nothing that stays accounts for."""
    needles = _needles(plan)
    count, holders = 0, []
    for store in (part.store for part in plan.stores):
        for path in sorted(path for path in store.folder.rglob("*") if path.is_file()):
            if store.db.encrypted and path.suffix.startswith(".db"):
                # Encrypted bytes can't be searched. A file that was rewritten whole has no free page to hide text in.
                holders += [path] if path == store.db.path and compaction.has_free_pages(store.db) else []
                continue
            count += 1
            if _holds(store, path, needles, plan.pattern):
                holders.append(path)
    return count, tuple(holders)


def may_hold(database: Path, phrase: str) -> bool:
    """Whether a database's bytes have the phrase, even inside a word: a page does not show where words end."""
    pattern = pattern_for(phrase, substring=True)
    return _has_phrase(database, pattern) or any(is_in_legacy_text(data, phrase, pattern) for data in _chunks(database))


def _has_phrase(path: Path, pattern: re.Pattern[str]) -> bool:
    return any(pattern.search(chunk.decode(errors="replace")) for chunk in _chunks(path))


def _holds(store: Store, path: Path, needles: set[bytes], pattern: re.Pattern[str] | None) -> bool:
    if path.parent != store.folder:
        return bool(_found_in(_chunks(path), [needle for needle in needles if len(needle) >= SHORTEST_NEEDLE_IN_INDEX]))
    is_database = path.suffix.startswith(".db")
    if pattern and not is_database and _has_phrase(path, pattern):
        return True
    if path.name == RULES_FILE:  # A rule that stays may well be a command that an erased session ran.
        return False
    found = _found_in(_chunks(path), [needle for needle in needles if len(needle) >= SHORTEST_NEEDLE])
    if found and (is_database or path.name == CORE_FILE):
        found -= _found_in(compaction.live_values(store.db), found)
    return bool(found)


def _needles(plan: Plan) -> set[bytes]:
    lines = list(dict.fromkeys([*plan.core_lines, *(line for cut in plan.cuts for line in cut.lines)]))
    sample = lines[:: len(lines) // LINES_SOUGHT + 1]
    return {text.strip().encode().lower()[:NEEDLE_BYTES] for text in (plan.target.phrase or "", *sample)}


def _found_in(haystacks: Iterable[bytes], needles: Collection[bytes]) -> set[bytes]:
    missing = set(needles)
    for haystack in map(bytes.lower, haystacks):
        missing -= {needle for needle in missing if needle in haystack}
        if not missing:
            break
    return set(needles) - missing


def _chunks(path: Path) -> Iterator[bytes]:
    """A file's bytes in chunks that overlap, so that no needle falls between two. A deleted file has none."""
    try:
        with _opened(path) as file:
            tail = b""
            while chunk := file.read(CHUNK_BYTES):
                yield tail + chunk
                tail = chunk[-NEEDLE_BYTES:]
    except (OSError, subprocess.CalledProcessError) as error:
        if path.exists():
            raise StoreError(
                f"{path} could not be read, so the erasure can't be verified. Check its permissions."
            ) from error


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    if path.suffix not in (".db", ".db-shm"):
        with path.open("rb") as file:
            yield file
        return
    # Closing any descriptor of a file ends all of a process's POSIX locks on it, and SQLite holds some on these.
    command = [sys.executable, "-I", "-S", "-c", PRINT_FILE, str(path)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as reader:
        assert reader.stdout
        yield reader.stdout
    if reader.returncode:
        raise subprocess.CalledProcessError(reader.returncode, command)
