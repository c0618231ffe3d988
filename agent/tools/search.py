"""Finding files by their text or their name. Ignored files are left out, and symlinks are never followed."""

import math
import os
import stat
import time
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import TypeVar

import regex

from agent import LARGEST_FILE
from agent.events import Effect
from agent.formats import notebooks
from agent.tool import Output, ToolError, tool
from agent.tools import matches
from agent.tools.matches import SHOWN_OF_A_LINE
from agent.workspace import globs
from agent.workspace.git import Git, reachable
from agent.workspace.paths import Location, Workspace
from memory.text.encoding import SNIFFED_BYTES, decode, is_binary

SEARCH_SECONDS = 20.0
MOST_MATCHES = 200
MOST_NAMES = 500
MOST_REPEATS = 100_000
NOTE_ROOM = 300
NEGATED_CLASS_OR_ESCAPE = regex.compile(r"\[\^(?:\\.|[^]\\])*\]|\\.|\n")

Found = TypeVar("Found")


@tool(Effect.READ, "pattern", "path", "glob")
def grep(
    workspace: Workspace,
    pattern: str,
    path: str = ".",
    glob: str = "",
    context: int = 0,
    files_only: bool = False,
    ignore_case: bool = False,
) -> Output:
    """Search a file or folder for a regular expression, leaving out ignored files. `glob` filters files, such as
    *.py or !tests/**. `context` adds that many lines around each match."""
    expression = _compile(pattern, regex.IGNORECASE if ignore_case else 0)
    if context < 0:
        raise ToolError("`context` is a number of lines, from 0.")
    place = workspace.locate_to_read(path or ".")
    if not place.path.exists():
        raise ToolError(f"{place} does not exist. `path` is a file or folder, relative to the repository's root.")
    names = _files_in(workspace, place) if place.path.is_dir() else [place.name]
    deadline = time.monotonic() + SEARCH_SECONDS
    is_wanted = _filter(glob, _prefix_of(place), deadline)
    too_large: list[str] = []
    root = f"{workspace.root}/" if place.inside else ""

    def texts() -> Iterator[tuple[str, str]]:
        for name in filter(is_wanted, names):
            text = _text_of(root + name)
            if text is None:
                too_large.append(name)
            yield name, notebooks.readable(name, text or "")

    if files_only:
        found = (name for name, text in texts() if any(_matching_lines(expression, text, deadline)))
        listed, note = _gather(found, len, MOST_NAMES, workspace.result_limit)
        return _report(listed, len(listed), note or _about_skipped(too_large), "file", "files")
    every = (
        match
        for name, text in texts()
        for match in matches.in_file(name, text, _matching_lines(expression, text, deadline), context)
    )
    kept, note = _gather(every, matches.Match.size, MOST_MATCHES, workspace.result_limit)
    blocks = matches.with_context(kept) if context else matches.alone(kept)
    return _report(list(blocks), len(kept), note or _about_skipped(too_large), "match", "matches")


@tool(Effect.READ, "pattern")
def glob(workspace: Workspace, pattern: str) -> Output:
    """List the files whose path matches, such as src/**/*.{ts,tsx}. A pattern without a slash matches names in
    any folder. Leaves out ignored files."""
    if not pattern:
        raise ToolError("`pattern` is empty. Use * for all files.")
    folder, rest = globs.split(pattern)
    expression = _compile(globs.translate(rest or "**") if "/" in pattern else globs.translate(f"**/{rest}"))
    place = workspace.locate_to_read(folder or ".")
    names = _files_in(workspace, place) if place.path.is_dir() else []
    deadline = time.monotonic() + SEARCH_SECONDS
    start = len(_prefix_of(place))
    found = (
        name
        for name in names
        if expression.fullmatch(name[start:], timeout=_left(deadline)) and os.path.lexists(workspace.root / name)
    )
    listed, note = _gather(found, len, MOST_NAMES, workspace.result_limit)
    return _report(listed, len(listed), note, "file", "files")


def _filter(pattern: str, prefix: str, deadline: float) -> Callable[[str], bool]:
    """Whether a file is to be searched. A pattern may start at the root or at `prefix`, the folder that is searched."""
    if not (wanted := pattern.removeprefix("!").removeprefix("./")):
        return lambda _: True
    wanted = wanted if "/" in wanted.rstrip("/") else f"**/{wanted}"
    expression = _compile(globs.translate(f"{wanted}**" if wanted.endswith("/") else wanted))

    def is_wanted(name: str) -> bool:
        spellings = (name.lstrip("/"), name.removeprefix(prefix))
        return any(expression.fullmatch(each, timeout=_left(deadline)) for each in spellings) != pattern.startswith("!")

    return is_wanted


