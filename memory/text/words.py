"""Comparing what two texts say, without a model."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from memory.types import Span

UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af\uf900-\ufaff"
"""Scripts that put no spaces between words, or none before particles, as a regular expression's character ranges."""

MARKS = r"\u0300-\u036f\u0900-\u0963\u0981-\u0dff"
"""Accents, and the scripts whose vowel signs a regular expression does not take for letters."""

LETTER = rf"(?:[^\W_{UNSPACED}]|[{MARKS}])"
"""What a word goes on with, accents and vowel signs included."""
SENTENCE_END = re.compile(r"\n|(?<=[。！？])|(?<=[.!?])(?<!\be\.g\.)(?<!\bi\.e\.)(?<!\bvs\.)[ \t]")
WORD = rf"[{UNSPACED}]+|{LETTER}+"
"""Left uncompiled until it is used: its wide ranges would slow every start."""
STOP_WORDS = frozenset(
    """
    a about after again all also am an and any are aren as at be because been before being both but by can could couldn
    d did didn do does doesn doing don during each for from had hadn has hasn have haven having he her here hers him his
    how i if in into is isn it its just ll m me more most my no nor not of on once only or other our ours out over own
    re s same she should shouldn so some such t than that the their theirs them then there these they this those through
    to too under until up us ve very was wasn we were weren what when where which while who whom whose why will with
    would wouldn you your yours
    """.split()  # noqa: SIM905
)
LIGHT_WORDS = frozenset(
    """
    always never ever please now must use uses used using user users prefer prefers preferred want wants wanted need
    needs needed remember rule rules
    """.split()  # noqa: SIM905
)
"""They say that something is a rule, and not what it is about."""
ENDINGS = (
    (r"(?<=..)ies$", "y"),
    (r"(?<=..)(?<!s)s$", ""),
    (r"(?<=....)(?:at(?:ion|ing|ed|e)|ence|ly)$", ""),
    (r"(?<=..)(?:ing|ed|e)$", ""),
    (r"(?<=..[aiu])s$", ""),
)
"""Taken off in turn. The last makes "statuses" meet "status", which has lost its own "s"."""


def canonical(text: str) -> str:
    """The same for texts that differ only in case, spacing and final punctuation."""
    return " ".join(unicodedata.normalize("NFC", text).casefold().split()).rstrip(" .!?;,…。！？")


def folded(text: str) -> str:
    """Without accents and letter case."""
    if text.isascii():
        return text.lower()
    letters = (letter for letter in unicodedata.normalize("NFKD", text) if not "\u0300" <= letter <= "\u036f")
    return unicodedata.normalize("NFC", "".join(letters)).casefold()


def spans_of(quotes: Iterable[str], text: str) -> list[Span]:
    """Where each of those that the text has first stands, in order."""
    return sorted((at, at + len(quote)) for quote in quotes if (at := text.find(quote)) >= 0)


def sentences(text: str) -> Iterator[Span]:
    start = 0
    for stop in (*(match.start() for match in SENTENCE_END.finditer(text)), len(text)):
        piece = text[start:stop]
        if piece.strip():
            yield stop - len(piece.lstrip()), start + len(piece.rstrip())
        start = stop


def gist_of(text: str) -> frozenset[str]:
    """What a text is about: the stems of its telling words. In a script without spaces, each pair of characters."""
    stems = set()
    for word in re.findall("[a-z0-9]+" if text.isascii() else WORD, folded(text)):
        if not word.isascii() and re.match(f"[{UNSPACED}]", word):
            stems |= {word[at : at + 2] for at in range(max(len(word) - 1, 1))}
        elif word not in STOP_WORDS and word not in LIGHT_WORDS:
            stems.add(stem_of(word))
    return frozenset(stems)


def restates(claim: str, source: str) -> bool:
    """Whether `source` has most of what `claim` is about. That says nothing of whether they agree."""
    return is_mostly_in(gist_of(claim), gist_of(source))


def is_mostly_in(claim: frozenset[str], source: frozenset[str]) -> bool:
    """`restates`, for whoever compares many texts with many and so keeps their gists."""
    return bool(claim) and len(claim & source) >= len(claim) / 2


def stem_of(word: str) -> str:
    """Enough to match a word's inflections with each other; not meant to be read."""
    if len(word) < 3 or not word.isalpha():
        return word
    for ending, replacement in ENDINGS:
        word = re.sub(ending, replacement, word)
    return re.sub(r"(.)\1$", r"\1", word.replace("y", "i"))
