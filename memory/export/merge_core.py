"""Merging an export's core into this store's."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby

from memory.core import markdown
from memory.export.id_map import IdMap
from memory.export.reading import UnsoundError
from memory.forget.core_items import Item, items_of, without_items
from memory.forget.sources import CoreHistory
from memory.home.stores import Store, Stores
from memory.store import core_revisions, export_write
from memory.store.export_records import CoreRecord, Step
from memory.system.filestate import digest
from memory.text.words import canonical
from memory.types import Revision, Scope, Source

# A fenced block, or a line with those that are indented under it.
PIECE = re.compile(r"^```.*\n(?:.*\n)*?```.*|^.*\S.*(?:\n[ \t]+\S.*)*", re.MULTILINE)
AUTHOR = "import "
DIGITS_IN_AUTHOR = 8


@dataclass(frozen=True)
class CoreMerge:
    numbers: dict[int, int]
    """The export's revisions that this store has too, and their numbers here."""
    added: Sequence[str] = ()
    left_out: Sequence[str] = ()
    """The lines that there was no room for."""
    sources: dict[int, Sequence[Source]] = field(default_factory=dict)
    """Of the revisions that the merge made, under the export's ids."""


class Cores:
    """Gathers each core's revisions, and merges them once something needs the outcome."""

    def __init__(self, stores: Stores, id_map: IdMap) -> None:
        self._stores = stores
        self._id_map = id_map
        self._theirs = defaultdict[Scope, list[CoreRecord]](list)
        self._merged: dict[Scope, CoreMerge] = {}

    def add(self, record: CoreRecord) -> None:
        earlier = self._theirs[record.scope]
        if record.scope in self._merged or (earlier and record.number <= earlier[-1].number):
            raise UnsoundError("a revision of core that is out of order")
        earlier.append(record)

    def merged(self, scope: Scope) -> CoreMerge:
        if scope not in self._merged:
            theirs = self._theirs[scope]
            self._merged[scope] = _merge(self._stores[scope], theirs, self._id_map) if theirs else CoreMerge({})
        return self._merged[scope]

    def finish(self) -> None:
        """Record the sources, once it is known which messages they are here."""
        for scope, merge in self._merged.items():
            for number, sources in merge.sources.items():
                core_revisions.add_sources(self._stores[scope].db, number, self._id_map.sources_here(sources))

    def renumbered(self, step: Step) -> Step:
        """With the numbers that the revisions it was shown have here."""
        return replace(
            step,
            repo_core=step.repo_core and self.merged(Scope.REPO).numbers.get(step.repo_core),
            global_core=step.global_core and self.merged(Scope.GLOBAL).numbers.get(step.global_core),
        )


def _merge(store: Store, theirs: Sequence[CoreRecord], id_map: IdMap) -> CoreMerge:
    """`theirs` is oldest first. The caller holds a transaction."""
    before = store.core.text_to_edit()
    ours = {revision.number: revision for revision in core_revisions.newest_first(store.db)}
    history = CoreHistory(
        (Revision(r.number, r.time, r.author, r.text), [Source(s.id, s.quote) for s in r.sources]) for r in theirs
    )
    if not ours and not any(id_map.has_only_forgotten_sources(record.sources) for record in theirs):
        numbers = _adopt(store, theirs)
        sources: dict[int, Sequence[Source]] = {numbers[number]: own for number, own in history.sources.items()}
        return CoreMerge(numbers, markdown.items(theirs[-1].text), sources=sources)

    shared = {record.number: record.number for record in theirs if _is_copy(ours.get(record.number), record)}
    authors = {revision.author for revision in ours.values()} | store.db.notes(AUTHOR).keys()
    met = _said(*(record.text for record in theirs if record.number in shared or _author(record) in authors))
    # What was here once and has been taken out stays out, though an empty core is restored. What is gone from its
    # history too was forgotten.
    had, ever_had = _said(before), _said(*(revision.text for revision in ours.values()))
    taken_out = (met & ever_had) - (had or ever_had)
    forgotten = set() if id_map.include_forgotten else met - ever_had
    lines = theirs[-1].text.split("\n")

    def says_any(item: Item, said: set[str]) -> bool:
        return not item.level and not said.isdisjoint(_said(*(lines[number] for number in item.lines)))

    def is_forgotten(item: Item) -> bool:
        additions = history.additions_of(item.key) if id_map.has_forgotten and not says_any(item, had) else []
        is_derived = additions and all(
            each.sources and each.came_from(id_map.is_source_forgotten) for each in additions
        )
        return bool(is_derived) or says_any(item, forgotten)

    id_map.skipped_as_forgotten += sum(map(is_forgotten, history.present))
    offered, _ = without_items(theirs[-1].text, lambda item: is_forgotten(item) or says_any(item, taken_out))
    after = _joined(before, offered) if before.strip() else offered
    new = [item for item in markdown.items(after) if canonical(item) not in had]
    if len(after) > store.core.limit:
        return CoreMerge(shared, left_out=new)
    if not new:
        store.db.put(_author(theirs[-1]), "had nothing new")
        return CoreMerge(shared)
    return CoreMerge(shared, new, sources=_write(store, after, history, _author(theirs[-1])))


