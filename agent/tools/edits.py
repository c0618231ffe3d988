"""Finding what an edit is to replace, when the model's copy of it may be slightly off."""

import re
import unicodedata
from dataclasses import dataclass, replace
from itertools import accumulate

from agent.formats.notebooks import Notebook
from agent.formats.numbering import has_numbers, without_numbers
from agent.tool import ToolError
from agent.workspace import diffs
from memory.text.shorten import head_and_tail

NEAREST_LIMIT = 3000
NAMED_CHARACTERS = 5
LOOK_ALIKES = {
    " ": "\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000",
    "'": "\u2018\u2019\u02bc",
    '"': "\u201c\u201d",
    "-": "\u2010\u2011\u2012\u2013\u2014\u2212",
}
WORD = re.compile(r"\w+|\W")
TO_PLAIN = {ord(character): plain for plain, characters in LOOK_ALIKES.items() for character in characters}


@dataclass(frozen=True)
class Edit:
    old: str
    new: str
    every: bool = False
    note: str = ""
    """How it differs from what the model asked for."""

    def fitted(self, text: str) -> "Edit":
        """With `old` as `text` spells it, if it is there in some spelling."""
        edit = replace(self, new=self.new.replace("\r\n", "\n"))
        if edit.old in text:
            return edit
        edit = replace(edit, old=edit.old.replace("\r\n", "\n"))
        attempts = [edit]
        if has_numbers(edit.old) and (old := without_numbers(edit.old)).strip():
            note = " Line numbers are not in the file, so they were taken out of `old` and `new`."
            attempts.append(Edit(old, without_numbers(edit.new), edit.every, note))
        return next(filter(None, (attempt._as_spelled_in(text) for attempt in attempts)), attempts[-1])

    def check(self, name: str, text: str) -> None:
        """Raise `ToolError` unless it changes `text`, and just where it is meant to."""
        if not self.old:
            raise ToolError("`old` is empty. Quote the text to replace, or use write_file for a whole file.")
        first = text.find(self.old)
        if first < 0:
            raise ToolError(self._miss(name, text))
        if not self.every and (second := text.find(self.old, first + 1)) >= 0:
            one, other = (text.count("\n", 0, position) + 1 for position in (first, second))
            raise ToolError(
                f"`old` occurs {max(text.count(self.old), 2)} times in {name}, first at lines {one} and {other}. "
                "Include more of the lines around it, or set `all`."
            )
        if self.old == self.new:
            raise ToolError(f"`old` and `new` are the same, line endings aside, so nothing would change.{self.note}")

    def in_cells(self, name: str, notebook: Notebook) -> tuple[str, str]:
        """The notebook's new text, and the note. Only sources change, so an output that repeats `old` is no match."""
        # A cell is shown with a line break at its end, which its source seldom has.
        sources = [source.removesuffix("\n") + "\n" for source in notebook.sources]
        edit = self.fitted("\0".join(sources))
        cells = [index for index, source in enumerate(sources) if edit.old in source]
        if not cells and edit.old in notebook.text:
            raise ToolError("`old` must lie within one cell's source, without its `# %%` heading or its output.")
        is_unique = sum(source.count(edit.old) for source in sources) == 1
        edit.check(name, sources[cells[0]] if is_unique else notebook.text)
        changed = {index: sources[index].replace(edit.old, edit.new).removesuffix("\n") for index in cells}
        return notebook.with_sources(changed), f"{edit.note} No cell was run, so outputs are as they were."

    def _as_spelled_in(self, text: str) -> "Edit | None":
        """A model reads a no-break space or a curly quote, and writes the plain one."""
        if self.old in text:
            return self
        plain, sought = text.translate(TO_PLAIN), self.old.translate(TO_PLAIN)
        start = plain.find(sought)
        old = text[start : start + len(sought)]
        if start < 0 or plain.count(sought) != text.count(old):
            return None
        new = "".join(
            old[first:last] if kind == "equal" else self.new[new_first:new_last]
            for kind, first, last, new_first, new_last in _differences(self.old, self.new)
        )
        unlike = _named({theirs for theirs, ours in zip(old, self.old, strict=True) if theirs != ours})
        return Edit(old, new, self.every, f"{self.note} The file has {unlike} where `old` has a look-alike.")

    def _miss(self, name: str, text: str) -> str:
        near = diffs.nearest(text, self.old)
        if near is None:
            return f"`old` is not in {name}, nor anything like it. Read the file again."
        unusual = _named({character for character in near[1] if _is_easily_missed(character)} - set(self.old))
        hint = f" Mind the file's {unusual}." if unusual else ""
        passage = head_and_tail(near[1], NEAREST_LIMIT)
        return f"`old` is not in {name}.{hint} The nearest match, at line {near[0]}, is:\n{passage}"


def _differences(old: str, new: str) -> list[tuple[str, int, int, int, int]]:
    """Word by word, since comparing the characters of a long text takes minutes."""
    old_words, new_words = (WORD.findall(text) for text in (old, new))
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (old_words, new_words))
    opcodes = diffs.LineMatcher(old_words, new_words).get_opcodes()
    return [(kind, old_at[a], old_at[b], new_at[c], new_at[d]) for kind, a, b, c, d in opcodes]


def _is_easily_missed(character: str) -> bool:
    return not character.isascii() or not (character.isprintable() or character in "\n\t")


def _named(characters: set[str]) -> str:
    """Those that can't be seen come first."""
    listed = sorted(characters, key=lambda each: (unicodedata.category(each)[0] not in "CZM", each))[:NAMED_CHARACTERS]
    return ", ".join(f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in listed)
