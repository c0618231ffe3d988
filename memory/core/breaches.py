"""The rules in core that a command or an edit would break."""

import glob
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from memory.core.matching import forbids_editing, forbids_running, written_by
from memory.core.rules import Rule


def broken_by(rules: Iterable[Rule], root: Path, folder: Path, command: str, edited: Sequence[str] = ()) -> list[Rule]:
    """Relative paths, in the command and in `edited`, start at `folder`."""
    paths = [path for path in (*edited, *written_by(command)) if "\0" not in path]
    return [rule for rule in rules if forbids_running(rule, command) or _protects(rule, root, folder, paths)]


def _protects(rule: Rule, root: Path, folder: Path, paths: list[str]) -> bool:
    if not rule.never_edit:
        return False
    named = [*paths, *(match for path in paths for match in glob.glob(path, root_dir=folder))]  # noqa: PTH207
    places = {resolve(folder / path) for path in named for resolve in (os.path.normpath, os.path.realpath)}
    rule = replace(rule, never_edit=tuple(pattern.removeprefix(str(root)) for pattern in rule.never_edit))
    return any(forbids_editing(rule, os.path.relpath(place, root)) for place in places)