def _write(store: Store, text: str, theirs: CoreHistory, author: str) -> dict[int, Sequence[Source]]:
    """Sources belong to a revision, so items from different sources come in one after the other."""

    def sources_of(item: Item) -> tuple[Source, ...]:
        additions = theirs.additions_of(item.key)
        return additions[-1].sources if additions else ()

    had = {item.key for item in items_of(store.core.text_to_edit())}
    new = [item for item in items_of(text) if not item.level and item.key not in had]
    to_come, written = set(new), dict[int, Sequence[Source]]()
    for sources, items in groupby(new, sources_of):
        to_come -= set(items)
        store.core.write(without_items(text, to_come.__contains__)[0], author)
        if head := core_revisions.head(store.db):
            written.setdefault(head.revision.number, sources)
    store.core.write(text, author)
    return written


def _adopt(store: Store, theirs: Sequence[CoreRecord]) -> dict[int, int]:
    """Take the whole history. Its last revision is yet to be written over the empty file, which reading does."""
    store.db.after_commit(store.core.read)
    return {
        record.number: export_write.add_revision(
            store.db, record, digest(record.text.encode()), digest(b"") if record is theirs[-1] else None
        )
        for record in theirs
    }


def _is_copy(ours: Revision | None, theirs: CoreRecord) -> bool:
    """Whether these are one revision, of which ours may have lost lines to a forget."""
    if ours is None or (ours.time, ours.author) != (theirs.time, theirs.author):
        return False
    return _said(ours.text) <= _said(theirs.text)


def _author(merged: CoreRecord) -> str:
    """It names the revision that was merged, so that a later import knows which lines have been here."""
    return AUTHOR + digest(merged.text.encode())[:DIGITS_IN_AUTHOR]


def _joined(ours: str, theirs: str) -> str:
    for section, piece in _pieces(theirs):
        if not _said(piece) <= _said(ours):
            ours = markdown.append(ours, section, piece)
    return ours


def _pieces(text: str) -> Iterator[tuple[str, str]]:
    """Each with its section."""
    section = markdown.DEFAULT_SECTION
    for piece in PIECE.findall(text):
        first, _, rest = piece.partition("\n")
        while heading := markdown.HEADING.fullmatch(first):
            section = heading[2]
            first, _, rest = rest.partition("\n")
        lines = f"{first}\n{rest}".splitlines()
        # `append` wants its first line to say something.
        start = next(
            (at for at, line in enumerate(lines) if markdown.items(f"- {markdown.BULLET.sub('', line)}")), None
        )
        if start is not None:
            yield section, "\n".join([lines[start], *(line.removeprefix("  ") for line in lines[start + 1 :])])


def _said(*texts: str) -> set[str]:
    return {canonical(item) for text in texts for item in markdown.items(text)}
