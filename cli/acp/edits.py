"""From the agent's unified diffs to what an editor wants: each file's text before and after."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from agent.workspace.diffs import lines_of
from agent.workspace.textfile import TextFile
from cli.ui.patches import Hunk, Patch, parse

LARGEST_SHOWN_WHOLE = 1_000_000


@dataclass(frozen=True)
class Edit:
    path: Path
    before: str | None
    """None for a new file."""
    after: str
    line: int
    """Where the first change is."""


def edits_in(diff: str, root: Path, about: str, *, is_made: bool) -> Iterator[Edit]:
    """A diff drops the slash from a path outside the repository, which `about`, the text that came with it, keeps."""
    for patch in (part for part in parse(diff) if isinstance(part, Patch)):
        path = Path("/", patch.name) if f" /{patch.name}" in about else root / patch.name
        if patch.is_new:
            yield Edit(path, None, "".join(line for hunk in patch.hunks for line in hunk.new.lines), 1)
        elif patch.hunks and (texts := _whole(path, patch, is_made)):
            yield Edit(path, *texts, _first_change(patch.hunks[0]))
        else:
            for hunk in patch.hunks:
                yield Edit(path, "".join(hunk.old.lines), "".join(hunk.new.lines), _first_change(hunk))


def _first_change(hunk: Hunk) -> int:
    old, new = hunk.old, hunk.new
    same = next((at for at, pair in enumerate(zip(old.lines, new.lines, strict=False)) if pair[0] != pair[1]), None)
    return new.start + 1 + (min(len(old.lines), len(new.lines)) if same is None else same)


def _whole(path: Path, patch: Patch, is_made: bool) -> tuple[str, str] | None:
    """None if the file is too large to send, or has changed since."""
    with suppress(OSError):
        if (
            path.is_file()
            and path.stat().st_size <= LARGEST_SHOWN_WHOLE
            and (file := TextFile.parse(path.read_bytes()))
        ):
            lines = lines_of(file.text)
            for hunk in reversed(patch.hunks):
                present, other = (hunk.new, hunk.old) if is_made else (hunk.old, hunk.new)
                span = slice(present.start, present.end)
                if lines[span] != present.lines:
                    return None
                lines[span] = other.lines
            return ("".join(lines), file.text) if is_made else (file.text, "".join(lines))
    return None
