"""What a line that was entered is: a message for the model, a slash command or a shell command."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from enum import Enum, auto

SLASH = re.compile(r"/([\w?.:-]*)(?:\s|$)")
MARKDOWN_IMAGE = re.compile(r"!\[[^\]]*\][(\[]")
TYPO_LIKENESS = 0.75
SESSION_COMMANDS = ("clear", "resume", "rewind")


class Meaning(Enum):
    MESSAGE = auto()
    SLASH = auto()
    SHELL = auto()


def meaning_of(line: str, commands: Collection[str]) -> Meaning:
    """A space in front makes a message of anything but a known slash command."""
    if (name := command_in(line)) is not None:
        is_a_slip = len(line.split()) == 1 or get_close_matches(name, commands, 1, TYPO_LIKENESS)
        return Meaning.SLASH if name in commands or (line.startswith("/") and is_a_slip) else Meaning.MESSAGE
    is_shell = line.startswith("!") and line[1:].strip() and not MARKDOWN_IMAGE.match(line)
    return Meaning.SHELL if is_shell else Meaning.MESSAGE


def command_in(line: str) -> str | None:
    """The name after the slash. A path has a second slash, and so is none."""
    match = SLASH.match(line.lstrip())
    return match and match[1]


def as_pasted(text: str, commands: Collection[str]) -> str:
    """For a paste at the start of the input. `!important` or `/login fails` was not copied in order to be run."""
    looks_like_a_command = text.startswith(("!", "/")) and command_in(text) not in commands
    return f" {text}" if looks_like_a_command else text


def changes_the_session(line: str) -> bool:
    return command_in(line) in SESSION_COMMANDS


def is_private(line: str) -> bool:
    """Prompt history must not keep the very phrase that is to be forgotten."""
    return line.lstrip().startswith("/forget")
