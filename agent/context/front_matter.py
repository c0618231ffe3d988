"""Markdown files that are written for assistants, and the YAML that may open them."""

import os
import re
from pathlib import Path

from memory.errors import InputError
from memory.text.encoding import decode, is_binary

LARGEST_FILE = 1_000_000
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.DOTALL | re.MULTILINE)
PLAIN_VALUE = re.compile(r"^([\w-]+):[ \t]+(?![\[{][^\]}\n]*$)([^\s|>\"'].*(?:\n[ \t]+\S.*)*)", re.MULTILINE)
BARE_GLOB = re.compile(r"^([ \t]*-[ \t]+)([*{][^'\n]*)$", re.MULTILINE)


def read_text(path: Path) -> str:
    """An `InputError` gives the reason as a clause, for the caller to put in a sentence."""
    try:
        if not path.is_file() or path.stat().st_size > LARGEST_FILE or is_binary(data := path.read_bytes()):
            raise InputError(f"it should be a text file of {LARGEST_FILE:,} bytes at most")
    except OSError as error:
        raise InputError(f"it can't be read ({error.strerror})") from error
    return decode(data)


def split(text: str) -> tuple[dict[str, object], str]:
    """The fields of the front matter, and the rest."""
    if match := FRONT_MATTER.match(text):
        return _fields(match[1]), text[match.end() :].strip()
    if text.lstrip().startswith("---"):
        raise InputError("its front matter needs a second line of --- to end it")
    return {}, text.strip()


def read_body(path: Path, kind: str) -> str:
    """Read the text of a skill or a command again. `path` was real when it was found, and must still be."""
    try:
        if real(path) != path:
            raise InputError("it has become a link")
        return split(read_text(path))[1]
    except InputError as error:
        raise InputError(f"The {kind} {path} can't be used: {error}.") from error


def real(path: Path) -> Path:
    """`Path.resolve` raises at a loop of links, in some versions of Python."""
    return Path(os.path.realpath(path))


def _fields(front_matter: str) -> dict[str, object]:
    import yaml

    # "description: Use when: ..." and "- **/*.py" are not YAML, but other assistants take them, so people write them.
    quoted = BARE_GLOB.sub(r"\1'\2'", PLAIN_VALUE.sub(r"\1: >-\n \2", front_matter))
    for text in (front_matter, quoted):
        try:
            # This loader builds nothing but strings, lists and mappings: a skill may be named `no`, or `2024`.
            fields = yaml.load(text, yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
            continue
        return fields if isinstance(fields, dict) else {}
    raise InputError("its front matter is not valid YAML")
