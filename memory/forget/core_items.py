"""Taking whole items out of core, so that what is left of it says what it said before."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from memory.forget.units import MARKER, goes_on
from memory.text.words import canonical

OMISSION = "…"
STAND_INS = ("Heading forgotten: ask before following these", "Other")
"""For a heading of which no word is left, while its lines stay: it may have been "Never do".

The second is for when the first has to go itself.
"""
BINDING = re.compile(r"\s*\[never (?:run|edit):.*", re.IGNORECASE)
CELL = re.compile(r"(?:\\\||[^|>\s])(?:\\\||[^|])*(?<!\s)")
"""The text of one cell in a table's row."""


@dataclass(frozen=True)
class Item:
    """A list item however it is wrapped, a heading, a sentence on lines of its own, or a line of code or of a table."""

    text: str
    """On one line, without its bullet."""
    lines: tuple[int, ...]
    reach: range
    """Its lines and those that it governs: a nested list, or the list that it leads in to."""
    level: int = 0
    """Of a heading."""

    @property
    def key(self) -> str:
        return canonical(self.text)

    @property
    def words(self) -> str:
        """Without the patterns that it binds."""
        return BINDING.sub("", self.text)


@dataclass(frozen=True)
class _Frame:
    """The lines that make a block what it is: the fences around code, or a table's header and the row under it."""

    lines: tuple[int, ...]
    block: range
    fence: str = ""
    """The backticks or tildes that open code. A table has none."""

    def line_without_words(self, line: str, pattern: re.Pattern[str] | None) -> str:
        """A bare fence, or a header without the phrase. With no phrase, the header loses all its words."""
        if self.fence:
            indent, _, rest = line.partition(self.fence)
            return indent + self.fence + rest[: len(rest) - len(rest.lstrip(self.fence[0]))]
        if not any(map(str.isalnum, line)):
            return line
        return CELL.sub(lambda cell: pattern.sub(OMISSION, cell[0]) if pattern else OMISSION, line)


def items_of(text: str) -> list[Item]:
    lines = text.split("\n")
    owners = {number: (range(number, number + 1), 0) for number, line in enumerate(lines) if line.strip()}
    for own, reach, level in _blocks(lines):
        owners |= {number: (reach, level) for number in own if number in owners}
    owned = defaultdict(list)
    for number, owner in owners.items():
        owned[owner].append(number)
    return [
        Item(_on_one_line([lines[n] for n in numbers]), tuple(numbers), reach, level)
        for (reach, level), numbers in owned.items()
    ]


def without_items(
    text: str, is_doomed: Callable[[Item], bool], pattern: re.Pattern[str] | None = None
) -> tuple[str, list[Item]]:
    """What is left, and the items that went. `pattern` matches the phrase that they go for, if there is one.

    A heading, a fence or a table's header is rewritten instead of removed while any of the lines under it stay.
    """
    items, lines = items_of(text), text.split("\n")
    reached = {number for item in items if is_doomed(item) for number in item.reach}
    gone = [item for item in items if item.lines[0] in reached]
    left: dict[int, str | None] = dict(enumerate(lines)) | {number: None for item in gone for number in item.lines}
    for heading in (item for item in gone if item.level):
        below = next((item for item in items if item.lines[0] > heading.lines[0] and item not in gone), None)
        unused = STAND_INS[STAND_INS.index(heading.text) + 1 :] if heading.text in STAND_INS else STAND_INS
        stand_in = f"{'#' * heading.level} {unused[0]}" if unused else None
        if below and not 0 < below.level <= heading.level:
            left[heading.lines[0]] = (pattern and _rest_of(text, pattern, heading)) or stand_in
    for frame in _frames(lines) if gone else ():
        if not reached.isdisjoint(frame.lines):
            is_needed = any((left[number] or "").strip() for number in frame.block if number not in frame.lines)
            for number in frame.lines:
                left[number] = frame.line_without_words(lines[number], pattern) if is_needed else None
    changed = [item for item in gone if any(left[number] != lines[number] for number in item.lines)]
    return "\n".join(line for line in left.values() if line is not None), changed


def without_phrase(text: str, pattern: re.Pattern[str], spared: Collection[str] = ()) -> tuple[str, list[Item]]:
    """`spared` has the keys of items that may keep it."""
    gone: list[Item] = []
    while touched := _lines_with(text, pattern, spared):
        left, items = without_items(text, partial(_touches, touched), pattern)
        if left == text:  # The phrase takes in the marks of a fence or a table, so the whole block has to go.
            touched.update(*(frame.block for frame in _frames(text.split("\n")) if touched.intersection(frame.lines)))
            left, items = without_items(text, partial(_touches, touched), pattern)
        text = left
        gone += items
    return text, gone


def _lines_with(text: str, pattern: re.Pattern[str], spared: Collection[str]) -> set[int]:
    ends = ((text.count("\n", 0, match.start()), text.count("\n", 0, match.end())) for match in pattern.finditer(text))
    lines = {number for first, last in ends for number in range(first, last + 1)}
    if lines and spared:
        return {number for item in items_of(text) if item.key not in spared for number in item.lines} & lines
    return lines


def _rest_of(text: str, pattern: re.Pattern[str], heading: Item) -> str | None:
    """The heading with the phrase left out, if that is still a heading and has a word."""
    lines = pattern.sub(lambda match: re.sub(".+", OMISSION, match[0]), text).split("\n")
    rest = "\n".join(lines[number] for number in heading.lines)
    is_heading = any(item.level == heading.level and item.text != heading.text for item in items_of(rest))
    return rest if is_heading and any(map(str.isalnum, rest)) and not pattern.search(rest) else None


def _touches(lines: set[int], item: Item) -> bool:
    return not lines.isdisjoint(item.lines)


def _blocks(lines: list[str]) -> Iterator[tuple[range, range, int]]:
    """The own lines, reach and level of each item that may have several lines. A nested one follows its parent."""
    tokens, depth = _tokens(lines), 0
    for at, token in enumerate(tokens):
        block = range(*token.map) if token.map else range(0)
        if token.tag == "li":
            depth += token.nesting
            yield block, block, 0
        elif token.type == "heading_open" and not depth:
            yield block, block, int(token.tag[1])
        elif token.type == "paragraph_open" and not depth:
            starts = [n for n in block if n == block.start or not _is_wrapped(lines[n - 1], lines[n])]
            *others, last = (range(*ends) for ends in pairwise([*starts, block.stop]))
            yield from ((own, own, 0) for own in others)
            led = [after.map[1] for after in tokens[at + 2 : at + 3] if after.tag in ("ul", "ol") and after.map]
            is_lead_in = led and lines[last[-1]].rstrip("*_ ").endswith(":")
            yield last, range(last.start, led[0]) if is_lead_in else last, 0


def _frames(lines: list[str]) -> Iterator[_Frame]:
    for token in _tokens(lines):
        block = range(*token.map) if token.map else range(0)
        if token.type == "table_open":
            yield _Frame(tuple(block[:2]), block)
        elif token.type == "fence":
            closing = [number for number in block[1:][-1:] if lines[number].lstrip("> \t").startswith(token.markup)]
            yield _Frame((block.start, *closing), block, token.markup)


def _tokens(lines: list[str]) -> list[Token]:
    return [token for token in _parser().parse("\n".join(lines).replace("\r", " ")) if token.type != "inline"]


def _is_wrapped(line: str, following: str) -> bool:
    return goes_on(line, following) or following.startswith(" ") or BINDING.match(following) is not None


def _on_one_line(lines: list[str]) -> str:
    text = " ".join(" ".join(lines).split())
    return MARKER.sub("", text, count=1) or text


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
