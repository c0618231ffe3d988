"""The syntax errors that an edit brought into a file."""

import ast
import json
import re
import sys
import tomllib
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import PurePosixPath

from memory.anchors.grammars import PYTHON, Grammar, grammar_for, language_of
from memory.text.shorten import one_line

LARGEST_CHECKED = 1_000_000
QUOTED_OF_A_LINE = 160


@dataclass(frozen=True)
class Fault:
    line: int
    reason: str


def new_error(path: str, before: str, after: str) -> str | None:
    """A sentence about the first error in `after` that `before` did not have. Errors are told apart by their line's
    text, since an edit moves lines."""
    if max(len(before), len(after)) > LARGEST_CHECKED or not (faults := list(_faults(path, after))):
        return None
    old_lines, lines = before.split("\n"), after.split("\n")
    known = Counter((fault.reason, _line(old_lines, fault)) for fault in (_faults(path, before) if before else ()))
    for fault in faults:
        known[key := (fault.reason, _line(lines, fault))] -= 1
        if known[key] < 0:
            return f"New syntax error at line {fault.line} ({fault.reason}): {key[1]}".removesuffix(": ")
    return None


def _line(lines: list[str], fault: Fault) -> str:
    return one_line("".join(lines[fault.line - 1 : fault.line]), QUOTED_OF_A_LINE)


def _faults(path: str, text: str) -> Iterator[Fault]:
    grammar = grammar_for(path)
    if grammar is None:
        yield from _in_data(PurePosixPath(path).suffix.lower(), text)
    elif grammar is not PYTHON:
        yield from _in_tree(grammar, text)
    elif first := _in_python(text):
        # Python's own parser is exact, and sees bad indentation, but it stops at the first error.
        yield first
        yield from _in_tree(grammar, text)


def _in_python(text: str) -> Fault | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            ast.parse(text)
    except SyntaxError as error:
        # The project's Python may be newer than this one, so the version is named.
        reason = re.sub(r" \(detected at line \d+\)| on line \d+", "", error.msg)
        return Fault(error.lineno or 1, f"{reason}, says Python {sys.version_info.major}.{sys.version_info.minor}")
    except (ValueError, RecursionError, MemoryError):
        pass
    return None


def _in_data(suffix: str, text: str) -> Iterator[Fault]:
    try:
        if suffix in (".json", ".ipynb") and text.strip():
            json.loads(text)
        elif suffix == ".toml":
            tomllib.loads(text)
    except json.JSONDecodeError as error:
        yield Fault(error.lineno, f"{error.msg}, in strict JSON")
    except tomllib.TOMLDecodeError as error:
        reason, _, place = str(error).rpartition(" (at ")
        line = re.search(r"\d+", place)
        yield Fault(int(line[0]) if line else text.rstrip("\n").count("\n") + 1, reason)
    except (ValueError, RecursionError):
        pass


def _in_tree(grammar: Grammar, text: str) -> Iterator[Fault]:
    from tree_sitter import Parser

    doubt = ", unless a macro explains it" if grammar.macros else ""
    waiting = [Parser(language_of(grammar)).parse(f"{text}\n".encode()).root_node]
    while waiting:
        node = waiting.pop()
        # An error's node can span much of the file, and one inside it is nearer to the cause.
        if inner := [child for child in node.children if child.has_error]:
            waiting += reversed(inner)
        elif node.has_error:
            reason = f"missing {node.type}" if node.is_missing else "can't be parsed from here on"
            yield Fault(node.start_point[0] + 1, reason + doubt)
