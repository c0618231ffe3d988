"""How two texts differ, and where they nearly agree."""

import heapq
import re
from collections import Counter
from collections.abc import Sequence
from difflib import Match, SequenceMatcher
from itertools import pairwise, takewhile
from typing import Literal

CONTEXT_LINES = 3
SLIDE_LINES = 100
CANDIDATES = 20
COMPARED_LINES = 50_000
COMPARED_CHARACTERS = 1000
LEAST_LIKENESS = 0.5
MOST_COMPARISONS = 3_000_000
LINE = re.compile(r"[^\n]*\n|[^\n]+")


Opcode = tuple[Literal["replace", "delete", "insert", "equal"], int, int, int, int]


class LineMatcher(SequenceMatcher[str]):
    """Settles for a longer diff where difflib would take minutes, as over a large file that changed throughout."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        counts = Counter(new)
        # difflib passes over a line that makes up more than a hundredth of a long text.
        self._costs = [1 + (counts[line] if counts[line] <= len(new) // 100 + 1 else 0) for line in old]
        self._allowance = MOST_COMPARISONS

    def find_longest_match(self, alo: int = 0, ahi: int | None = None, blo: int = 0, bhi: int | None = None) -> Match:
        self._allowance -= sum(self._costs[alo:ahi])
        return super().find_longest_match(alo, ahi, blo, bhi) if self._allowance > 0 else Match(alo, blo, 0)


class _Readable(SequenceMatcher[str]):
    """Where added or removed lines could be placed higher or lower, they are placed so as to be whole blocks."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_opcodes(self) -> list[Opcode]:
        old, new = self._old, self._new
        changes, end = self._changes(), (len(old), len(old), len(new), len(new))
        codes, at, new_at = list[Opcode](), 0, 0
        for change, following in pairwise([*changes, end]):
            first, last, new_first, new_last = change
            # A change may slide over the unchanged lines around it, but one of them must stay between two changes.
            shifts = range(min(at + bool(codes) - first, 0), max(following[0] - last - (following is not end), 0) + 1)
            if first == last or new_first == new_last:
                shift = _best_shift(*((new, new_first, new_last) if first == last else (old, first, last)), shifts)
                first, last, new_first, new_last = (place + shift for place in change)
            codes += [("equal", at, first, new_at, new_first), ("replace", first, last, new_first, new_last)]
            at, new_at = last, new_last
        return [*codes, ("equal", at, len(old), new_at, len(new))]

    def _changes(self) -> list[tuple[int, int, int, int]]:
        head, tail = shared_ends(self._old, self._new)
        matcher = LineMatcher(self._old[head : len(self._old) - tail], self._new[head : len(self._new) - tail])
        return [
            (head + a, head + b, head + c, head + d) for kind, a, b, c, d in matcher.get_opcodes() if kind != "equal"
        ]


def lines_of(text: str) -> list[str]:
    """With their endings. `str.splitlines` also splits at form feeds and the like, which editors and git don't."""
    return LINE.findall(text)


def shared_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines or characters the two have in common at the start, and then at the end."""
    most = min(len(old), len(new))
    head = next((at for at in range(most) if old[at] != new[at]), most)
    return head, next((at for at in range(most - head) if old[-1 - at] != new[-1 - at]), most - head)


def unified(name: str, before: str | None, after: str | None) -> str:
    """A unified diff. None stands for a file that is not there."""
    old, new = lines_of(before or ""), lines_of(after or "")
    lines = [
        "--- /dev/null\n" if before is None else f"--- a/{name.lstrip('/')}\n",
        "+++ /dev/null\n" if after is None else f"+++ b/{name.lstrip('/')}\n",
    ]
    for hunk in _Readable(old, new).get_grouped_opcodes(CONTEXT_LINES):
        (_, start, _, new_start, _), (_, _, end, _, new_end) = hunk[0], hunk[-1]
        lines.append(f"@@ -{_span(start, end - start)} +{_span(new_start, new_end - new_start)} @@\n")
        for kind, first, last, new_first, new_last in hunk:
            lines += [(" " if kind == "equal" else "-") + line for line in old[first:last]]
            lines += ["+" + line for line in new[new_first:new_last] if kind != "equal"]
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)


def tally(diff: str) -> str:
    """Such as `+3 -1`."""
    signs = Counter(line[0] for line in lines_of(diff)[2:])
    return f"+{signs['+']} -{signs['-']}"


def added_and_removed(diff: str) -> tuple[str, str]:
    lines = lines_of(diff)[2:]
    return "".join(line for line in lines if line[0] == "+"), "".join(line for line in lines if line[0] == "-")


def nearest(text: str, wanted: str) -> tuple[int, str] | None:
    """The lines of `text` that are most like `wanted`, after the number of the first."""
    lines, sought = lines_of(text), lines_of(wanted.strip("\n"))
    pairs = _pairs(max(sought, key=len, default=""))
    anchor = max(range(len(sought)), key=lambda number: len(sought[number]), default=0)
    numbers = {line.strip(): number for number, line in enumerate(sought) if line.strip()}
    # Two guesses at where it starts: where most of its lines agree exactly, and where its longest line nearly does.
    votes = Counter(at - numbers[line.strip()] for at, line in enumerate(lines) if line.strip() in numbers)
    alike = heapq.nlargest(
        CANDIDATES, range(min(len(lines), COMPARED_LINES)), key=lambda at: _overlap(pairs, _pairs(lines[at]))
    )
    starts = {max(start, 0) for start in [*dict(votes.most_common(CANDIDATES)), *(at - anchor for at in alike)]}
    passages = {start + 1: "".join(lines[start : start + len(sought)]) for start in sorted(starts)}
    likeness = {number: _overlap(_pairs(wanted), _pairs(passage)) for number, passage in passages.items()}
    best = max(likeness, key=likeness.__getitem__, default=None)
    return (best, passages[best]) if best and likeness[best] >= LEAST_LIKENESS else None


def _best_shift(lines: Sequence[str], start: int, stop: int, allowed: range) -> int:
    """How far to move `lines[start:stop]`, among the moves that leave the text around it the same."""
    up = takewhile(
        lambda by: lines[start + by] == lines[stop + by], range(-1, max(allowed.start, -SLIDE_LINES) - 1, -1)
    )
    down = takewhile(lambda by: lines[start + by - 1] == lines[stop + by - 1], range(1, min(allowed.stop, SLIDE_LINES)))
    return min((0, *down, *up), key=lambda by: _cost_of_a_cut(lines, start + by) + _cost_of_a_cut(lines, stop + by))


def _cost_of_a_cut(lines: Sequence[str], at: int) -> int:
    """Least where a block starts: after a blank line, and before one that is indented little."""
    if at in (0, len(lines)):
        return 0
    following = next((line for line in lines[at : at + CONTEXT_LINES] if line.strip()), "")
    indent = len(following) - len(following.lstrip())
    return indent + (1 if not lines[at].strip() else 2 if lines[at - 1].strip() else 0)


def _span(start: int, length: int) -> str:
    return str(start + 1) if length == 1 else f"{start + bool(length)},{length}"


def _pairs(text: str) -> set[str]:
    """Its pairs of neighbouring characters, spacing aside."""
    squeezed = "".join(text[:COMPARED_CHARACTERS].split())
    return {squeezed[at : at + 2] for at in range(len(squeezed) - 1)}


def _overlap(wanted: set[str], found: set[str]) -> float:
    """Mostly how much of `wanted` is found, as it may be only part of a line."""
    return len(wanted & found) / (len(wanted) + len(found - wanted) / 10 or 1)
