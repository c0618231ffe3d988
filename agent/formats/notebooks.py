"""A Jupyter notebook as cells, to read and to edit."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from memory.text.encoding import storable
from memory.text.shorten import head_and_tail

LONGEST_OUTPUT = 2000
HEADING = re.compile(r"^# %% \[(code|markdown|raw)\].*\n?", re.MULTILINE)
"""Starts a cell, as in the percent format that editors use."""
TERMINAL_STYLE = re.compile(r"\x1b\[[\d;]*m")
INLINE_DATA = re.compile(r"(?<=;base64,)[A-Za-z0-9+/=]{200,}")
FIRST_MINOR_WITH_IDS = 5

Cell = dict[str, Any]


@dataclass(frozen=True)
class Notebook:
    saved: str
    document: dict[str, Any]
    text: str
    """Its cells and their text output, without pictures."""

    @staticmethod
    def parse(name: str, saved: str) -> "Notebook | None":
        """None for any other file, and for a notebook too broken to show as cells."""
        if not is_notebook(name):
            return None
        try:
            document = json.loads(saved)
            text = "\n".join(_shown(number, cell) for number, cell in enumerate(document["cells"], 1))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None
        return Notebook(saved, document, storable(text))

    @property
    def sources(self) -> list[str]:
        return [_joined(cell["source"]) for cell in self.document["cells"]]

    def with_sources(self, sources: Mapping[int, str]) -> str:
        """The file's text once these cells, counted from 0, have new sources."""
        cells = [
            new
            for index, cell in enumerate(self.document["cells"])
            for new in (self._cells_from(cell, sources[index]) if index in sources else [cell])
        ]
        indent = re.match(r"\s*\{\n([ \t]+)", self.saved)
        is_escaped = self.saved.isascii() and not self.text.isascii()
        text = json.dumps(self.document | {"cells": cells}, indent=indent and indent[1], ensure_ascii=is_escaped)
        return text + self.saved[len(self.saved.rstrip()) :]

    def _cells_from(self, cell: Cell, source: str) -> Iterator[Cell]:
        """Each heading in `source` starts a new cell, and a cell that is left empty goes."""
        own, *added = HEADING.split(source)
        if own.strip():
            lines = own.rstrip("\n") if added else own
            yield cell | {"source": lines if isinstance(cell["source"], str) else lines.splitlines(keepends=True)}
        for kind, text in zip(added[::2], added[1::2], strict=True):
            new: Cell = {"cell_type": kind, "metadata": {}, "source": text.strip("\n").splitlines(keepends=True)}
            if kind == "code":
                new |= {"execution_count": None, "outputs": []}
            if self.document.get("nbformat_minor") not in range(FIRST_MINOR_WITH_IDS):
                new["id"] = uuid4().hex[:8]
            yield dict(sorted(new.items()))


def is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")


def readable(name: str, text: str) -> str:
    """A notebook's cells, or any other file's text as it is."""
    notebook = Notebook.parse(name, text)
    return notebook.text if notebook else text


def _shown(number: int, cell: Cell) -> str:
    parts = [f"# %% [{cell['cell_type']}] cell {number}", _joined(cell["source"])]
    if output := "\n".join(_output(each).rstrip("\n") for each in cell.get("outputs", ())):
        parts += ["# Output:", head_and_tail(TERMINAL_STYLE.sub("", output), LONGEST_OUTPUT)]
    return INLINE_DATA.sub("[left out]", "".join(part.removesuffix("\n") + "\n" for part in parts))


def _output(output: Mapping[str, Any]) -> str:
    if "ename" in output:
        return "\n".join(output.get("traceback") or [f"{output['ename']}: {output.get('evalue')}"])
    data = output.get("data", {})
    text = _joined(output.get("text") or data.get("text/markdown") or data.get("text/plain", ""))
    unseen = [f"[{kind}, not shown]" for kind in data if kind.startswith("image/") or not text]
    return "\n".join(filter(None, [text, *unseen]))


def _joined(text: str | list[str]) -> str:
    """The format allows a text to be whole or in lines."""
    return "".join(text)
