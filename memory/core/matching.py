"""Whether a command or a file write is one that a rule forbids. This catches slips; it is no sandbox."""

import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from memory.core.rules import Rule

WRAPPERS = frozenset(
    ("sudo", "env", "time", "nohup", "nice", "timeout", "xargs", "command", "exec", "npx", "uvx", "bunx", "watch")
)
RUNNERS = frozenset(("uv run", "poetry run", "pipenv run", "pdm run", "bundle exec", "pnpm exec", "python -m"))
KEYWORDS = frozenset(("if", "then", "else", "elif", "while", "until", "do", "!", "{"))
SHELLS = frozenset(("sh", "bash", "zsh", "eval"))
WRITERS = frozenset(("tee", "rm", "mv", "touch", "truncate"))
SUBSTITUTION = re.compile(r"\$\(([^()]*)\)|`([^`]*)`")
DESCRIPTOR = re.compile(r"(?<!\S)\d?>&[\d-](?!\w)|(?<!\S)\d(?=>)")
"""All of `2>&1`, and the 2 of `2>errors`. Neither is an argument."""
HERE_DOCUMENT = re.compile(r"<<-?[ \t]*['\"]?(\w+)['\"]?([^\n]*)\n.*?^[ \t]*\1$", re.DOTALL | re.MULTILINE)


def forbids_running(rule: Rule, command: str) -> bool:
    return any(_matches(pattern, words) for words in _commands(command) for pattern in rule.never_run)


def forbids_editing(rule: Rule, path: str) -> bool:
    """As in .gitignore, a bare name counts in any folder, and a folder for all in it."""
    from wcmatch import glob

    # Listing a range such as {0001..0600} would take long, and brackets are common in names, as in app/[id].
    given = [re.sub(r"\{\w+\.\.\w+\}", "*", pattern).removeprefix("./").rstrip("/") for pattern in rule.never_edit]
    given += [pattern.replace("[", r"\[") for pattern in given]
    patterns = [pattern.lstrip("/") if "/" in pattern else f"**/{pattern}" for pattern in given]
    patterns += [f"{pattern}/**" for pattern in patterns]
    return glob.globmatch(path.lstrip("/"), patterns, flags=glob.GLOBSTAR | glob.BRACE | glob.DOTGLOB, limit=0)


def written_by(command: str) -> Iterator[str]:
    """The paths that a command plainly writes to: by a redirection, or with one of the usual programs."""
    folder = PurePosixPath()
    for words in _commands(command):
        paths = [word for word in words[1:] if not word.startswith("-")]
        in_place = words[0] in ("sed", "perl") and any(re.match(r"-\w*i|--in-place", word) for word in words)
        if words[0] == "cd" and paths:
            folder /= paths[0]
        elif words[0] in (*WRITERS, ">") or in_place or words[:2] in (["git", "rm"], ["git", "mv"]):
            yield from (str(folder / path) for path in paths)
        elif words[0] == "cp" and paths:
            yield str(folder / paths[-1])


def _commands(line: str) -> Iterator[list[str]]:
    """The words of each command in a line, also behind wrappers such as `sudo`. A redirection is `[">", path]`."""
    line = HERE_DOCUMENT.sub(r"\2", line).replace("\\\n", " ")
    for match in SUBSTITUTION.finditer(re.sub(r"'[^']*'", "", line)):
        yield from _commands(match[1] or match[2] or "")
    words: list[str] = []
    tokens = iter([*_tokens(line), ";"])
    for token in tokens:
        if re.fullmatch(r"&?>+\|?", token):
            yield [">", next(tokens, "")]
        elif re.fullmatch(r"[;&|()\n]+", token):
            yield from _unwrapped(words)
            words = []
        else:
            words.append(token)
    yield from _unwrapped(words)


def _tokens(line: str) -> list[str]:
    # Once its quotation marks are gone, an argument such as ">>>" would pass for an operator.
    line = re.sub(r"""(?<!\S)(['"])[;&|()<>]+\1""", "_", line)
    line = DESCRIPTOR.sub("", line)
    lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|()<>\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        return list(lexer)
    except ValueError:  # An odd quotation mark, as in a comment.
        return _tokens(re.sub(r"['\"\\]", "", line))


def _unwrapped(words: list[str]) -> Iterator[list[str]]:
    while words and (words[0] in KEYWORDS or re.match(r"\w+=", words[0])):
        words = words[1:]
    if not words:
        return
    program = PurePosixPath(words[0]).name
    names = (words[0], words[0].removeprefix("./"), program, program.rstrip("0123456789."))
    yield from ([name, *words[1:]] for name in dict.fromkeys(names))
    if program in SHELLS:
        yield from (inner for word in words[1:] for inner in _commands(word))
    if program in WRAPPERS or " ".join([names[-1], *words[1:2]]) in RUNNERS:
        # A word after an option may be its value or the command, so both are tried.
        for at in range(1 if program in WRAPPERS else 2, len(words)):
            if not re.match(r"-|\d", words[at]):
                yield from _unwrapped(words[at:])
                if not words[at - 1].startswith("-") or words[at - 1] == "-m":
                    break


def _matches(pattern: str, words: list[str]) -> bool:
    """As a whole, as its start, or with its options anywhere: `git push --force` fits `git push origin --force`."""
    if any(fnmatchcase(" ".join(words), whole) for whole in (pattern, f"{pattern} *", pattern.removesuffix(" *"))):
        return True
    wanted = pattern.split()
    options = [part for part in wanted if part.startswith("-")]
    letters = {letter for word in words if re.fullmatch(r"-[A-Za-z]+", word) for letter in word}
    for option in options:
        is_in_letters = re.fullmatch(r"-[A-Za-z]+\*?", option) and letters >= set(option.rstrip("*"))
        if not (is_in_letters or any(fnmatchcase(word, option) for word in words)):
            return False
    head = " ".join(part for part in wanted if part not in options)
    # An option before a subcommand may have a value, as in `git -C folder push`.
    values = {at + 1 for at, word in enumerate(words) if re.fullmatch(r"-\w", word)}
    for skipped in (set[int](), values):
        plain = " ".join(word for at, word in enumerate(words) if at not in skipped and not word.startswith("-"))
        if fnmatchcase(plain, head) or fnmatchcase(plain, f"{head} *"):
            return True
    return False
