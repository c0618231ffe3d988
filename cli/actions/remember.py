"""Correcting a fact, and saying what became of a line for core."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from cli.ui.hits import code_name
from memory import Hit, InputError, Kind, Memory, Scope, Status
from memory.facts.lifecycle import Fact
from memory.types import SAVED_KINDS, Citation
from memory.writes.operations import Written


def correct(
    memory: Memory,
    id: str,
    text: str,
    *,
    kind: Kind | None = None,
    files: Sequence[str] = (),
    at: datetime | None = None,
) -> Hit:
    """Replace a fact or a proposal. Unless others are given, its kind and the code that it cites carry over."""
    old = memory.show(id)
    kind = kind or (old.hit.kind if old.hit.kind in SAVED_KINDS else Kind.FACT)
    cited = _cited_by_proposal(memory, id) if old.hit.status is Status.PENDING else old.citations
    files = files or list(dict.fromkeys(_still_there(memory, cited)))
    return memory.remember(text, kind=kind, files=files, replaces=id, at=at)


def core_outcome(written: Written, section: str, scope: Scope) -> str:
    if written.objection:
        return f"It waits for the user to run `mem review`, because {written.objection}."
    return f"Added to the {scope} core, under {section}." if written.is_new else "Core has that already."


def _cited_by_proposal(memory: Memory, id: str) -> list[Citation]:
    writes = (item.written.write for item in memory.pending() if item.hit.id == id)
    return [Citation(each.path, each.symbol) for write in writes if isinstance(write, Fact) for each in write.anchors]


def _still_there(memory: Memory, citations: Sequence[Citation]) -> Iterator[str]:
    """Changed code counts, as that is why a fact gets corrected. If a symbol has gone, its file is cited alone."""
    from memory.anchors import WorkTree

    tree = WorkTree(memory.place.root)
    for cited in citations:
        for name in (code_name(cited), cited.path):
            with suppress(InputError):
                tree.anchor(name)
                yield name
                break
