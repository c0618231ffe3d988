"""From the agent's unified diffs to what an editor wants: each file's text before and after."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from agent.workspace.diffs import lines_of
from agent.workspace.textfile import TextFile

HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
NO_NEWLINE = "\n\\ No newline at end of file\n"
LARGEST_SHOWN_WHOLE = 1_000_000


@dataclass(frozen=True)
class Edit:
    path: Path
    before: str | None
    """None for a new file."""
    after: str
    line: int
    """Where the first change is."""


@dataclass(frozen=True)
class _Side:
    start: int
    """How many of the file's lines come before it."""
    lines: list[str]


@dataclass(frozen=True)
class _Patch:
    name: str
    is_new: bool
    hunks: list[tuple[_Side, _Side]] = field(default_factory=list)


def edits_in(diff: str, root: Path, about: str, *, is_made: bool) -> Iterator[Edit]:
    """A diff drops the slash from a path outside the repository, which `about`, the text that came with it, keeps."""
    for patch in _patches(diff):
        path = Path("/", patch.name) if f" /{patch.name}" in about else root / patch.name
        if patch.is_new:
            yield Edit(path, None, "".join(line for _, new in patch.hunks for line in new.lines), 1)
        elif patch.hunks and (texts := _whole(path, patch, is_made)):
            yield Edit(path, *texts, _first_change(*patch.hunks[0]))
        else:
            for old, new in patch.hunks:
                yield Edit(path, "".join(old.lines), "".join(new.lines), _first_change(old, new))


def _first_change(old: _Side, new: _Side) -> int:
    same = next((at for at, pair in enumerate(zip(old.lines, new.lines, strict=False)) if pair[0] != pair[1]), None)
    return new.start + 1 + (min(len(old.lines), len(new.lines)) if same is None else same)


def _whole(path: Path, patch: _Patch, is_made: bool) -> tuple[str, str] | None:
    """None if the file is too large to send, or has changed since."""
    with suppress(OSError):
        if (
            path.is_file()
            and path.stat().st_size <= LARGEST_SHOWN_WHOLE
            and (file := TextFile.parse(path.read_bytes()))
        ):
            lines = lines_of(file.text)
            for old, new in reversed(patch.hunks):
                present, other = (new, old) if is_made else (old, new)
                span = slice(present.start, present.start + len(present.lines))
                if lines[span] != present.lines:
                    return None
                lines[span] = other.lines
            return ("".join(lines), file.text) if is_made else (file.text, "".join(lines))
    return None


def _patches(diff: str) -> list[_Patch]:
    # No text that is edited has a NUL, so one can stand for the missing end of a last line.
    lines = (line.replace("\0\n", "") for line in lines_of(diff.replace(NO_NEWLINE, "\0\n")))
    patches, is_new = list[_Patch](), False
    for line in lines:
        if line.startswith("--- "):
            is_new = line == "--- /dev/null\n"
        elif line.startswith("+++ "):
            patches.append(_Patch(line.removeprefix("+++ b/").removesuffix("\n"), is_new))
        elif patches and (header := HUNK.match(line)):
            patches[-1].hunks.append(_hunk(header, lines))
    return patches


def _hunk(header: re.Match[str], lines: Iterator[str]) -> tuple[_Side, _Side]:
    """Its lines are counted, since one of them may look like the start of the next file."""
    old_start, old_length, new_start, new_length = map(int, header.groups("1"))
    old, new = _Side(old_start - bool(old_length), []), _Side(new_start - bool(new_length), [])
    while (len(old.lines) < old_length or len(new.lines) < new_length) and (line := next(lines, "")):
        if line[0] != "+":
            old.lines.append(line[1:])
        if line[0] != "-":
            new.lines.append(line[1:])
    return old, new
