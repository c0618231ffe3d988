"""Reading the agent's unified diffs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agent.workspace.diffs import lines_of

HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
NO_FILE = "/dev/null"
NO_NEWLINE = "\\ No newline at end of file"


@dataclass(frozen=True)
class Side:
    start: int
    """How many of the file's lines come before it."""
    lines: list[str] = field(default_factory=list)

    @property
    def end(self) -> int:
        return self.start + len(self.lines)


@dataclass(frozen=True)
class Hunk:
    old: Side
    new: Side
    lines: list[str] = field(default_factory=list)
    """Those of both sides in the diff's order, each after its sign."""


@dataclass(frozen=True)
class Patch:
    name: str
    is_new: bool
    is_deleted: bool
    hunks: list[Hunk] = field(default_factory=list)


def parse(diff: str) -> list[Patch | str]:
    """Each file's patch, and any line between them, such as a remark on a binary file. Lines keep their endings."""
    # No text that is edited has a NUL, so one can stand for the missing end of a last line.
    lines = (line.replace("\0\n", "") for line in lines_of(diff.replace(f"\n{NO_NEWLINE}\n", "\0\n")))
    parts, before = list[Patch | str](), ""
    for line in lines:
        if line.startswith("--- "):
            before = line[4:].removesuffix("\n")
        elif line.startswith("+++ "):
            after = line[4:].removesuffix("\n")
            name = before.removeprefix("a/") if after == NO_FILE else after.removeprefix("b/")
            parts.append(Patch(name, is_new=before == NO_FILE, is_deleted=after == NO_FILE))
        elif parts and isinstance(patch := parts[-1], Patch) and (header := HUNK.match(line)):
            patch.hunks.append(_hunk(header, lines))
        else:
            parts.append(line)
    return parts


def _hunk(header: re.Match[str], lines: Iterator[str]) -> Hunk:
    """Its lines are counted, since one of them may look like the start of the next file."""
    old_start, old_length, new_start, new_length = map(int, header.groups("1"))
    hunk = Hunk(Side(old_start - bool(old_length)), Side(new_start - bool(new_length)))
    while (len(hunk.old.lines) < old_length or len(hunk.new.lines) < new_length) and (line := next(lines, "")):
        hunk.lines.append(line)
        if line[0] != "+":
            hunk.old.lines.append(line[1:])
        if line[0] != "-":
            hunk.new.lines.append(line[1:])
    return hunk
