"""The memories that cite some code, or name it."""

from collections.abc import Sequence
from pathlib import PurePosixPath

from memory.anchors.outline import Symbol
from memory.facts.status import StatusResolver
from memory.recall.code.view import View, is_written_in, spellings
from memory.recall.request import is_within
from memory.store import entries, facts, mentions
from memory.store.database import Database
from memory.types import Anchor, Entry, Kind

MENTIONS = 30
"""How many of each name's newest mentions are looked at."""


def mentions_of(db: Database, view: View, limit: int = MENTIONS) -> list[tuple[Symbol, Entry]]:
    """What has the name of a symbol in view. It may mean another of that name."""
    names = dict.fromkeys(symbol.name[-1] for symbol in view.symbols)
    found = {name: mentions.naming(db, name, spellings(name), limit) for name in names}
    pairs = ((symbol, entry) for symbol in view.symbols for entry in found[symbol.name[-1]])
    return [(symbol, entry) for symbol, entry in pairs if is_written_in(entry.readable, symbol.name[-1])]


def facts_on(
    db: Database,
    statuses: StatusResolver,
    view: View,
    named: Sequence[tuple[Symbol, Entry]],
    *,
    on_the_file: bool = True,
) -> list[Entry]:
    """The facts that cite the code in view under its present path or an earlier one, then those that only name it."""
    anchors = facts.current_anchors(db)
    citing = (
        entries.find(db, id)
        for id, anchor in anchors
        if _is_in_view(anchor, statuses, view) and (on_the_file or anchor.symbol)
    )
    name = PurePosixPath(view.path).name
    naming = [entry for symbol, entry in named if entry.kind is not Kind.MESSAGE and view.is_meant(symbol, entry.text)]
    if on_the_file:
        naming += [entry for entry in mentions.naming(db, name, [name], MENTIONS) if view.is_named_in(entry.text)]
    anchored = {id for id, _ in anchors}
    loose = (entry for entry in naming if entry.kind is not Kind.MESSAGE and entry.id not in anchored)
    return list(dict.fromkeys(filter(None, (*citing, *loose))))


def _is_in_view(anchor: Anchor, statuses: StatusResolver, view: View) -> bool:
    """A fact about a symbol that has left the file is taken to be about the file."""
    place = statuses.tree.locate(anchor)
    if not place or not is_within(view.path, place):
        return False
    cited = [symbol for symbol in view.outline if anchor.symbol and symbol.is_called(anchor.symbol)]
    return not cited or any(symbol.encloses(seen.name) for symbol in cited for seen in view.symbols)
