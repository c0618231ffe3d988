"""Finding the Markdown files that define commands and subagents: the repository's, then the user's."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

from agent.context.front_matter import real
from memory.errors import InputError
from memory.types import Warn

Defined = TypeVar("Defined")


def definitions(
    folder: str, root: Path, home: Path, read: Callable[[Path, Path], Defined], warn: Warn
) -> Iterator[Defined]:
    """`read` is given a file's real path and its path within `folder`. A file that it refuses is named and skipped."""
    root, home = real(root), real(home)
    for base in dict.fromkeys((root, home)):
        for path in sorted((base / folder).rglob("*.md")):
            try:
                if base != home and not real(path).is_relative_to(root):
                    raise InputError("it is a link out of the repository")
                yield read(real(path), path.relative_to(base / folder))
            except InputError as error:
                warn(f"Skipped {path}: {error}.")


def text_field(fields: dict[str, object], name: str) -> str:
    """To YAML, `argument-hint: [file]` is a list."""
    value = fields.get(name) or ""
    return f"[{', '.join(map(str, value))}]" if isinstance(value, list) else str(value).strip()
