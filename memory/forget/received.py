"""Carrying out an erasure that was asked for on another machine.

What that machine erased goes by its ids. What it had not seen goes if the same forget would have taken it here, and it
was recorded before that forget. All that was derived from either goes too.
"""

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

from memory.errors import InputError
from memory.forget import derived, files, notices, select, units
from memory.forget.clues import Clues
from memory.forget.core_items import without_items, without_phrase
from memory.forget.erase import carry_out
from memory.forget.notices import Notice
from memory.forget.plan import Cut, Plan, StorePlan
from memory.forget.target import NO_TARGET, Target
from memory.home.stores import Store, Stores
from memory.store import entries, erasure, facts, pending, prompts, sync
from memory.text.encoding import decode
from memory.types import SAVED_KINDS, Entry, Role, Span


@dataclass(frozen=True)
class Arrived:
    """What has just come from a machine that had not heard of the erasure. All else here has been through it."""

    ids: Collection[str]
    texts: Sequence[str]
    after_revision: float = float("inf")


class Received:
    """The caller holds a transaction in both stores, and cleans their files after it."""

    def __init__(
        self, stores: Stores, store: Store, notice: Notice, left: Mapping[str, str], arrived: Arrived | None = None
    ) -> None:
        """`left` has, by key, the text that the other machine has left of each entry that it shortened."""
        self._stores, self._notice, self._left, self._arrived = stores, notice, left, arrived
        self._db = store.db
        self._told: dict[str, str] = {}
        """By id here, what the other machine has left."""
        for each in stores:
            each.core.text_to_edit()
        parts = [StorePlan(each) for each in stores]
        self._part = next(part for part in parts if part.store is store)
        self.plan = Plan(self._target(), parts)
        self._work_out()

    def carry_out(self, to_come: Sequence[Notice] = ()) -> None:
        """`to_come` are the notices that have come for the other store. One forget may have made both."""
        if self.plan:
            for part in self.plan.stores:
                self._pass_on_the_rest(part, [self._notice] if part is self._part else to_come)
            carry_out(self._stores, self.plan, NO_TARGET)
        if not self._arrived:
            for key in self._notice.removed:
                erasure.add_tombstone(self._db, key)

    def _target(self) -> Target:
        notice = self._notice
        if notice.session or notice.before or notice.everything:
            return Target(None, None, notice.session, notice.before, notice.everything, keep_facts=notice.keep_facts)
        if notice.clues and (phrase := notice.clues.phrase_in(self._texts())):
            return Target(phrase, substring=notice.clues.substring)
        return Target(id=notice.named) if notice.named else NO_TARGET

    def _texts(self) -> Iterator[str]:
        """The texts in which to look for the phrase, starting with those that are likeliest to have it."""
        if self._arrived:
            return iter(self._arrived.texts)
        named = (entry.text for entry in self._entries(self._notice.removed | self._notice.shortened).values())
        undo = (f"{os.fsdecode(file.path)}\n{decode(file.data)}" for file in erasure.snapshot_files(self._db))
        return chain(named, erasure.texts(self._db), files.rules_in(self._part.store.folder), undo)

    def _work_out(self) -> None:
        plan, part = self.plan, self._part
        self._select_own_matches()
        self._select_twins()
        self._select_core(later := self._later_core_items())
        if self._arrived:
            self._select_summaries(self._arrived)
        else:
            self._select_told()
        self._decide_sources()
        if not (part or plan.sessions or any(plan.decided.values())):
            return
        self._spare(later)
        if plan.target.phrase:
            select.select_core_item(plan, plan.target.phrase)
        derived.extend(plan)
        select.select_damaged(plan)

    def _select_own_matches(self) -> None:
        plan, part, target = self.plan, self._part, self.plan.target
        with suppress(InputError):  # This store need not have what is named.
            if plan.pattern:
                select.select_phrase(part, target.phrase or "", plan.pattern)
            elif target.session:
                select.select_session(plan, target.session)
            elif target.before or target.everything:
                select.select_before(part, target)
        db, time = self._db, self._notice.time
        later = self._out_of_reach(part.cuts)
        part.cuts = {id: cut for id, cut in part.cuts.items() if id not in later}
        part.pending &= {row.id for row in pending.oldest_first(db) if row.time <= time and self._has_arrived(row.id)}
        if part.prompts:
            part.prompts &= {prompt.seq for prompt in prompts.newest_first(db) if prompt.time <= time}
        if part.snapshots:
            part.snapshots &= {file.snapshot for file in erasure.snapshot_files(db) if file.time <= time}
        if self._arrived:
            part.prompts, part.snapshots, part.rules = set(), set(), []
        part.sources.clear()

    def _select_twins(self) -> None:
        clues = self._notice.clues
        if clues and clues.facts:
            arrived = self._arrived
            found = self._entries(arrived.ids).values() if arrived else entries.of_kind(self._db, SAVED_KINDS)
            twins = {entry.id for entry in found if entry.kind in SAVED_KINDS and clues.has_fact(entry.text)}
            for id in sorted(twins - self._out_of_reach(twins) - {self._notice.named}):
                select.select_id(self.plan, id)

    def _select_core(self, later: Collection[str]) -> None:
        part, notice = self._part, self._notice
        if not notice.before:
            part.revisions.clear()
            part.core_items.clear()
        if self.plan.pattern:
            part.cut_core(partial(without_phrase, pattern=self.plan.pattern, spared=later))
        if notice.everything:
            # A line that stays needs its heading.
            stay = {*later, *(item.key for item in part.core.present if item.level and later)}
            part.cut_core(partial(without_items, is_doomed=lambda item: item.key not in stay))
        elif notice.clues and notice.clues.lines:
            keys = {item.key for revision in part.core.revisions for item in part.core.items_of(revision.text)}
            derived.remove_from_core(part, {key for key in keys if key not in later and notice.clues.has_line(key)})

    def _select_told(self) -> None:
        part, notice = self._part, self._notice
        if notice.named:
            with suppress(InputError):
                select.select_id(self.plan, notice.named)
        for entry in self._entries(notice.removed).values():
            self._told[entry.id] = ""
            part.add(Cut.whole(entry))
        for key, entry in self._entries(notice.shortened).items():
            if key in self._left:
                self._told[entry.id] = self._left[key]
                _shorten(part, entry, self._left[key])
        part.pending |= {row.id for row in pending.oldest_first(self._db) if row.id in notice.removed}
        self.plan.sessions |= notice.sessions

    def _select_summaries(self, arrived: Arrived) -> None:
        for entry in self._entries(arrived.ids).values():
            if entry.sums_up and entry.session in self._notice.sessions:
                self._part.add(Cut.whole(entry, derived=True))

    def _decide_sources(self) -> None:
        """A quote of words that were said anew stays. One of words that are gone from here is erased."""
        pattern, notice = self.plan.pattern, self._notice
        for source in (source for part in self.plan.stores for source in erasure.sources(part.store.db)):
            if source.id in notice.removed:
                self.plan.decided[source] = True
            elif pattern and pattern.search(source.quote):
                found = self._stores.find(source.id)
                self.plan.decided[source] = not (found and pattern.search(found[1].readable))
            elif self._arrived and source.id in notice.shortened and (found := self._stores.find(source.id)):
                self.plan.decided[source] = source.quote not in found[1].readable

    def _spare(self, later_items: Collection[str]) -> None:
        """Keep what came after the erasure, unless it was drawn from something that goes."""
        notice = self._notice
        going = {*notice.removed, *notice.shortened, *self._part.cuts, notice.session}
        for part in self.plan.stores:
            db = part.store.db
            ids = [fact.id for fact in entries.of_kind(db, SAVED_KINDS)]
            later = sync.recorded_after(db, notice.time, ids)
            self.plan.spared |= {id for id in later if going.isdisjoint(s.id for s in facts.sources_of(db, id))}
            if notice.keep_facts:
                self.plan.spared |= {*ids, *(item.key for item in part.core.present)}
            elif self._arrived:
                self.plan.spared |= {id for id in ids if id not in self._arrived.ids}
        core, settled = self._part.core, self._settled_core_items()
        for key in later_items:
            if key in settled or going.isdisjoint(s.id for each in core.additions_of(key)[-1:] for s in each.sources):
                self.plan.spared.add(key)

    def _later_core_items(self) -> set[str]:
        """The keys of the core items that were last added after the erasure, or that it has already checked."""
        core, had, later = self._part.core, set[str](), set[str]()
        if any(revision.time > self._notice.time for revision in core.revisions):
            for revision in core.revisions:
                keys = {item.key for item in core.items_of(revision.text)}
                later = later | (keys - had) if revision.time > self._notice.time else later - (keys - had)
                had = keys
        return later | self._settled_core_items()

    def _settled_core_items(self) -> set[str]:
        core, last = self._part.core, self._arrived.after_revision if self._arrived else 0
        return {item.key for old in core.revisions if old.number <= last for item in core.items_of(old.text)}

    def _out_of_reach(self, ids: Collection[str]) -> set[str]:
        return sync.recorded_after(self._db, self._notice.time, ids) | {id for id in ids if not self._has_arrived(id)}

    def _has_arrived(self, id: str) -> bool:
        return self._arrived is None or id in self._arrived.ids

    def _entries(self, keys: Collection[str]) -> dict[str, Entry]:
        seqs = sync.seqs_of(self._db, keys)
        found = entries.by_seq(self._db, seqs.values())
        return {key: found[seq] for key, seq in seqs.items()}

    def _pass_on_the_rest(self, part: StorePlan, told: Sequence[Notice]) -> None:
        """What goes here beyond what was told may have reached other machines, so it gets a notice of its own."""
        named = {key for notice in told for key in notice.removed | notice.shortened}
        if part is self._part:
            cuts = [cut for id, cut in part.cuts.items() if self._told.get(id) != cut.left]
        else:
            cuts = [cut for id, cut in part.cuts.items() if id not in named]
        lines = [key for key in part.core_items if not any(each.clues and each.clues.has_line(key) for each in told)]
        if (cuts or lines or part.pending - named) and sync.is_joined(part.store.db):
            rest = notices.notice_of(part, cuts, part.pending - named, self._notice.time)
            notices.put(part.store.db, replace(rest, clues=Clues.of(None, lines), keep_facts=self._notice.keep_facts))


def _shorten(part: StorePlan, entry: Entry, theirs: str) -> None:
    """Cut an entry down to the text that both machines have left of it."""
    if part.text_of(entry) == theirs:
        return
    divide, ours = units.units_for(entry), replace(entry, text=part.text_of(entry)).readable
    left = replace(entry, text=theirs).readable

    def gone_there(text: str) -> Iterator[Span]:
        return (span for span in divide(text) if text[slice(*span)] not in left)

    if all(left[slice(*span)] in ours for span in divide(left)):
        lines = tuple(ours[slice(*span)] for span in gone_there(ours))
        part.add(Cut(entry, theirs, lines))
    elif entry.role is Role.CALL:
        part.add(Cut.whole(entry))
    else:
        part.cut(entry, gone_there)
