"""What a request starts with: mem's instructions, the project's, and core memory."""

import platform
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from agent.context.quoting import fence
from agent.prompts import prompt
from memory import Memory, Scope
from memory.core.rules import for_a_model
from memory.types import Revision


class Instructions(NamedTuple):
    parts: tuple[str, ...]
    cores: Sequence[int]
    """The revisions of the two cores that they include."""


def with_core(memory: Memory, *parts: str) -> Instructions:
    """These parts, then core as it is now."""
    cores = {scope: memory.core(scope).read() for scope in Scope}
    return Instructions((*filter(None, parts), core_memory(cores)), [core.number for core in cores.values()])


def fixed(memory: Memory, folder: Path, name: str = "system") -> str:
    """The prompt of that name, with the facts of this place. `folder` is where the user started mem."""
    root = memory.place.root
    facts = [
        f"{'Git repository' if memory.place.is_git else 'Folder, not under git'}: {root}",
        "Paths are relative to it.",
        *([f"The user started in {folder.relative_to(root)}/."] if root in folder.parents else []),
        f"{platform.system()}, {datetime.now().astimezone():%A %Y-%m-%d}.",
    ]
    return prompt(name, environment="\n".join(facts))


def core_memory(cores: dict[Scope, Revision]) -> str:
    texts = {scope: for_a_model(cores[scope].text) for scope in (Scope.GLOBAL, Scope.REPO)}
    return "\n\n".join(
        f"# Core memory, {scope} scope\n{fence(text) if text.strip() else '(empty)'}" for scope, text in texts.items()
    )
