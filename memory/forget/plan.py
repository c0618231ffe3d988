"""All that one erasure removes, worked out before anything is touched."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from memory.forget import units
from memory.forget.core_items import Item
from memory.forget.matching import pattern_for
from memory.forget.sources import CoreHistory, overlap
from memory.forget.target import Target
from memory.home.stores import Store
from memory.store import core_revisions
from memory.store.erasure import Label
from memory.text.encoding import change_json
from memory.types import Entry, Role, Source
from memory.writes import review
from memory.writes.operations import Write

DAMAGED_COPY = "damaged database file"


@dataclass(frozen=True)
class Cut:
    """What one entry loses."""

    entry: Entry
    left: str
    """Its text afterwards; empty if it goes altogether."""
    lines: tuple[str, ...]
    """The sentences or lines that go."""
    derived: bool = False
    """It was not asked for itself, but came from something that was."""

    @staticmethod
    def whole(entry: Entry, *, derived: bool = False) -> "Cut":
        return Cut(entry, "", tuple(entry.readable.splitlines()), derived)


@dataclass
class StorePlan:
    store: Store
    cuts: dict[str, Cut] = field(default_factory=dict)
    revisions: dict[int, str] = field(default_factory=dict)
    """Core revisions, each with the text that is left of it."""
    core_items: dict[str, Item] = field(default_factory=dict)
    """What core or its history loses, by key."""
    sources: set[Source] = field(default_factory=set)
    """Those that no fact and no core revision is to have any more."""
    pending: set[str] = field(default_factory=set)
    unquoted: dict[str, Write] = field(default_factory=dict)
    """The pending writes that stay but lose a source, as they are to be."""
    prompts: set[int] = field(default_factory=set)
    snapshots: set[int] = field(default_factory=set)
    labels: list[tuple[Label, str]] = field(default_factory=list)
    rules: list[str] = field(default_factory=list)
    """Commands that are always allowed."""
    damaged: list[Path] = field(default_factory=list)

    def __bool__(self) -> bool:
        rows = (self.cuts, self.revisions, self.sources, self.pending, self.unquoted, self.prompts, self.snapshots)
        return any((*rows, self.labels, self.rules, self.damaged))

    @cached_property
    def core(self) -> CoreHistory:
        """As it is before the erasure."""
        db = self.store.db
        revisions = reversed(core_revisions.newest_first(db))
        return CoreHistory((revision, core_revisions.sources_of(db, revision.number)) for revision in revisions)

    @cached_property
    def waiting(self) -> list[review.Pending]:
        return review.waiting(self.store.db)

    def text_of(self, entry: Entry) -> str:
        """As the cuts so far leave it."""
        return self.cuts[entry.id].left if entry.id in self.cuts else entry.text

    def add(self, cut: Cut) -> None:
        earlier = self.cuts.get(cut.entry.id)
        if earlier:
            cut = Cut(cut.entry, cut.left, tuple(dict.fromkeys(earlier.lines + cut.lines)), earlier.derived)
        self.cuts[cut.entry.id] = cut

    def cut(self, entry: Entry, find: units.Finder, *, derived: bool = False) -> None:
        """Take out each sentence or line in which `find` finds something."""
        lines: list[str] = []

        def shortened(text: str) -> str:
            left, removed = units.without(text, find, units.units_for(entry))
            lines.extend(removed)
            return left.rstrip() if removed else left

        if text := self.text_of(entry):
            left = change_json(text, shortened) if entry.role is Role.CALL else shortened(text)
            if lines:
                self.add(Cut(entry, left, tuple(lines), derived))

    def cut_core(self, remove: Callable[[str], tuple[str, list[Item]]]) -> None:
        """Have `remove` go over every revision."""
        for revision in reversed(self.core.revisions):
            left, gone = remove(self.revisions.get(revision.number, revision.text))
            if gone:
                self.revisions[revision.number] = left
                self.core_items |= {item.key: item for item in gone if item.key not in self.core_items}


@dataclass
class Plan:
    target: Target
    stores: list[StorePlan]
    sessions: set[str] = field(default_factory=set)
    """The sessions that what goes was said or shown in."""
    named: list[str] = field(default_factory=list)
    """The text of the memory or core item that the target is, if it is one."""
    named_sources: list[Source] = field(default_factory=list)
    lead_ins: set[Source] = field(default_factory=set)
    """The sources that a named core item shares with one that stays, as the items of a list share its lead-in."""
    told: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """By session, the erased texts that its model knew, and so may have repeated."""
    transcripts: tuple[Path, ...] = ()
    """Other agents' files that hold some of it. Known once it is carried out."""
    decided: dict[Source, bool] = field(default_factory=dict)
    """For an erasure from another machine: sources that are erased, or that are not for holding the phrase alone."""
    spared: set[str] = field(default_factory=set)
    """For an erasure from another machine: the ids of the facts, and the keys of the core items, that have to stay."""

    def __bool__(self) -> bool:
        return any(self.stores)

    @cached_property
    def pattern(self) -> re.Pattern[str] | None:
        phrase = self.target.phrase
        return None if phrase is None else pattern_for(phrase, substring=self.target.substring)

    @property
    def cuts(self) -> list[Cut]:
        return [cut for part in self.stores for cut in part.cuts.values()]

    @property
    def core_lines(self) -> list[str]:
        return list(dict.fromkeys(item.text for part in self.stores for item in part.core_items.values()))

    @property
    def matches(self) -> int:
        """How many memories and core lines hold what was asked for."""
        return sum(not cut.derived for cut in self.cuts) + len(self.core_lines)

    @property
    def counts(self) -> dict[str, int]:
        """How much of each thing goes, in the singular. Core comes first."""
        return dict(Counter(self._things()))

    def is_erased(self, source: Source) -> bool:
        """Whether the words that it quotes go."""
        holds_phrase = bool(self.pattern and self.pattern.search(source.quote))
        if source.id == self.target.session or self.decided.get(source, holds_phrase):
            return True
        cut = next((part.cuts[source.id] for part in self.stores if source.id in part.cuts), None)
        if cut is None or not cut.left:
            return cut is not None
        # A quote is redacted apart from its message, so it may never have been in that letter for letter.
        was_there = source.quote in cut.entry.text or any(line in source.quote for line in cut.lines)
        return was_there and source.quote not in cut.left

    def is_lost(self, source: Source) -> bool:
        """Whether what rests on it goes too. To name one rule is not to name another from the same sentence."""
        named = [other.quote for other in self.named_sources if other.id == source.id]
        is_beside = named and source.quote and not any(overlap(quote, source.quote) for quote in (*named, *self.named))
        return self.is_erased(source) and not is_beside and source not in self.lead_ins

    def _things(self) -> Iterator[str]:
        yield from ("core line" for _ in self.core_lines)
        yield from (cut.entry.kind for cut in self.cuts)
        for part in self.stores:
            yield from ("pending write" for _ in part.pending)
            yield from ("history line" for _ in part.prompts)
            yield from ("undo snapshot" for _ in part.snapshots)
            yield from ("label" for _ in part.labels)
            yield from ("allowed command" for _ in part.rules)
            yield from (DAMAGED_COPY for _ in part.damaged)
