"""How grep's matches are laid out. Neighbouring lines are stored as one passage, and numbered in the request."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from agent.formats.numbering import passage

SHOWN_OF_A_LINE = 240
MOST_CONTEXT = 100


@dataclass(frozen=True)
class Match:
    name: str
    number: int
    lines: dict[int, str]
    """By number, its own line and those around it that no earlier match has."""

    def size(self) -> int:
        """The most characters that it adds to a request."""
        return len(f"{self.name}:{self.number}\n") + sum(len(f"{n}:{line}\n") for n, line in self.lines.items())


def in_file(name: str, text: str, found: Iterable[tuple[int, str]], context: int) -> Iterator[Match]:
    lines: list[str] = []
    shown_through, context = 0, min(context, MOST_CONTEXT)
    for number, line in found:
        around = {}
        if context:
            lines = lines or text.removesuffix("\n").split("\n")
            numbers = range(max(number - context, shown_through + 1), min(number + context, len(lines)) + 1)
            around, shown_through = {each: _cut(lines[each - 1]) for each in numbers}, number + context
        yield Match(name, number, around | {number: line})


def alone(matches: Sequence[Match]) -> Iterator[str]:
    """As `path:number:text`."""
    for run in _runs(matches):
        name, first, lines = run[0].name, run[0].number, _lines_of(run)
        yield passage(first, lines, name) if lines[1:] else f"{name}:{first}:{lines[0]}"


def with_context(matches: Sequence[Match]) -> Iterator[str]:
    """Each passage comes under its path and the numbers of the lines that match."""
    for run in _runs(matches):
        heading = f"{run[0].name}:{','.join(str(match.number) for match in run)}"
        yield f"{heading}\n{passage(min(run[0].lines), _lines_of(run))}"


def _runs(matches: Sequence[Match]) -> list[list[Match]]:
    """The matches whose lines follow each other without a gap."""
    runs: list[list[Match]] = []
    last = 0
    for match in matches:
        if runs and runs[-1][0].name == match.name and min(match.lines) <= last + 1:
            runs[-1].append(match)
            last = max(last, *match.lines)
        else:
            runs.append([match])
            last = max(match.lines)
    return runs


def _lines_of(run: Sequence[Match]) -> list[str]:
    lines = {number: line for match in run for number, line in match.lines.items()}
    return [lines[number] for number in sorted(lines)]


def _cut(line: str) -> str:
    return line[:SHOWN_OF_A_LINE] + "…" * (len(line) > SHOWN_OF_A_LINE)
