"""A unified diff as a person reads it: with line numbers and colour, and without its headers."""

from collections.abc import Iterator

from cli.ui.console import Piece, say, say_exactly
from cli.ui.patches import NO_NEWLINE, Hunk, Patch, parse

STYLES = {"+": "green", "-": "red"}

Row = tuple[Piece, ...]


def show_diff(diff: str, limit: int | None = None, *, names_files: bool = True) -> None:
    rows = list(rows_of(diff, names_files=names_files))
    for row in rows[:limit]:
        say_exactly("  ", *row)
    if limit and len(rows) > limit:
        say((f"  … {len(rows) - limit} more lines; /diff shows them", "dim"))


def rows_of(diff: str, *, names_files: bool) -> Iterator[Row]:
    parts = parse(diff)
    hunks = (hunk for part in parts if isinstance(part, Patch) for hunk in part.hunks)
    width = len(str(max((side.end for hunk in hunks for side in (hunk.old, hunk.new)), default=0)))
    for part in parts:
        if isinstance(part, str):
            yield ((part.removesuffix("\n"), "dim"),)
            continue
        if names_files:
            yield (part.name, "bold"), ("  deleted" if part.is_deleted else "  new" if part.is_new else "", "dim")
        for number, hunk in enumerate(part.hunks):
            if number:
                yield ((f"{'⋮':>{width}}", "dim"),)
            yield from _numbered(hunk, width)


def _numbered(hunk: Hunk, width: int) -> Iterator[Row]:
    """A removed line has its old number, and any other its new one."""
    old, new = hunk.old.start, hunk.new.start
    for line in hunk.lines:
        sign, text = line[0], line[1:].removesuffix("\n").removesuffix("\r").expandtabs(4)
        old, new = old + (sign != "+"), new + (sign != "-")
        yield (f"{old if sign == '-' else new:>{width}} ", "dim"), (sign + text, STYLES.get(sign, ""))
        if not line.endswith("\n"):
            yield ((NO_NEWLINE, "dim"),)
