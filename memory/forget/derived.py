"""What came from the text that goes, and so goes with it.

A recorded source decides that, or a copy of the text. A likeness never does: see `doubts`.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import partial

from memory.forget import repeats
from memory.forget.core_items import without_items
from memory.forget.plan import Cut, Plan, StorePlan
from memory.forget.sources import Addition, has_no_other
from memory.forget.units import prose
from memory.ids import looks_like_id
from memory.store import entries, erasure, facts
from memory.text.words import canonical, spans_of
from memory.types import SAVED_KINDS, Role, Source
from memory.writes.operations import CoreReplace


def extend(plan: Plan) -> None:
    """What is derived may have derivatives of its own, so this goes on until it finds no more."""
    while True:
        before = _extent(plan)
        for part in plan.stores:
            part.sources |= set(filter(plan.is_erased, erasure.sources(part.store.db)))
            if not plan.target.keep_facts:
                _add_facts(plan, part)
                _add_core_items(plan, part)
            _add_pending(plan, part)
        repeats.extend(plan)
        if _extent(plan) == before:
            return


def name(plan: Plan, text: str, sources: Iterable[Source]) -> None:
    """The target is this very memory, so the sentences that it was drawn from go too."""
    plan.named.append(text)
    for source in (source for source in sources if source.quote):
        plan.named_sources.append(source)
        for part in plan.stores:
            if entry := entries.find(part.store.db, source.id):
                part.cut(entry, partial(spans_of, [source.quote]), derived=True)


def remove_from_core(part: StorePlan, keys: Collection[str]) -> None:
    if keys:
        part.cut_core(partial(without_items, is_doomed=lambda item: not item.level and item.key in keys))


def _extent(plan: Plan) -> tuple[dict[str, int], int]:
    """Changes whenever the plan grows."""
    return plan.counts, sum(len(cut.left) for cut in plan.cuts)


def _add_facts(plan: Plan, part: StorePlan) -> None:
    db, session = part.store.db, plan.target.session
    drawn = [fact for fact, _ in facts.drawn_from(db, {source.id for source in part.sources})]
    drawn += erasure.entries_in(db, [session] if session else [])
    for fact in {fact.id: fact for fact in drawn if fact.kind in SAVED_KINDS and fact.id not in part.cuts}.values():
        sources = facts.sources_of(db, fact.id) or [Source(fact.session or "")]
        if fact.id not in plan.spared and has_no_other(sources, plan.is_lost):
            part.add(Cut.whole(fact, derived=True))
    if named := set(map(canonical, plan.named)):
        for fact in entries.of_kind(db, SAVED_KINDS):
            if fact.id not in part.cuts and fact.id not in plan.spared and _holds(fact.text, named):
                part.add(Cut.whole(fact, derived=True))


def _add_core_items(plan: Plan, part: StorePlan) -> None:
    core, named, erased_facts = part.core, set(map(canonical, plan.named)), _erased_facts(plan)
    said = defaultdict[str | None, set[str]](set)
    authors = {revision.author for revision in core.revisions}
    for cut in plan.cuts:
        if cut.entry.role is Role.USER and cut.entry.session in authors:
            said[cut.entry.session].update(map(canonical, _sentences_of("\n".join(cut.lines))))

    def is_derived(addition: Addition) -> bool:
        if addition.sources:
            return addition.came_from(plan.is_lost)
        # With no source on record, only what a session copied is known to have come from it.
        author, words = addition.author, addition.item.words
        is_copy = looks_like_id(author) and (_holds(words, erased_facts) or _holds(words, said[author]))
        return is_copy or author == plan.target.session

    doomed = set()
    for revision in core.revisions:
        is_unsourced = looks_like_id(revision.author) and not core.sources[revision.number]
        if named or is_unsourced or part.sources.intersection(core.sources[revision.number]):
            doomed |= {
                addition.item.key
                for addition in core.added_by(revision)
                if _holds(addition.item.words, named)
                or (is_derived(addition) and all(map(is_derived, core.additions_of(addition.item.key))))
            }
    remove_from_core(part, doomed - part.core_items.keys() - plan.spared)


def _add_pending(plan: Plan, part: StorePlan) -> None:
    copies = {*map(canonical, (*plan.core_lines, *plan.named)), *_erased_facts(plan)}
    for item in part.waiting:
        id, write = item.hit.id, item.written.write
        texts = (write.old, write.new) if isinstance(write, CoreReplace) else (write.text,)
        # A replacement may quote only a piece of the item that it changes.
        changes_one = isinstance(write, CoreReplace) and any(canonical(write.old) in key for key in _keys_of(plan))
        if changes_one or has_no_other(write.sources, plan.is_lost) or any(_holds(text, copies) for text in texts):
            part.pending.add(id)
        elif any(map(plan.is_erased, write.sources)):
            part.unquoted[id] = replace(write, sources=tuple(s for s in write.sources if not plan.is_erased(s)))


def _holds(text: str, copies: Collection[str]) -> bool:
    """Whether it is one of these canonical texts, or has one as a sentence. `Never use tabs` is not `Use tabs`."""
    return bool(copies) and any(canonical(piece) in copies for piece in (text, *_sentences_of(text)))


def _sentences_of(text: str) -> list[str]:
    return [text[start:stop] for start, stop in prose(text)]


def _keys_of(plan: Plan) -> set[str]:
    """Of the items that the present cores lose."""
    parts = (part for part in plan.stores if part.core_items)
    return {item.key for part in parts for item in part.core.present if item.key in part.core_items}


def _erased_facts(plan: Plan) -> set[str]:
    return {canonical(cut.entry.text) for cut in plan.cuts if cut.entry.kind in SAVED_KINDS}
