"""Changing a JSON text in place, so that its comments and its layout stay."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

STRING_OR_COMMENT = re.compile(r'("[^"\\]*(?:\\.[^"\\]*)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
BETWEEN = re.compile(r"[\s,:]*")
INDENT = re.compile(r"^[ \t]+(?=\")", re.MULTILINE)
GONE = object()

_Pairing = tuple[list[object], list[tuple[str, object]]]
"""What each member becomes, and the members to add, each with the text that goes before its value."""


def without_comments(text: str) -> str:
    """With spaces in their place, so that every position is the same."""
    return STRING_OR_COMMENT.sub(lambda match: match[1] or re.sub(r".", " ", match[0]), text)


def changed_to(text: str, value: object) -> str:
    """`text`, which is valid, with only the changes that make it mean `value`."""
    blank = without_comments(text)
    indent = INDENT.search(blank)
    editor = _Editor(text, blank, indent[0] if indent else "  ", "\r\n" if "\r\n" in text else "\n")
    (whole,) = editor.members(0, len(text), has_names=False)
    return text[: whole.start] + editor.rewritten(whole, value, 0) + text[whole.end :]


class _Member(NamedTuple):
    gap: str
    """The space and the comments before it, without the comma."""
    name: str | None
    value: Any
    first: int
    """Where its name starts, or with none its value."""
    start: int
    end: int


@dataclass(frozen=True)
class _Editor:
    text: str
    blank: str
    indent: str
    newline: str

    def members(self, at: int, stop: int, *, has_names: bool) -> Iterator[_Member]:
        read = json.JSONDecoder().raw_decode
        while (first := self._next(at)) < stop:
            comma = self.blank.find(",", at, first)
            gap = self.text[at:first] if comma < 0 else self.text[at:comma] + self.text[comma + 1 : first]
            name, at = read(self.blank, first) if has_names else (None, first)
            value, at = read(self.blank, start := self._next(at))
            yield _Member(gap, name, value, first, start, at)

    def rewritten(self, old: _Member, new: object, depth: int) -> str:
        if old.value is new or old.value == new:
            return self.text[old.start : old.end]
        if not (isinstance(new, dict | list) and isinstance(old.value, type(new))):
            return self._dumped(new, depth)
        members = list(self.members(old.start + 1, old.end - 1, has_names=isinstance(new, dict)))
        last_gap = self.text[members[-1].end if members else old.start + 1 : old.end - 1]
        values, added = _by_name(members, new) if isinstance(new, dict) else _by_position(members, new)
        parts, comments = list[str](), ""
        for member, value in zip(members, values, strict=True):
            if value is GONE:
                comments = self._joined(comments, member.gap).rstrip()
            else:
                name = self.text[member.first : member.start]
                parts.append(self._joined(comments, member.gap + name + self.rewritten(member, value, depth + 1)))
                comments = ""
        comments, ending = self._joined(comments, last_gap).rstrip(), last_gap[len(last_gap.rstrip()) :]
        for name, value in added:
            parts.append(comments + self._line(depth + 1) + name + self._dumped(value, depth + 1))
            comments = ""
        if not (members or ending):
            ending = self._line(depth)
        inside = ",".join(parts) + self._joined(comments, ending) if parts or comments else ""
        return self.text[old.start] + inside + self.text[old.end - 1]

    def _next(self, at: int) -> int:
        between = BETWEEN.match(self.blank, at)
        return between.end() if between else at

    def _joined(self, comments: str, rest: str) -> str:
        """A comment that ran to the end of its line must not swallow what now follows it."""
        is_open = "//" in comments.rpartition("\n")[2] and not rest.lstrip(" \t\r").startswith("\n")
        return comments + self.newline * is_open + rest

    def _line(self, depth: int) -> str:
        return self.newline + self.indent * depth

    def _dumped(self, value: object, depth: int) -> str:
        return json.dumps(value, indent=self.indent, ensure_ascii=False).replace("\n", self._line(depth))


def _by_name(members: list[_Member], new: dict[Any, object]) -> _Pairing:
    names = {member.name for member in members}
    added = [(f"{json.dumps(name, ensure_ascii=False)}: ", value) for name, value in new.items() if name not in names]
    return [new.get(member.name, GONE) for member in members], added


def _by_position(members: list[_Member], new: list[object]) -> _Pairing:
    """If the list has become shorter, those go that are not the next one wanted."""
    values, waiting = list[object](), list(new)
    for number, member in enumerate(members):
        is_spare = len(members) - number > len(waiting)
        values.append(GONE if is_spare and waiting[:1] != [member.value] else waiting.pop(0))
    return values, [("", value) for value in waiting]
