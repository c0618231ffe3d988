"""Splitting what follows a slash command into the words that a shell would pass."""

import io
import os
import re
import shlex
from collections.abc import Mapping

from memory import InputError

WHOLLY_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")


def split(text: str) -> list[str]:
    words, rest = [], text.lstrip()
    while rest:
        word, rest = _first_word(rest)
        words.append(word)
    return words


def split_before_sentence(text: str, takes_a_value: Mapping[str, bool]) -> list[str]:
    """Options count only at the start. The sentence after them stays as typed, with any `-y` or apostrophe in it."""
    words, rest = [], text.lstrip()
    while re.split(r"[\s=]", rest)[0] in (*takes_a_value, "--help", "--"):
        option, rest = _first_word(rest)
        if option == "--":
            break
        words.append(option)
        if rest and takes_a_value.get(option):
            value, rest = _first_word(rest)
            words.append(value)
    return [*words, "--", rest[1:-1] if WHOLLY_QUOTED.fullmatch(rest) else rest] if rest else words


def _first_word(text: str) -> tuple[str, str]:
    """The word, and the text after it."""
    stream = io.StringIO(text)
    lexer = shlex.shlex(stream, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        word = next(lexer)
    except ValueError as error:
        raise InputError(f"{error} in {text}. Close the quote, or put \\ before the character.") from None
    return os.path.expanduser(word) if text.startswith("~") else word, stream.read().lstrip()  # noqa: PTH111
