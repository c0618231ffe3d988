"""Finding a phrase in a text, however it is written there."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from html.entities import html5

from memory.text.words import LETTER, UNSPACED
from memory.types import Span

QUOTES = ("'‘’", '"“”')

# Tool output is often JSON, JSON within JSON, a URL, HTML, or coloured.
BACKSLASHES = r"\\{1,4}"
AFTER_AN_ESCAPE = (
    r"(?<=\\[nrt])|(?<=\\u(?:00[0-9ab]|[2-9a-f]..).)|(?<=%[0-7][0-9a-f])"
    r"|(?<=%25[0-7][0-9a-f])|(?<=%c2%[ab].)|(?<=%e2%8[01]%..)"
    r"|(?<=\[[mK])|(?<=[\[;]\dm)|(?<=[\[;]\d\dm)|(?<=;\d\d\dm)"
)
MARKUP = "|".join(
    (
        r"\\(?:[nrt]|u00a0|u20[0-2].)|%(?:25)?(?:2[0-9a-f]|3[a-f]|0[9ad])|%c2%a0|%e2%80%..",
        r"&(?:nbsp|amp|quot|apos|[lr][sd]quo|[mn]dash|#0*(?:160|3[249])|#x0*(?:a0|2[027]));",
        r"(?:\x1b|\\u001b)\[[\d;]*[mK]",
        r"</?(?:a|b|i|u|p|br|em|strong|span|code|mark)(?:\s[^<>]{0,200})?/?>",
        r"\]\([./#]*[^\W_][^)\s]{0,500}\)",  # Where a Markdown link leads.
        r"\d{1,9}→",  # A line's number, which a model copied from a file that it read.
    )
)
GAP = rf"(?:[^\w\u0300-\u036f\u0900-\u0963\u0981-\u0dff]|_|{MARKUP})"
"""What may stand between two words: anything but a letter or a digit."""
BREAK = rf"(?:[\s*_`#>/\\]|{MARKUP})"
"""What may stand inside a word of a script with no spaces, where a line can be wrapped anywhere."""
EMPHASIS = "[*_`]{0,3}"
EMPHASISED = re.compile(r"(?<!\S)(\*{1,3}|`)(\w(?:[^*`]*\w)?)\1(?!\w)")

WORD = re.compile(rf"[{UNSPACED}]|{LETTER}+")
SHORTEST_TELLING = 12
"""A shorter text, such as `return x`, may turn up anywhere by chance."""

LEGACY_ENCODINGS = (
    *(f"cp{page}" for page in (*range(1250, 1259), 437, 850, 852, 866, 874, 932, 949)),
    *(f"iso8859-{part}" for part in (2, 5, 7, 15)),
    *("koi8-u", "mac-roman", "euc-jp", "gb18030", "big5hkscs"),
)


def pattern_for(phrase: str, *, substring: bool = False) -> re.Pattern[str]:
    """Matches the phrase's whole words in any letter case and Unicode form, across punctuation, markup and space.

    The phrase's own punctuation has to be there, but for emphasis and commas: `C++` is not `C`.
    """
    phrase = re.sub(r"(?<=\w),(?=\s)", "", EMPHASISED.sub(r"\2", phrase.strip()))
    spellings = {unicodedata.normalize(form, case) for form in ("NFC", "NFD") for case in (phrase, phrase.casefold())}
    words = "|".join(map(_pattern_of, sorted(spellings)))
    starts = rf"(?:(?<!{LETTER})|{AFTER_AN_ESCAPE})" if not substring and re.match(LETTER, phrase[0]) else ""
    ends = rf"(?!{LETTER})" if not substring and re.match(LETTER, phrase[-1]) else ""
    # The look-ahead changes nothing but the speed: most places fail it at once.
    first = "|".join(sorted({_pattern_of(spelling.split()[0]) for spelling in spellings}))
    return re.compile(f"(?={first}){starts}(?:{words}){ends}", re.IGNORECASE)


def is_in_legacy_text(data: bytes, phrase: str, pattern: re.Pattern[str]) -> bool:
    """Bytes don't say which code page they are in, so each that can spell the phrase is tried."""
    letters = "".join(filter(str.isalpha, unicodedata.normalize("NFC", phrase)))
    if phrase.isascii() or data.decode(errors="ignore").encode() == data:
        return False
    spellings = {}
    for encoding in LEGACY_ENCODINGS:
        with suppress(UnicodeEncodeError):
            letters.encode(encoding)
            spellings[(phrase.lower() + phrase.upper()).encode(encoding, "ignore")] = encoding
    return any(pattern.search(data.decode(encoding, "replace")) for encoding in spellings.values())


def words_of(text: str) -> str:
    """Its words alone, with a space around each, so that `in` finds whole words."""
    return f" {' '.join(WORD.findall(text)).casefold()} "


def places_of(texts: Iterable[str], text: str) -> Iterator[Span]:
    """Where `text` repeats one of these word for word. Unlike a pattern, this is quick for many and for long ones."""
    flat = words_of(text)
    if not (repeated := [words for words in map(words_of, texts) if words.strip() and words in flat]):
        return
    spans = [match.span() for match in WORD.finditer(text)]
    for words in repeated:
        at = -1
        while (at := flat.find(words, at + 1)) >= 0:
            first = flat.count(" ", 0, at)
            yield spans[first][0], spans[first + words.count(" ") - 2][1]


def _pattern_of(phrase: str) -> str:
    first, *rest = words = phrase.split()
    pattern = _pattern_of_word(first)
    for before, word in zip(words, rest, strict=False):
        times = "*?" if _is_unspaced(before[-1] + word[0]) else "+?"
        # Atomic, or a phrase of dashes would take for ever on a line of them.
        pattern += f"(?>{GAP}{times}{_pattern_of_word(word)})"
    return pattern


def _pattern_of_word(word: str) -> str:
    pieces = re.findall(r"\\+|.", word)
    pattern = ""
    for before, piece in zip(["", *pieces], pieces, strict=False):
        if before and _is_unspaced(before + piece):
            pattern += f"{BREAK}*"
        elif before and before.isalnum() != piece.isalnum():
            pattern += EMPHASIS
        pattern += r"(?:\\|%5c)+" if piece[0] == "\\" else _written_any_way(piece)
    return pattern


def _is_unspaced(characters: str) -> bool:
    return not characters.isascii() and re.search(f"[{UNSPACED}]", characters) is not None


@cache
def _written_any_way(character: str) -> str:
    if character.isascii() and character.isalnum():
        return character
    alike = next((group for group in QUOTES if character in group), character)
    forms = sorted({form for one in alike for form in (one, one.lower(), one.upper()) if len(form) == 1})
    units = (re.findall("....", form.encode("utf-16-be", "surrogatepass").hex()) for form in forms)
    escaped = ("".join(rf"{BACKSLASHES}u{unit}" for unit in each) for each in units)
    plain = (f"(?:{BACKSLASHES})?{form}" if form in '"/' else re.escape(form) for form in forms)
    # The plain form comes last, since `&` is also how `&amp;` begins.
    return f"(?:{'|'.join((*escaped, *map(_in_a_url, forms), *map(_in_html, forms), *plain))})"


def _in_a_url(character: str) -> str:
    """Or in a URL within a URL."""
    return "".join(f"%(?:25)?{byte:02x}" for byte in character.encode(errors="surrogatepass"))


def _in_html(character: str) -> str:
    names = (name for name, meaning in html5.items() if meaning == character and name.endswith(";"))
    references = (f"#0*{ord(character)};", f"#x0*{ord(character):x};", *names)
    return f"&(?:amp;)?(?:{'|'.join(references)})"
