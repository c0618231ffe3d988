"""Which of a file's lines a result shows: one page of it, or those that an edit changed."""

import re

from agent.formats.numbering import ARROW, passage
from agent.tool import Output, ToolError
from agent.workspace import diffs

FOOTER_ROOM = 120
CHANGE_CONTEXT = 2
MOST_CHANGED_LINES = 40
SHOWN_OF_A_CHANGED_LINE = 200


def page(text: str, offset: int, limit: int | None, column: int, characters: int) -> Output:
    """It has at most `characters`, once its lines are numbered."""
    lines = diffs.lines_of(text)
    if offset > max(len(lines), 1):
        raise ToolError(f"`offset` is past the end: the file has {_count(len(lines))}.")
    if not lines:
        return Output("[The file is empty.]", "empty")
    room = max(characters - FOOTER_ROOM, FOOTER_ROOM)
    first, *rest = lines[offset - 1 :][:limit]
    shown = [first[column - 1 :]]
    if len(shown[0]) > room:
        footer = f"[Line {offset} goes on. Continue with offset={offset}, column={column + room}.]"
        text = f"{passage(offset, [shown[0][:room]])}\n{footer}"
        return Output(text, f"part of line {offset}", lines=range(offset, offset + 1))
    room -= len(shown[0])
    for number, line in enumerate(rest, offset + 1):
        room -= len(f"{number}{ARROW}{line}")
        if room < 0:
            break
        shown.append(line)
    last = offset + len(shown) - 1
    span = f"{offset}-{last} of {len(lines)}"
    footer = f"\n[Lines {span}. Continue with offset={last + 1}.]" if last < len(lines) else ""
    summary = _count(last) if len(shown) == len(lines) else f"lines {span}"
    return Output(passage(offset, shown) + footer, summary, lines=range(offset, last + 1))


def changed_lines(before: str, after: str) -> str:
    """Each changed place as it now reads, with a little around it."""
    old, new = diffs.lines_of(before), diffs.lines_of(after)
    head, tail = (max(count - CHANGE_CONTEXT, 0) for count in diffs.shared_ends(old, new))
    hunks = diffs.LineMatcher(old[head : len(old) - tail], new[head : len(new) - tail])
    spans = [(head + hunk[0][3], head + hunk[-1][4]) for hunk in hunks.get_grouped_opcodes(CHANGE_CONTEXT)]
    passages, room = [], MOST_CHANGED_LINES
    for start, stop in spans:
        if shown := new[start : min(stop, start + room)]:
            passages.append(passage(start + 1, [*map(_cut, shown)]))
        room -= stop - start
        if room < 0:
            passages.append(f"[More changed, as far as line {spans[-1][1]}.]")
            break
    return "\n…\n".join(passages)


def _cut(line: str) -> str:
    return re.sub(rf"\A(.{{{SHOWN_OF_A_CHANGED_LINE}}}).+", r"\1…", line)


def _count(lines: int) -> str:
    return "1 line" if lines == 1 else f"{lines} lines"
