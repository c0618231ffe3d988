"""The words of a query that are worth looking up, and where a text has them."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise

from memory.index.keywords import parts_of
from memory.text.words import LETTER, MARKS, STOP_WORDS, UNSPACED, folded, stem_of
from memory.types import Span

# Such wide ranges take milliseconds to compile, which a query in ASCII is spared.
_WORD = rf"(?P<unspaced>[{UNSPACED}]{{2,}})|[{UNSPACED}]|{LETTER}+"
_ASCII_WORD = r"[A-Za-z0-9]+"
_SPACED_WORD = rf"(?:[^\W_]|[{MARKS}])+"
_INFLECTED = r"[^\W\d\x00-\u036f]{5,}"
"""A word of an alphabet such as the Russian or the Greek, whose endings FTS5's English stemmer leaves on."""
_JOINED = re.compile(r"(?<![A-Za-z\d])[A-Za-z\d]++(?:[_./-]++[A-Za-z\d]++)+")

_CODE_NAME = re.compile(r"[a-z][A-Z]|[A-Za-z]\d|\w_+[A-Za-z\d]|[A-Za-z\d]{2}[./][A-Za-z]")
_OTHER_NAME = re.compile(r"`[^`]+`|(?<![\w-])--[a-z]|\w\(|\d\d|\b[A-Z]{3}|(?<=\w )[A-Z][a-z]")
SHORTEST_STEM = 4
ENDING = 2


def content_words(text: str) -> list[tuple[str, Span]]:
    """Its words in lower case, without stop words unless it has no others."""
    words = [(word.lower(), span) for word, span in words_in(text)]
    return [(word, span) for word, span in words if word not in STOP_WORDS] or words


def stems_in(text: str) -> set[str]:
    """What it is about: the stems of its content words, without its numbers."""
    return {stem_of(folded(word)) for word, _ in content_words(text) if not word.isdigit()}


def length_in_words(text: str) -> float:
    """How many different content words it has. Pairs of characters overlap, so two of them make one word."""
    words = {word.lower() for word, _ in words_in(text)} - STOP_WORDS
    return sum(0.5 if " " in word else 1 for word in words)


def phrases_in(text: str) -> list[str]:
    """Its paths and its dotted, hyphenated and snake_case names, each as its words in a row."""
    return [_in_a_row(name) for name in _JOINED.findall(text)]


def code_names_in(text: str) -> set[str]:
    """Those of its words and phrases that are spelled as only code is: `parseConfig`, `max_retries`, `src/app.py`."""
    spelled = (*_JOINED.findall(text), *re.findall(_ASCII_WORD, text))
    return {_in_a_row(name) for name in spelled if _CODE_NAME.search(name)}


def has_name(text: str) -> bool:
    """Whether it has code, a flag, a number or a proper noun in it."""
    return bool(_CODE_NAME.search(text) or _OTHER_NAME.search(text))


def in_any_form(word: str) -> str:
    """What to look a word up by: itself, or its beginning and a star."""
    if word.isascii() or not re.fullmatch(_INFLECTED, word):
        return word
    return f"{word[: max(len(word) - ENDING, SHORTEST_STEM)]}*"


def matches(query: str, text: str) -> list[Span]:
    """Where the text has the query's words, in any of their usual forms. In order, and never overlapping."""
    wanted = {stem_of(folded(word)) for word, _ in content_words(unicodedata.normalize("NFKC", query))}
    found = [span for word, span in words_in(text) if stem_of(folded(word)) in wanted]
    if not query.isascii():
        found += [character.span() for character in re.finditer(f"[{UNSPACED}]", text) if character[0] in wanted]
    spans: list[Span] = []
    for start, stop in sorted(found):
        if spans and start <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(stop, spans[-1][1])
        else:
            spans.append((start, stop))
    return spans


def words_in(text: str) -> Iterator[tuple[str, Span]]:
    """Its words, and after a camelCase name its parts. In a script without spaces, each pair of characters."""
    for match in re.finditer(_word_for(text), text):
        word, start = match[0], match.start()
        if match.lastgroup == "unspaced":
            yield from ((" ".join(pair), (at, at + 2)) for at, pair in enumerate(pairwise(word), start))
            continue
        yield word, match.span()
        for part in parts_of(word):
            yield part, (start, start + len(part))
            start += len(part)


def _in_a_row(name: str) -> str:
    return " ".join(re.split(r"[_./-]+", name.lower()))


def _word_for(text: str) -> str:
    """The simplest pattern that will do. The full one takes long to compile, for a quick command."""
    if text.isascii():
        return _ASCII_WORD
    return _WORD if any(character >= UNSPACED[0] and character.isalnum() for character in set(text)) else _SPACED_WORD
