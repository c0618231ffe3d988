"""Importing files and folders."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path

from memory import index
from memory.errors import InputError
from memory.importers import checkout
from memory.importers.dedupe import keyed
from memory.importers.detect import DOCUMENT, KNOWN, OPENCODE, Format, Special, detect
from memory.importers.formats import opencode
from memory.importers.record import Record
from memory.importers.writer import Batch, Writer, batches
from memory.store import imports
from memory.store.database import Database
from memory.text.encoding import storable
from memory.text.reader import READ_ERRORS, Source
from memory.types import Imported, Progress, Warn

SKIPPED_FOLDERS = {
    *(".git", ".hg", ".svn", ".cache", ".tox", ".nox", ".mypy_cache", ".pytest_cache", ".ruff_cache"),
    *("node_modules", "site-packages", "__pycache__", ".venv", "venv"),
    "tool-results",  # Claude Code's overflow from its transcripts, which would pass for documents.
}
# Left in, its last letter would become the first of the word that it colours.
COLOUR_CODE = re.compile(r"\x1b\[[\d;]*[mK]")
REPORTED_PER_FILE = 10
REPORTED_IN_ALL = 50
UNDATED_LOOKAHEAD = 100
SHARE_OF_A_MOVED_DOCUMENT = 0.5
"""A document that is gone was moved, if another has this much of its sections."""


def formats_in(paths: Sequence[Path]) -> dict[Path, Format | Special]:
    """The format of each of these files, and of each file that can be imported in these folders."""
    return {file: format for path in paths for file, format in _files(path).items()}


def import_files(
    db: Database,
    root: Path,
    formats: Mapping[Path, Format | Special],
    warn: Warn,
    progress: Progress | None = None,
    *,
    include_forgotten: bool = False,
) -> Imported:
    """Add what is new in these files. Progress is counted in bytes."""
    root = root.resolve()
    writer, skips = Writer(db, include_forgotten=include_forgotten), Skips(warn)
    done, total = 0, sum(map(_size, formats))
    for path, detected in formats.items():
        if detected is Special.EXPORT:
            warn(f"{path} was skipped: an export writes core and speaks as you. If it is yours, import it by name.")
            continue
        format = _opencode_database(root, path, warn) if detected is Special.OPENCODE_DATABASE else detected
        try:
            source = Source(path, skips.add)
        except READ_ERRORS as error:
            skips.add(path, 1, f"the file can no longer be read ({error})")
            continue
        for batch in _document(db, root, source) if format is DOCUMENT else _history(root, source, format):
            writer.write(format.name, batch)
            if progress:
                progress("Importing", min(done + source.position, total), total)
        done += source.size
    if progress:
        progress("Importing", total, total)
    return Imported(writer.written, skips.close(), forgotten=writer.forgotten)


def _files(path: Path) -> dict[Path, Format | Special]:
    # Unlike Path.is_dir, this raises nothing, and leaves it to `detect` to say what is wrong.
    if not os.path.isdir(path):  # noqa: PTH112
        return {path: detect(path)}
    found = {}
    for folder, subfolders, names in os.walk(path):
        subfolders[:] = sorted(set(subfolders) - SKIPPED_FOLDERS)
        for file in (Path(folder, name) for name in sorted(names)):
            with suppress(InputError, OSError):
                # A link in a stranger's repository could lead to any of the user's files.
                if not file.is_symlink() or Path(os.path.realpath(file)).is_relative_to(path.resolve()):
                    found[file] = detect(file)
    if not found:
        raise InputError(f"{path} holds nothing to import. {KNOWN}")
    return found


def _size(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0


def _history(root: Path, source: Source, format: Format) -> Iterator[Batch]:
    tracked = checkout.is_tracked(source.path)
    records = (
        replace(
            record,
            text=COLOUR_CODE.sub("", record.text),
            key_text=COLOUR_CODE.sub("", record.key_text),
            files=checkout.relative_files(root, record.files, record.cwd),
            foreign=record.foreign or tracked,
        )
        for record in _dated(format.read(source), source.modified)
    )
    return batches(keyed(format.name, records))


def _opencode_database(root: Path, path: Path, warn: Warn) -> Format:
    repository = checkout.Repository(root)
    if not opencode.has_sessions_of(path, repository):
        warn(f"{path} has no session of this repository. To bring in another's, save it with `opencode export`.")
    return Format(OPENCODE.name, partial(opencode.read_database, repository=repository))


def _dated(records: Iterable[Record], fallback: datetime) -> Iterator[Record]:
    """A record with no time takes that of the one before it; at the start, of the one after."""
    records, opening = iter(records), []
    for record in records:
        opening.append(record)
        if record.time or len(opening) >= UNDATED_LOOKAHEAD:
            fallback = record.time or fallback
            break
    for record in chain(opening, records):
        fallback = record.time or fallback
        yield record if record.time else replace(record, time=fallback)


def _document(db: Database, root: Path, source: Source) -> Iterator[Batch]:
    """Its sections. Once they are stored, those that it no longer has are dropped."""
    path = source.path.resolve()
    inside = path.is_relative_to(root)
    ref = storable(str(path.relative_to(root) if inside else path))
    files = (ref,) if inside else ()
    keys: set[str] = set()
    for batch in batches(keyed(DOCUMENT.name, DOCUMENT.read(source))):
        keys.update(batch)
        yield {key: replace(record, ref=ref, files=files, time=source.modified) for key, record in batch.items()}
    for other, share in imports.documents_sharing(db, keys, besides=ref).items():
        if share >= SHARE_OF_A_MOVED_DOCUMENT and not _size(root / other):
            imports.move_sections(db, imports.sections_besides(db, other, ()), ref, files)
    # A section is stored once. If it was moved here, the document that it left must not drop it.
    imports.move_sections(db, imports.sections_elsewhere(db, ref, keys), ref, files)
    if imports.sections_besides(db, ref, keys):
        with db.transaction():
            outdated = imports.sections_besides(db, ref, keys)
            index.remove(db, outdated)
            imports.drop(db, outdated)


class Skips:
    """Counts the lines that could not be read, and reports the first few."""

    def __init__(self, warn: Warn) -> None:
        self._warn = warn
        self._counts: Counter[Path] = Counter()
        self._reported = 0

    def add(self, path: Path, line: int, reason: str) -> None:
        self._counts[path] += 1
        if self._counts[path] <= REPORTED_PER_FILE and self._reported < REPORTED_IN_ALL:
            self._reported += 1
            self._warn(f"{path}: skipped line {line}: {reason}.")

    def close(self) -> int:
        total = self._counts.total()
        if total > self._reported:
            self._warn(f"Skipped {total - self._reported:,} more that could not be read.")
        return total
