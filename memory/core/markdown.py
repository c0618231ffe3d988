"""Edits to a core file's text: headings, with a list of short items under each."""

import re

from memory.errors import InputError
from memory.text.words import canonical
from memory.types import Scope, Span

DEFAULT_SECTION = "Project"
HEADING = re.compile(r"(#{1,6})\s+(.*?)(?:\s+#+)?[\s:]*")
FENCE = re.compile(r"\s*(```|~~~)[^`]*")
BULLET = re.compile(r"\s*[-*+](\s+|$)")


def items(text: str) -> list[str]:
    """The lines that say something, without their bullets."""
    lines = (_without_bullet(line) for line in text.split("\n") if not HEADING.fullmatch(line))
    return [line for line in lines if line]


def whole_items(text: str) -> list[str]:
    """As `items`, but the lines of a wrapped item stay together, exactly as they are in `text`."""
    return [text[start:stop] for start, stop in item_spans(text)]


def item_spans(text: str) -> list[Span]:
    spans: list[Span] = []
    start = 0
    for line in text.split("\n"):
        bullet, stop = BULLET.match(line), start + len(line.rstrip())
        if _without_bullet(line) and not HEADING.fullmatch(line):
            is_wrapped = spans and not bullet and line[0].isspace() and text.count("\n", spans[-1][1], start) == 1
            spans.append((spans.pop()[0] if is_wrapped else stop - len(_without_bullet(line)), stop))
        start += len(line) + 1
    return spans


def append(text: str, section: str, item: str) -> str:
    """Add an item at the end of a section, which is made if need be. An item that is there already is not added."""
    first, *rest = (line.rstrip() for line in item.strip().splitlines() or [""])
    new = [f"- {_without_bullet(first)}", *(f"  {line}" for line in rest if line)]
    if not items(new[0]):
        raise InputError("There is no text to add to core.")
    if set(map(canonical, whole_items("\n".join(new)))) <= set(map(canonical, whole_items(text))):
        return text

    title = title_of(section)
    lines = text.rstrip().split("\n") if text.strip() else []
    headings = _headings(lines)
    start = next((number for number, name in headings.items() if name == canonical(title)), None)
    if start is None:
        lines += [*([""] if lines else []), f"## {title}", *new]
    else:
        end = next((number for number in headings if number > start), len(lines))
        while not lines[end - 1].strip():
            end -= 1
        lines[end:end] = new
    return "\n".join(lines) + "\n"


def default_section(scope: Scope) -> str:
    return "User" if scope is Scope.GLOBAL else DEFAULT_SECTION


def title_of(section: str) -> str:
    return " ".join(section.lstrip("# \n").rstrip(": \n").split()) or DEFAULT_SECTION


def has_section(text: str, title: str) -> bool:
    return canonical(title) in _headings(text.split("\n")).values()


def replace(text: str, old: str, new: str) -> str:
    """Replace the one occurrence of `old`. A line that this leaves empty goes too."""
    before, after = lines_changed(text, old, new)
    start = text.rfind("\n", 0, text.index(old)) + 1
    stop = start + len(before)
    if _without_bullet(after):
        return text[:start] + after + text[stop:]
    if any(start <= first < stop < last for first, last in item_spans(text)):
        raise InputError("That item goes on in the next line of core. To remove it, give all of its lines as `old`.")
    return text[:start] + text[stop:].removeprefix("\n")


def lines_changed(text: str, old: str, new: str) -> tuple[str, str]:
    """The whole lines that a replacement touches, before and after it."""
    if not old.strip():
        raise InputError("`old` is empty. Give the exact text to replace; to add a line, append it.")
    if old not in text:
        raise InputError("`old` is not in core. Copy it exactly from core as it is now.")
    if (count := len(re.findall(f"(?={re.escape(old)})", text))) > 1:
        raise InputError(f"`old` occurs {count} times in core. Include more of its line.")
    head, _, tail = text.partition(old)
    head = head.rpartition("\n")[2]
    tail = "" if old.endswith("\n") else tail.partition("\n")[0]
    if old.endswith("\n") and not new.endswith("\n"):
        old = old.removesuffix("\n")
    return head + old + tail, head + new + tail


def _headings(lines: list[str]) -> dict[int, str]:
    """By line number. In a code block, `#` starts a comment."""
    headings, in_code = {}, False
    for number, line in enumerate(lines):
        if FENCE.fullmatch(line):
            in_code = not in_code
        elif not in_code and (match := HEADING.fullmatch(line)):
            headings[number] = canonical(match[2])
    return headings


def _without_bullet(line: str) -> str:
    bullet = BULLET.match(line)
    return line[bullet.end() if bullet else 0 :].strip()