def _compile(pattern: str, flags: int = 0) -> "regex.Pattern[str]":
    if not pattern:
        raise ToolError("`pattern` is empty. Give a regular expression.")
    # Compiling writes counted repeats out in full, and no timeout covers that.
    counts = regex.findall(r"(\)?)\{0*(\d{1,9})", pattern)
    nested = math.prod(max(int(count), 1) for group, count in counts if group)
    if nested * max((int(count) or 1 for group, count in counts if not group), default=1) > MOST_REPEATS:
        raise ToolError("The pattern's counted repeats are too large. Use + or * instead.")
    try:
        return regex.compile(pattern, regex.MULTILINE | flags, cache_pattern=False)
    except (regex.error, RecursionError, ValueError) as error:
        raise ToolError(f"Bad pattern: {error}. Put a backslash before a character that is meant literally.") from error


def _prefix_of(folder: Location) -> str:
    return "" if folder.name == "." else folder.name.rstrip("/") + "/"


def _files_in(workspace: Workspace, folder: Location) -> list[str]:
    """The files under a folder, each named as its `Location` would be."""
    prefix = _prefix_of(folder)
    names = []
    if folder.inside:
        names = [name[len(prefix) :] for name in Git(workspace.root).listing().files if name.startswith(prefix)]
    if prefix and not names:
        # Outside the repository, or an ignored folder that was asked for by name.
        names = Git(folder.path).listing().files
    return sorted(prefix + name for name in filter(reachable(folder.path, workspace.home), names))


def _text_of(path: str) -> str | None:
    """Empty for what is not a readable text file; None for one that is too large."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            status = os.fstat(descriptor)
            data = os.read(descriptor, SNIFFED_BYTES) if stat.S_ISREG(status.st_mode) else b""
            if not data or (b"\0" in data and is_binary(data)):
                return ""
            if status.st_size > LARGEST_FILE:
                return None
            if status.st_size > len(data):
                data += os.read(descriptor, status.st_size)
        finally:
            os.close(descriptor)
    except OSError:
        return ""
    # Most source is plain ASCII, for which careful decoding would cost more than the search.
    return data.decode() if data.isascii() and b"\r" not in data and b"\0" not in data else decode(data)


def _matching_lines(expression: "regex.Pattern[str]", text: str, deadline: float) -> Iterator[tuple[int, str]]:
    """Each matching line, after its number. A long line is cut to the part around the match.

    A match stays within one line, unless the pattern asks for a line break. Then its first line is given.
    """
    may_span_lines = _has_line_break(expression.pattern)
    position, number = 0, 1
    # Searching the whole text for candidates is much faster than searching each line.
    while position < len(text) and (candidate := expression.search(text, position, timeout=_left(deadline))):
        start = text.rfind("\n", 0, candidate.start()) + 1
        if start == len(text):
            return
        end = found if (found := text.find("\n", candidate.start())) >= 0 else len(text)
        number += text.count("\n", position, start)
        if match := candidate if may_span_lines else expression.search(text, start, end, timeout=_left(deadline)):
            first = max(start, min(match.start() - SHOWN_OF_A_LINE // 2, end - SHOWN_OF_A_LINE))
            last = min(end, first + SHOWN_OF_A_LINE)
            yield number, "…" * (first > start) + text[first:last] + "…" * (last < end)
        position, number = end + 1, number + 1


@lru_cache(maxsize=1)
def _has_line_break(pattern: str) -> bool:
    """One in a negated class, or an `n` after an escaped backslash, does not count."""
    return any(part in (r"\n", "\n") for part in NEGATED_CLASS_OR_ESCAPE.findall(pattern))


def _left(deadline: float) -> float:
    seconds = deadline - time.monotonic()
    if seconds <= 0:
        raise TimeoutError
    return seconds


def _gather(found: Iterator[Found], size: Callable[[Found], int], most: int, limit: int) -> tuple[list[Found], str]:
    """As many as fit in `limit` characters, and a note if they are not all."""
    kept: list[Found] = []
    room = limit - NOTE_ROOM
    try:
        for each in found:
            room -= size(each) + 1
            if len(kept) == most or (kept and room < 0):
                return kept, "[There are more. Narrow the pattern or the path.]"
            kept.append(each)
    except TimeoutError:
        return kept, f"[Stopped unfinished after {SEARCH_SECONDS:g} s. Simplify the pattern or narrow the path.]"
    return kept, ""


def _about_skipped(too_large: list[str]) -> str:
    return f"[Too large to search: {too_large[0]}{' and others' if too_large[1:] else ''}.]" if too_large else ""


def _report(blocks: list[str], count: int, note: str, one: str, many: str) -> Output:
    text = "\n".join([*blocks, note]).rstrip("\n") or f"No {many}."
    return Output(text, f"{count}{'+' if note else ''} {one if count == 1 else many}")
