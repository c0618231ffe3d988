"""What a target names directly."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import astuple, replace
from datetime import datetime
from functools import partial
from io import StringIO

from memory.errors import InputError
from memory.facts.lifecycle import Fact
from memory.forget import derived, files, scan
from memory.forget.core_items import without_phrase
from memory.forget.matching import is_in_legacy_text, words_of
from memory.forget.plan import Cut, Plan, StorePlan
from memory.forget.remainder import Remainder
from memory.forget.target import Target
from memory.forget.units import matches_of
from memory.home.stores import Stores
from memory.ids import looks_like_id
from memory.store import entries, erasure, facts, pending, prompts, sessions
from memory.store.files import damaged_copies
from memory.text.encoding import decode
from memory.types import SAVED_KINDS, Entry, Kind, Role, Scope
from memory.writes import review
from memory.writes.operations import CoreAppend, Write

ERASED_WHOLE = (*SAVED_KINDS, Kind.SUMMARY)
"""What is left of a fact without one of its lines might say something else."""


def plan_for(stores: Stores, target: Target, remainders: Sequence[Remainder] = ()) -> Plan:
    """What forgetting this would erase. Nothing is changed."""
    target = widened(stores, target)
    plan = Plan(target, [StorePlan(store) for store in stores.within_reach(target.all_repos)])
    for part in plan.stores:
        part.store.index.expect_removal()
        part.store.core.read()
    # With a remainder, some of it was erased before, and so its id may be gone.
    with suppress(*([InputError] if remainders else [])):
        _select(stores, plan)
    for remainder in remainders:
        remainder.add_to(plan)
    derived.extend(plan)
    select_damaged(plan)
    return plan


def widened(stores: Stores, target: Target) -> Target:
    """The target, extended to all repositories if it is a global fact with a source in another one."""
    sources = facts.sources_of(stores[Scope.GLOBAL].db, target.id) if target.id else []
    is_from_here = all(
        stores.find(source.id) or sessions.find(stores.repo.db, source.id)
        for source in sources
        if looks_like_id(source.id)
    )
    return target if is_from_here else replace(target, all_repos=True)


def _select(stores: Stores, plan: Plan) -> None:
    target = plan.target
    if plan.pattern:
        for part in plan.stores:
            select_phrase(part, target.phrase or "", plan.pattern)
        select_core_item(plan, target.phrase or "")
        _select_attached_images(plan)
    elif target.id is not None:
        select_id(plan, target.id)
        _select_attached_images(plan)
    elif target.session is not None:
        select_session(plan, target.session)
    elif target.before or target.everything:
        for part in plan.stores:
            if target.all_repos or stores.scope_of(part.store) is Scope.REPO:
                select_before(part, target)


def select_phrase(part: StorePlan, phrase: str, pattern: re.Pattern[str]) -> None:
    db = part.store.db
    holds = pattern.search
    for entry in erasure.entries_matching(db, holds):
        if entry.kind not in ERASED_WHOLE:
            part.cut(entry, matches_of(pattern))
        # In a call it may be in a number, or run from one argument into the next.
        if entry.kind in ERASED_WHOLE or (entry.role is Role.CALL and holds(part.text_of(entry))):
            part.add(Cut.whole(entry))
    part.cut_core(partial(without_phrase, pattern=pattern))
    part.pending |= {item.hit.id for item in part.waiting if any(map(holds, _texts_of(item.written.write)))}
    part.prompts |= {prompt.seq for prompt in prompts.newest_first(db) if holds(prompt.text)}
    for file in erasure.snapshot_files(db):
        if holds(os.fsdecode(file.path)) or holds(decode(file.data)) or is_in_legacy_text(file.data, phrase, pattern):
            part.snapshots.add(file.snapshot)
    part.labels += erasure.labels_matching(db, holds)
    part.rules += filter(holds, files.rules_in(part.store.folder))


def _texts_of(write: Write) -> list[str]:
    """Its text, less its sources, the names of its fields and their fixed values."""
    if not isinstance(write, Fact):
        return [write.section, write.text] if isinstance(write, CoreAppend) else [write.old, write.new]
    return [
        write.text,
        *(part for relation in write.relations for part in astuple(relation)),
        write.branch or "",
        *(part or "" for anchor in write.anchors for part in (anchor.path, anchor.symbol)),
    ]


def select_core_item(plan: Plan, phrase: str) -> None:
    """An item has no id, so a phrase that is a whole item names it as an id would."""
    for part in plan.stores:
        for key, item in part.core_items.items():
            if not item.level and words_of(phrase) in (words_of(item.text), words_of(item.words)):
                additions = (addition for addition in part.core.additions_of(key) if not addition.is_shared)
                others = [words_of(other.words) for other in part.core.present if other.key not in part.core_items]
                sources = [source for addition in additions for source in addition.sources]
                plan.lead_ins |= {s for s in sources if any(words_of(s.quote) in other for other in others)}
                derived.name(plan, item.text, (source for source in sources if source not in plan.lead_ins))


def select_id(plan: Plan, id: str) -> None:
    for part in plan.stores:
        db = part.store.db
        if entry := entries.find(db, id):
            part.add(Cut.whole(entry))
            if entry.kind in SAVED_KINDS:
                derived.name(plan, entry.text, facts.sources_of(db, id))
            return
        if item := review.find(db, id):
            part.pending.add(id)
            derived.name(plan, item.hit.text, item.written.write.sources)
            return
    raise InputError(f"No memory has the id {id}. `mem recall` shows ids; to erase it as text, add --substring.")


def _select_attached_images(plan: Plan) -> None:
    """They are entries of their own, but to the user they are part of the message, and may show what it says."""
    for part in plan.stores:
        messages = [id for id, cut in part.cuts.items() if cut.entry.role is Role.USER]
        _cut_all(part, erasure.images_attached_to(part.store.db, messages))


def select_session(plan: Plan, session: str) -> None:
    part = next((part for part in plan.stores if sessions.find(part.store.db, session)), None)
    if part is None:
        raise InputError(f"No session has the id {session}. `mem sessions` lists them.")
    db = part.store.db
    # The session's facts are left to `derived`, since another session may have said the same.
    _cut_all(part, (entry for entry in erasure.entries_in(db, [session]) if entry.kind not in SAVED_KINDS))
    part.pending |= {row.id for row in pending.oldest_first(db) if row.session == session}
    part.prompts |= {prompt.seq for prompt in prompts.newest_first(db) if prompt.session == session}
    part.snapshots |= {file.snapshot for file in erasure.snapshot_files(db) if file.session == session}


def select_before(part: StorePlan, target: Target) -> None:
    db = part.store.db

    def is_old(time: datetime) -> bool:
        return target.before is None or time < target.before.astimezone()

    old = erasure.entries_before(db, target.before)
    _cut_all(part, (entry for entry in old if not (target.keep_facts and entry.kind in SAVED_KINDS)))
    part.pending |= {row.id for row in pending.oldest_first(db) if is_old(row.time)}
    part.prompts |= {prompt.seq for prompt in prompts.newest_first(db) if is_old(prompt.time)}
    part.snapshots |= {file.snapshot for file in erasure.snapshot_files(db) if is_old(file.time)}
    history = part.core.revisions
    # Lines that are still in core stay in its history too, or a later revision would seem to have added them.
    # StringIO splits at "\n" alone, as core does. `splitlines` would also split at a form feed or U+2028.
    current = history[-1].text if history and not target.everything else ""
    staying = {line.rstrip("\n") for line in StringIO(current)}
    for revision in history:
        left = "".join(line for line in StringIO(revision.text) if line.rstrip("\n") in staying)
        if left != revision.text and is_old(revision.time):
            part.revisions[revision.number] = left
    if target.everything:
        part.core_items |= {item.key: item for item in part.core.present}
        part.sources.update(erasure.sources(db))
        part.rules += files.rules_in(part.store.folder)


def select_damaged(plan: Plan) -> None:
    """Any erasure deletes the damaged copies too. If nothing else matches, they go only if they may hold the phrase."""
    is_wanted = bool(plan) or plan.target.everything
    for part in plan.stores:
        copies = damaged_copies(part.store.folder)
        is_hidden, phrase = part.store.db.encrypted, plan.target.phrase
        if is_wanted or (phrase and (is_hidden or any(scan.may_hold(copy, phrase) for copy in copies))):
            part.damaged += copies


def _cut_all(part: StorePlan, doomed: Iterable[Entry]) -> None:
    for entry in doomed:
        part.add(Cut.whole(entry))
