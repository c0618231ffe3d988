"""Line numbers, which exist only in a request.

A file's lines are stored as they were read, so that no number comes between the words of a phrase that is to be
forgotten. Two marker lines around them say which lines they are.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

ARROW = "→"
"""Parts a number from its line. A tab would pass for indentation."""
OPENING = re.compile(r"\[Lines (?P<first>\d{1,9})-(?P<last>\d{1,9})(?: of (?P<path>.+))?:\]")
END = "[End of lines.]"
UNNUMBERED = "[Some of these lines were removed, so they have no numbers.]"
PASTED_NUMBER = re.compile(rf"^ *\d+{ARROW}|^ +\d+\t", re.MULTILINE)
"""Ours, or that of `cat -n`. A number and a tab alone are common in data."""


def passage(first: int, lines: Sequence[str], path: str = "") -> str:
    """Consecutive lines as they are stored. With a `path`, each is to be shown as `path:number:text`."""
    opening = f"[Lines {first}-{first + len(lines) - 1}{path and f' of {path}'}:]"
    return "\n".join([opening, *(line.removesuffix("\n") for line in lines), END])


@lru_cache(maxsize=256)  # Fitting one request renders every message several times.
def numbered(text: str) -> str:
    """`text` as the model gets it. A passage that has lost lines gets no numbers, since they would be wrong."""
    lines, shown, at = text.split("\n"), [], 0
    while at < len(lines):
        opening = OPENING.fullmatch(lines[at])
        end = at + int(opening["last"]) - int(opening["first"]) + 2 if opening else at
        if opening and at < end < len(lines) and lines[end] == END:
            for number, line in enumerate(lines[at + 1 : end], int(opening["first"])):
                shown.append(f"{opening['path']}:{number}:{line}" if opening["path"] else f"{number}{ARROW}{line}")
            at = end + 1
        else:
            shown.append(UNNUMBERED if opening else lines[at])
            at += 1
    return "\n".join(shown)


def has_numbers(text: str) -> bool:
    """Whether it looks copied from numbered lines. The copy may start in the middle of one."""
    first, *rest = text.removesuffix("\n").split("\n")
    return all(map(PASTED_NUMBER.match, rest or [first]))


def without_numbers(text: str) -> str:
    return PASTED_NUMBER.sub("", text)


def without_markers(text: str) -> str:
    """A stored text as a person reads it."""
    return "\n".join(line for line in text.split("\n") if line != END and not _is_bare_opening(line))


def _is_bare_opening(line: str) -> bool:
    opening = OPENING.fullmatch(line)
    return opening is not None and not opening["path"]
