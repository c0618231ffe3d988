"""Merging core, so that additions, edits and removals all travel, in any order.

Each piece gets a random tag when it is added, and its removal is that tag's. So a line stays removed when a machine
that was away still has it, a line that is added again stays, and no removed text has to be kept to know either.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from difflib import SequenceMatcher
from functools import cache
from itertools import chain, groupby, product, takewhile

from pydantic import TypeAdapter

from memory.core import markdown
from memory.core.file import Core
from memory.home.stores import Store
from memory.store import core_revisions, sync
from memory.sync.pieces import Piece, pieces_of, text_of, woven
from memory.system.clock import now
from memory.types import Revision, Source

STATE = "sync core"
AUTHOR = "sync"


def _random() -> str:
    return os.urandom(6).hex()


@dataclass(frozen=True)
class Line:
    tags: frozenset[str] = field(default_factory=lambda: frozenset({_random()}))
    slot: str = field(default_factory=_random)
    """An edited line keeps its slot, so two lines with the same slot are two machines' versions of one line."""


@dataclass(frozen=True)
class State:
    lines: dict[str, Line] = field(default_factory=dict)
    """By the piece's key, in order."""
    removed: frozenset[str] = frozenset()
    layout: tuple[int, str] = (0, "")
    """Grows with each change. The text with the greater one decides on order and blank lines."""
    revision: int = 0
    """The number of the revision of core that this state describes."""
    is_sent: bool = True
    unsent: int = 0
    """How many lines were added or removed here since core was last sent."""


@dataclass(frozen=True)
class Written:
    """How a piece came into core. A forget follows this."""

    time: datetime
    author: str
    sources: tuple[Source, ...] = ()


@dataclass(frozen=True)
class SharedCore:
    text: str
    state: State
    written: dict[str, Written]


@dataclass(frozen=True)
class Merged:
    changed: int
    added: list[str]
    """All the text that came, the quotes of its sources too."""
    conflicts: list[tuple[str, ...]]


def current(store: Store) -> State:
    """The state, with the changes taken in that were made here since. The caller holds a transaction."""
    before = _load(store)
    if _head_after_hand_edit(store) == before.revision:
        return before
    since = list(takewhile(lambda old: old.number >= before.revision, core_revisions.newest_first(store.db)))
    pieces = [pieces_of(revision.text) for revision in since] or [[]]
    keys = [[piece.key for piece in each] for each in pieces]
    # One that was gone in between, as after a forget, has been added anew.
    kept = {key: line for key, line in before.lines.items() if all(key in each for each in keys)}
    lines = {key: kept.get(key) or Line() for key in keys[0]}
    for old, new in _edits(list(before.lines), keys[0], {piece.key: piece.text for piece in chain(*pieces)}):
        lines[new] = replace(lines[new], slot=before.lines[old].slot)
    removed = before.removed.union(*(line.tags for key, line in before.lines.items() if key not in kept))
    added = sum(not piece.is_heading and piece.key not in kept for piece in pieces_of(store.core.text_to_edit()))
    unsent = before.unsent + added + len(before.lines) - len(kept)
    return _save(store, State(lines, removed, _next(before.layout), is_sent=False, unsent=unsent))


def shared(store: Store) -> SharedCore:
    state, history = current(store), core_revisions.newest_first(store.db)
    text, written = history[0].text if history else "", {}
    for piece in pieces_of(text):
        *_, first = _those_with(piece, history)
        written[piece.key] = Written(first.time, first.author, tuple(core_revisions.sources_of(store.db, first.number)))
    return SharedCore(text, state, written)


def mark_sent(store: Store) -> None:
    store.db.put(STATE, _adapter().dump_json(replace(_load(store), is_sent=True, unsent=0)).decode())


def add_again(store: Store) -> None:
    """Have every line outlast the removals that this store has not merged yet."""
    state = current(store)
    _save(store, replace(state, lines={key: Line() for key in state.lines}, is_sent=False))


