"""The code that is being looked at, and whether a text names it."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from pathlib import Path, PurePosixPath

from memory.anchors.outline import Symbol, any_defined_elsewhere
from memory.anchors.symbols import Name

FEW_SYMBOLS = 8
"""Whoever looks at no more than these is taken to care about each."""
SHORT_NAME = 4
"""A name such as `run` or `main` may belong to any library, even if the repository defines it once."""
LONG_WORD = 7
"""A longer word in the task is taken for the symbol of that name, though it is not written as code."""
COMPOUND = re.compile(r"[^\W_]_+[^\W_]|[a-z\d][A-Z]|[A-Z]{2}[a-z]")
CODE_NAME = re.compile(r"\b([A-Za-z_]\w{4,60})(\()?", re.ASCII)
MOST_NAMES = 20
NAMED_BY_FOLDER = ("__init__", "index", "mod", "main", "lib")


class Attention(IntEnum):
    """How likely it is that the task is about a symbol."""

    NONE = 0
    """It is one of many in view, and the task names others."""
    AMONG_MANY = 1
    AMONG_FEW = 2
    ASKED = 3
    """The task or a traceback names it."""


@dataclass
class View:
    root: Path
    path: str
    outline: Sequence[Symbol]
    """All of the file's symbols."""
    symbols: Sequence[Symbol]
    """Those that are in view."""
    task: str = ""
    """What the user has asked for."""
    framed: Sequence[Symbol] = ()
    """Those that a traceback names."""
    _ambiguous: dict[str, bool] = field(default_factory=dict)

    @cached_property
    def asked(self) -> set[Name]:
        named = (symbol for symbol in self.symbols if self._is_in_task(symbol.name[-1]))
        return {symbol.name for symbol in (*named, *self.framed)}

    def attention(self, names: Collection[Name]) -> Attention:
        if self.asked.intersection(names):
            return Attention.ASKED
        if len(self.symbols) <= FEW_SYMBOLS:
            return Attention.AMONG_FEW
        return Attention.NONE if self.asked else Attention.AMONG_MANY

    @cached_property
    def attentions(self) -> dict[Name, Attention]:
        return {symbol.name: self.attention([symbol.name]) for symbol in self.symbols}

    @cached_property
    def module(self) -> str:
        path = PurePosixPath(self.path)
        return (path.stem in NAMED_BY_FOLDER and path.parent.name) or path.stem

    def is_named_in(self, text: str) -> bool:
        """Whether a text names the file, as `calc.py` or `shop/calc.py` but not as `other/calc.py`."""
        name = re.escape(PurePosixPath(self.path).name)
        written = re.findall(rf"(?<![\w./-])[\w./-]{{0,200}}?(?<![\w.-]){name}(?!\w)", text, re.ASCII)
        paths = (re.sub(r"^(?:\.{0,2}/)+", "", path) for path in written)
        return any(f"/{self.path}".endswith(f"/{path}") or path.endswith(f"/{self.path}") for path in paths)

    def is_meant(self, symbol: Symbol, text: str) -> bool:
        """Whether a text that has a symbol's name means this symbol, and not another of that name."""
        *owners, name = symbol.name
        if owners and sum(other.name[-1] == name for other in {s.name: s for s in self.outline}.values()) > 1:
            return _has_word(text, owners[-1])
        if self.is_named_in(text) or any(f"{owner}.{name}" in text for owner in (self.module, *owners)):
            return True
        if owners and is_written_in(text, owners[-1]):
            return True
        # A field such as `other` or `value` is also what countless arguments are called.
        is_distinct = not owners or bool(COMPOUND.search(name)) or f"{name}(" in text
        return is_distinct and not self._is_ambiguous(name)

    def is_about_other_code(self, text: str) -> bool:
        """Whether a text that names nothing in view names a symbol that is out of it."""
        written = (name for name, call in CODE_NAME.findall(text) if call or COMPOUND.search(name))
        names = [name for name, _ in Counter(written).most_common(MOST_NAMES)]
        if any(symbol.name[-1] in names for symbol in self.symbols):
            return False
        if any(symbol.name[-1] in names for symbol in self.outline):
            return True
        return not self.is_named_in(text) and any_defined_elsewhere(self.root, names, self.path)

    def _is_in_task(self, name: str) -> bool:
        return is_written_in(self.task, name) or (len(name) > LONG_WORD and _has_word(self.task, name))

    def _is_ambiguous(self, name: str) -> bool:
        if name not in self._ambiguous:
            is_common = name.startswith("__") or len(name) <= SHORT_NAME
            self._ambiguous[name] = is_common or any_defined_elsewhere(self.root, [name], self.path)
        return self._ambiguous[name]


def spellings(name: str) -> tuple[str, ...]:
    """How a name is told from a word: `parse_row` by itself, and `advance` only if it is written as code."""
    if COMPOUND.search(name) or name.startswith("_"):
        return (name,)
    return (f"{name}(", f"`{name}", f"{name}`", f".{name}", f"::{name}", f"{name} function", f"{name} method")


def is_written_in(text: str, name: str) -> bool:
    if name not in text:
        return False
    return any(_has_word(text, spelling) for spelling in spellings(name))


def _has_word(text: str, word: str) -> bool:
    # Some scripts put no space between a name and the next word, so only ASCII continues one.
    before, after = (r"(?<!\w)" if re.match(r"\w", word) else ""), (r"(?!\w)" if re.search(r"\w$", word) else "")
    return re.search(before + re.escape(word) + after, text, re.ASCII) is not None
