"""A unified diff as a person reads it: with line numbers and colour, and without its headers."""

import re
from collections.abc import Iterator

from cli.ui.console import Piece

HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
STYLES = {"+": "green", "-": "red"}
NO_FILE = "/dev/null"

Row = tuple[Piece, ...]


def rows_of(diff: str, *, names_files: bool) -> Iterator[Row]:
    """A removed line has its old number, and any other its new one."""
    lines = diff.removesuffix("\n").split("\n") if diff else []
    ends = (int(hunk[at]) + int(hunk[at + 1] or 1) - 1 for hunk in map(HUNK.match, lines) if hunk for at in (1, 3))
    width = len(str(max(ends, default=0)))
    old = new = old_end = new_end = 0
    name, follows_a_hunk = "", False
    for line in lines:
        sign = line[:1]
        if (old < old_end or new < new_end) and sign != "\\":
            number, text = old if sign == "-" else new, line[1:].removesuffix("\r").expandtabs(4)
            yield (f"{number:>{width}} ", "dim"), (sign + text, STYLES.get(sign, ""))
            old, new = old + (sign != "+"), new + (sign != "-")
        elif hunk := HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[3])
            old_end, new_end = old + int(hunk[2] or 1), new + int(hunk[4] or 1)
            if follows_a_hunk:
                yield ((f"{'⋮':>{width}}", "dim"),)
            follows_a_hunk = True
        elif line.startswith("--- "):
            name, follows_a_hunk = line[4:], False
        elif not line.startswith("+++ "):
            yield ((line, "dim"),)
        elif names_files:
            yield _heading(name, line[4:])


def _heading(before: str, after: str) -> Row:
    if after == NO_FILE:
        return (before.removeprefix("a/"), "bold"), ("  deleted", "dim")
    return (after.removeprefix("b/"), "bold"), ("  new" if before == NO_FILE else "", "dim")
