"""Hashes by which another machine finds a forgotten phrase, fact or core line in its text, without being told it."""

import hmac
import html
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import unquote

from memory.forget.matching import MARKUP, WORD
from memory.text.words import canonical

BLANK = "x"
ESCAPED = re.compile(r"(?:\\+u[0-9a-f]{4})+", re.IGNORECASE)


@dataclass(frozen=True)
class Clues:
    key: str
    lines: tuple[str, ...] = ()
    """The hashes of the core items' keys."""
    phrase: str | None = None
    """The hash of its words."""
    shape: str = ""
    """The phrase with each letter and digit blanked. It says which runs of words to try, and tells `C++` from `C`."""
    lengths: tuple[int, ...] = ()
    """Of its words."""
    substring: bool = False
    facts: tuple[str, ...] = ()
    """The hashes of the texts that were named by their id. Another machine may have saved the same under another."""

    @staticmethod
    def of(phrase: str | None, lines: Iterable[str], *, substring: bool = False, facts: Iterable[str] = ()) -> "Clues":
        key, phrase = os.urandom(16).hex(), _lower(phrase or "")
        hashes = tuple(_hash(key, line) for line in lines)
        if not (words := WORD.findall(phrase)):
            return Clues(key, hashes, facts=tuple(_hash(key, canonical(text)) for text in facts))
        shape = WORD.sub(lambda word: BLANK * len(word[0]), phrase)
        return Clues(key, hashes, _hash(key, " ".join(words)), shape, tuple(map(len, words)), substring)

    def has_line(self, item_key: str) -> bool:
        return _hash(self.key, item_key) in self.lines

    def has_fact(self, text: str) -> bool:
        return _hash(self.key, canonical(text)) in self.facts

    def phrase_in(self, texts: Iterable[str]) -> str | None:
        """The phrase, if one of these texts has its words."""
        if self.phrase is None:
            return None
        for text in texts:
            for words in {words for reading in _readings(text) for words in self._runs.findall(reading)}:
                if _hash(self.key, words) == self.phrase:
                    return self.shape.replace("%", "%%").replace(BLANK, "%s") % tuple(words.replace(" ", ""))
        return None

    @cached_property
    def _runs(self) -> re.Pattern[str]:
        run, edge = " ".join(rf"\S{{{length}}}" for length in self.lengths), "" if self.substring else " "
        return re.compile(f"{edge}(?=({run}){edge})")


def _readings(text: str) -> Iterator[str]:
    """Its words, with a space around each: as they stand, and without escapes and markup."""
    unescaped = html.unescape(html.unescape(unquote(unquote(ESCAPED.sub(_unescaped, text)))))
    for reading in {text, re.sub(MARKUP, " ", unescaped, flags=re.IGNORECASE)}:
        yield f" {' '.join(WORD.findall(_lower(reading)))} "


def _unescaped(escapes: re.Match[str]) -> str:
    return bytes.fromhex(re.sub(r"\\+[uU]", "", escapes[0])).decode("utf-16-be", "replace")


def _lower(text: str) -> str:
    return unicodedata.normalize("NFC", text).lower()


def _hash(key: str, text: str) -> str:
    return hmac.digest(key.encode(), text.encode(errors="replace"), "sha256")[:16].hex()
