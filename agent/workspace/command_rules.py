"""Which rules a command line needs, so that "always" allows no more than it seems to.

A rule is a simple command without the arguments that make no difference to what it does. Two commands share a rule
only if they agree in all the rest, since leaving out `--dry-run` matters as much as adding `--force`.

This reads a small, plain part of the shell's language. Whatever lies outside it has no rule, and is asked about.
"""

import os
import re
import shlex
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path, PurePath

from agent.workspace import programs
from memory.secrets.redaction import redacted

TOKEN = re.compile(
    r"""[ \t]*(?:
        (?P<separator> && | \|\| | [;|\n] )
        | 2>&1 (?=[ \t\n;|&]|\Z)
        | (?P<word> (?> (?: [\w@%+=:,./~*?^\[\]-] | '[^']*' | "(?:[^"$`\\]|\\[^\n])*" )+ ) ) (?![<>])
    )""",
    re.VERBOSE,
)
PROGRAM = re.compile(r"[\w./+-]{1,80}")
SUBCOMMAND = re.compile(r"[a-z][a-z0-9:._-]{0,23}")
SCRIPT = re.compile(r"[\w./][\w./-]{0,60}\.(py|js|mjs|ts|rb|pl|php|sh)")
INTERPRETER = re.compile(r"(python|pypy|node|nodejs|ruby|perl|php|lua|bash|dash|zsh|ksh|fish|sh)[\d.]*")
RISKY_OPTION = re.compile(
    r"--?(exec|toolexec|eval|pre|output|upload-pack|receive-pack|open-files-in-pager|compress-program|hostname-bin"
    r"|config)(=|$)"
)
SECRET_OPTION = re.compile(r" --?[\w-]*(token|secret|key|password|passwd|pass|auth)[ =][^-]", re.IGNORECASE)
PLAIN_WORD = re.compile(r"[\w@%+=:,./~^-]{1,80}")


def in_folder(command: str, folder: str | None) -> str:
    """The command line that does the same from the root, for a person to read and for rules to judge."""
    return f"cd {shlex.quote(folder)} && {command}" if folder else command


def needed(command: str, root: Path | None = None) -> tuple[str, ...] | None:
    """The rule of each part of a command line, or None if any part has none. A `cd` within `root` needs none."""
    commands = split(command)
    if not commands:
        return None
    rules = [_rule(words) for words in (_without_harmless_cd(commands, root) if root else commands)]
    return tuple(dict.fromkeys(map(" ".join, rules))) if all(rules) else None


def split(command: str) -> list[list[str]] | None:
    """The words of each simple command, or None if there is anything else."""
    command = command.strip(" \t\n")
    parts: list[list[str]] = [[]]
    position = 0
    while position < len(command):
        token = TOKEN.match(command, position)
        if token is None:
            return None
        if token["separator"]:
            parts.append([])
        elif token["word"]:
            parts[-1] += shlex.split(token["word"])
        position = token.end()
    return [words for words in parts if words]


def _without_harmless_cd(commands: list[list[str]], root: Path) -> Iterator[list[str]]:
    # An earlier `cd` may have failed or been skipped, so the shell could be in any of these.
    folders = {root}
    for words in commands:
        if words[0] == "cd" and len(words) == 2 and not re.search(r"^[-~]|[*?\[]", words[1]):
            # The shell takes `..` by the path's spelling, and symlinks as the disk has them.
            targets = {Path(os.path.normpath(folder / words[1])) for folder in folders}
            if all(Path(os.path.realpath(target)).is_relative_to(root.resolve()) for target in targets):
                folders |= {target for target in targets if target.is_dir()}
                continue
        yield words


def _rule(words: list[str]) -> list[str]:
    """The words that say what a simple command does; none if its arguments could make it do anything."""
    if not words or not PROGRAM.fullmatch(words[0]) or words[0][0] == "-" or any(map(RISKY_OPTION.match, words)):
        return []
    name, length = (PurePath(words[0]).name or words[0]).lower(), 1
    if INTERPRETER.fullmatch(name):
        if name.startswith("py") and words[1:2] == ["-m"]:
            return _wrapped(words, 2)
        if not (words[1:] and SCRIPT.fullmatch(words[1])):
            return []
        length = 2
    while name in programs.WITH_SUBCOMMANDS and length < len(words):
        if not SUBCOMMAND.fullmatch(words[length]):
            return []
        name, length = f"{name} {words[length]}", length + 1
    if name in programs.WRAPPERS:
        return _wrapped(words, length)
    if name in programs.NEVER:
        return []
    kept = _significant_arguments(name, words[length:])
    # A rule is written to a file, so one that might hold a secret is not offered.
    is_plain = all(PLAIN_WORD.fullmatch(word) for word in kept) and not _may_hold_password(name, kept)
    return words[:length] + kept if is_plain else []


def _wrapped(words: list[str], length: int) -> list[str]:
    inner = _rule(words[length:])
    return words[:length] + inner if inner else []


def _significant_arguments(name: str, arguments: list[str]) -> list[str]:
    """The arguments that may change what the command does. Unless the program is known, every operand may."""
    if name in programs.ONLY_READ:
        return []
    is_known = name in programs.HARMLESS_OPTIONS
    harmless = programs.HARMLESS_OPTIONS.get(name, programs.ALWAYS_HARMLESS)

    def is_significant(word: str) -> bool:
        option = word.partition("=")[0]
        is_harmless = option in harmless or all(f"-{letter}" in harmless for letter in option[1:] or "?")
        return word.startswith("-") and not is_harmless

    # The word after an unknown option may be its value, as in `sort -o FILE`.
    return [
        word
        for previous, word in pairwise(["", *arguments])
        if (is_significant(word) if word.startswith("-") else not is_known or is_significant(previous))
    ]


def _may_hold_password(name: str, arguments: list[str]) -> bool:
    """Many programs take one after -p."""
    text = " ".join([name, *arguments])
    return bool(re.search(r" -p ?\w{4}", text) or SECRET_OPTION.search(text)) or redacted(text) != text