def merge(store: Store, theirs: SharedCore, id_here: Callable[[str], str]) -> Merged:
    """The caller holds a transaction."""
    ours, before = current(store), store.core.text_to_edit()
    removed = ours.removed | theirs.state.removed
    lines = _joined([ours, theirs.state], removed)
    (layout, base), (_, other) = sorted([(ours.layout, before), (theirs.state.layout, theirs.text)], reverse=True)
    text = woven(base, other, lines)
    new = [piece for piece in pieces_of(text) if piece.key not in ours.lines]
    written = {piece.key: theirs.written.get(piece.key) or Written(now(), AUTHOR) for piece in new}
    _write(store, text, written, id_here)

    pieces = pieces_of(store.core.text_to_edit())
    is_own = text != base or any(piece.key not in lines for piece in pieces)
    lines = {piece.key: lines.get(piece.key) or Line() for piece in pieces}
    layout, is_sent = (_next(layout), False) if is_own else (layout, ours.is_sent)
    _save(store, replace(ours, lines=lines, removed=removed, layout=layout, is_sent=is_sent))
    gone = [piece for piece in pieces_of(before) if piece.key not in lines]
    added = [text, *(source.quote for each in written.values() for source in each.sources)] if new else []
    return Merged(sum(not piece.is_heading for piece in (*new, *gone)), added, _conflicts(pieces, lines, written))


def _joined(states: Iterable[State], removed: frozenset[str]) -> dict[str, Line]:
    lines: dict[str, Line] = {}
    for key, line in (item for state in states for item in state.lines.items()):
        if tags := line.tags - removed:
            other = lines.get(key, line)
            lines[key] = Line((tags | other.tags) - removed, min(line.slot, other.slot))
    return lines


def _write(store: Store, text: str, written: dict[str, Written], id_here: Callable[[str], str]) -> None:
    """Time and sources belong to a revision, so pieces that differ in those come in one after the other."""
    core = Core(store.db, len(text), lambda _: None)  # No line is dropped for lack of room.
    pieces, to_come = pieces_of(text), set(written)
    for how, keys in groupby(sorted(written, key=lambda key: written[key].time), written.__getitem__):
        to_come -= set(keys)
        before = _head(store)
        so_far = text_of([piece for piece in pieces if piece.key not in to_come]) if to_come else text
        core.write(so_far, how.author, (Source(id_here(source.id), source.quote) for source in how.sources))
        if _head(store) != before:
            sync.set_revision_time(store.db, _head(store), how.time)
    core.write(text, AUTHOR)


def _conflicts(pieces: Sequence[Piece], lines: dict[str, Line], new: Iterable[str]) -> list[tuple[str, ...]]:
    versions = defaultdict(list)
    for piece in pieces:
        versions[lines[piece.key].slot].append(" ".join(markdown.items(piece.text)) or piece.text)
    slots = dict.fromkeys(lines[key].slot for key in new if key in lines)
    return [tuple(versions[slot]) for slot in slots if len(versions[slot]) > 1]


def _edits(before: list[str], after: list[str], texts: dict[str, str]) -> Iterable[tuple[str, str]]:
    """Each key that went, with the new one that stands in its place. Of several there, the most alike are paired."""
    words = {key: set(text.lower().split()) for key, text in texts.items()}

    def likeness(pair: tuple[str, str]) -> float:
        old, new = (words.get(key, set()) for key in pair)
        return len(old & new) / len(old | new | {""})

    for action, start, stop, new_start, new_stop in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if action == "replace":
            paired = set(before) & set(after)
            for pair in sorted(product(before[start:stop], after[new_start:new_stop]), key=likeness, reverse=True):
                if paired.isdisjoint(pair):
                    paired.update(pair)
                    yield pair


def _those_with(piece: Piece, newest_first: Iterable[Revision]) -> Iterable[Revision]:
    return takewhile(lambda revision: f"\n{piece.text}\n" in f"\n{revision.text}\n", newest_first)


def _head_after_hand_edit(store: Store) -> int:
    """An edit that is only noticed now keeps its own time, by which a forget tells whether it came before."""
    before, path = _head(store), store.core.path
    store.core.text_to_edit()
    if (number := _head(store)) != before and path and path.exists():
        sync.set_revision_time(store.db, number, min(now(), datetime.fromtimestamp(path.stat().st_mtime, UTC)))
    return number


def _head(store: Store) -> int:
    head = core_revisions.head(store.db)
    return head.revision.number if head else 0


def _next(layout: tuple[int, str]) -> tuple[int, str]:
    return layout[0] + 1, _random()


def _load(store: Store) -> State:
    return _adapter().validate_json(store.db.get(STATE) or "{}")


def _save(store: Store, state: State) -> State:
    state = replace(state, revision=_head(store))
    store.db.put(STATE, _adapter().dump_json(state).decode())
    return state


@cache
def _adapter() -> TypeAdapter[State]:
    return TypeAdapter(State)
