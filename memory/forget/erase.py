"""Carrying out an erasure, in steps that the next start can finish.

1. Each store's rows are changed in one transaction, which also marks the store as not yet cleaned. This repository's
   commits first, with a note of what the others are to lose.
2. The note is dropped.
3. Each marked store's files are rid of what those rows left behind.
"""

import json
import os
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

from memory import index
from memory.core import file
from memory.errors import InputError, StoreError
from memory.forget import files, notices
from memory.forget.plan import Plan, StorePlan
from memory.forget.remainder import Remainder
from memory.forget.scan import scan
from memory.forget.select import plan_for, widened
from memory.forget.target import NO_TARGET, Target
from memory.forget.transcripts import transcripts_with
from memory.home.stores import UNFINISHED, Store, Stores
from memory.store import compaction, core_revisions, entries, erasure, log, passages, pending, prompts, snapshots
from memory.types import Receipt, Scope
from memory.writes import operations, outbox

OWED = f"{UNFINISHED}erasure "
UNCLEAN = f"{UNFINISHED}cleaning"
OTHERS_UNCLEAN = f"{UNFINISHED}cleaning of other repositories"


def erase(stores: Stores, target: Target) -> Receipt:
    outbox.deliver(stores)
    plan = _remove_rows(stores, target)
    is_clean = clean_all(stores)
    scanned, still_in = scan(plan)
    is_gone = target.phrase is None or not plan_for(stores, target)
    erased = (*(cut.entry.id for cut in plan.cuts), *(id for part in plan.stores for id in sorted(part.pending)))
    is_verified = is_clean and is_gone and not still_in
    behind = () if target.local else notices.machines_behind(part.store for part in plan.stores)
    return Receipt(erased, plan.counts, is_verified, scanned, still_in, transcripts=plan.transcripts, not_synced=behind)


def erase_repeats(stores: Stores, done: Plan, session: str) -> None:
    """A model that has had something forgotten is apt to say what that was. This erases it again, if it has."""
    texts = [*done.named, *(source.quote for source in done.named_sources)]
    remainders = [Remainder(stores.repo.folder.name, told={session: texts})] if texts else []
    if done.target.phrase or remainders:
        _remove_rows(stores, done.target, remainders)
        clean_all(stores)


def finish_interrupted(stores: Stores) -> None:
    """Finish the writes and then the erasures that a crash cut short. A failure only warns, so memory can be read."""
    if stores.repo.db.read_only:
        return
    try:
        outbox.deliver(stores)
        for key, note in stores.repo.db.notes(OWED).items():
            for fields in json.loads(note):
                remainders = [Remainder(**remainder) for remainder in fields.pop("remainders", [])]
                with suppress(InputError):  # The id is gone, so the erasure had already removed it.
                    _remove_rows(stores, _target_of(fields), remainders)
            _drop_note(stores, key)
    except StoreError as error:
        stores.warn(f"Interrupted work can't be finished yet, and is tried again at the next start. {error}")
    clean_all(stores)


def _target_of(fields: dict[str, Any]) -> Target:
    if fields == asdict(NO_TARGET):
        return NO_TARGET
    if fields["before"]:
        fields["before"] = datetime.fromisoformat(fields["before"])
    return Target(**fields)


def _remove_rows(stores: Stores, target: Target, remainders: Sequence[Remainder] = ()) -> Plan:
    target = widened(stores, target)
    with ExitStack() as transactions:
        # The global lock comes first, as for every writer. The transaction that is opened last commits first.
        order = {stores[Scope.GLOBAL].folder: -1, stores.repo.folder: 1}
        for store in sorted(stores.within_reach(target.all_repos), key=lambda store: order.get(store.folder, 0)):
            transactions.enter_context(store.db.transaction())
        if plan := plan_for(stores, target, remainders):
            plan.transcripts = transcripts_with(stores, plan)
            notices.record(stores, plan)
            carry_out(stores, plan, target)
    return plan


def carry_out(stores: Stores, plan: Plan, target: Target) -> None:
    """Change each store's rows as the plan says, in the caller's transactions. `clean_all` then cleans the files.

    If mem is killed between two stores' commits, the next start forgets `target` again, with the plan's remainders.
    """
    for part in plan.stores:
        _apply(plan, part)
    counts = ", ".join(f"{thing}: {count}" for thing, count in plan.counts.items())
    log.add(stores.repo.db, "forget", plan.target.id or plan.target.session, counts)
    if target.all_repos:
        stores.repo.db.put(OTHERS_UNCLEAN, "yes")
    if owed := [asdict(Remainder.of(plan, part)) for part in plan.stores if part and part.store is not stores.repo]:
        key = OWED + os.urandom(8).hex()
        stores.repo.db.put(key, json.dumps([asdict(target) | {"remainders": owed}], default=datetime.isoformat))
        stores[Scope.GLOBAL].db.after_commit(lambda: _drop_note(stores, key))


def _drop_note(stores: Stores, key: str) -> None:
    """The note holds erased words itself, so dropping it counts as an erasure."""
    with stores.repo.db.transaction():
        stores.repo.db.put(key, None)
        _mark_unclean(stores.repo)


def _mark_unclean(store: Store) -> None:
    erasure.note_erasure(store.db)
    store.db.put(UNCLEAN, "yes")


def _apply(plan: Plan, part: StorePlan) -> None:
    db = part.store.db
    speakers = (name for label, name in part.labels if label == erasure.SPEAKER)
    changed = {seq for id in part.cuts if (seq := entries.seq_of(db, id))}
    changed |= {seq for name in speakers for seq in erasure.spoken_by(db, name)}
    index.remove(db, changed)
    for id, cut in part.cuts.items():
        if cut.left:
            erasure.shorten(db, id, cut.left)
        else:
            erasure.remove(db, id)
    for label, value in part.labels:
        erasure.clear_label(db, label, value)
    for seq, entry in entries.by_seq(db, passages.searchable_among(db, changed)).items():
        index.add(db, seq, entry)

    for id, write in part.unquoted.items():
        erasure.rewrite_pending(db, id, operations.to_json(write))
    for id in part.pending:
        pending.remove(db, id)
    for seq in part.prompts:
        prompts.remove(db, seq)
    for seq in part.snapshots:
        snapshots.remove(db, seq)
    for number, text in part.revisions.items():
        core_revisions.rewrite(db, number, text)
    if part.revisions:
        part.store.core.write_out()

    erasure.drop_references(db, (cut.entry.id for cut in plan.cuts))
    erasure.drop_sources(db, part.sources)
    erasure.drop_thinking(db, plan.sessions)
    erasure.drop_what_is_empty(db, plan.sessions)
    _mark_unclean(part.store)

    # Before the commit, so that no crash leaves these behind an erasure that is on record as done.
    if part.rules:
        files.remove_rules(part.store.folder, part.rules)
    for path in part.damaged:
        path.unlink(missing_ok=True)


def clean_all(stores: Stores) -> bool:
    is_wide = bool(stores.repo.db.get(OTHERS_UNCLEAN))
    cleaned = [_clean(store, stores) for store in stores.within_reach(is_wide)]
    if is_wide and all(cleaned):
        stores.repo.db.put(OTHERS_UNCLEAN, None)
    return all(cleaned)


def _clean(store: Store, stores: Stores) -> bool:
    db = store.db
    if not db.get(UNCLEAN):
        return True
    erasures = erasure.count(db)
    try:
        store.core.read()
        with db.transaction():  # No one is writing core while this is held.
            file.discard_copies(store.folder)
        store.index.scrub()
        compaction.compact(db)
        if not compaction.empty_log(db):
            raise StoreError("Another process is reading the store.")
        with db.transaction():
            if erasure.count(db) == erasures:
                db.put(UNCLEAN, None)
    except (StoreError, OSError) as error:
        stores.warn(f"Erased text may linger in {store.folder} until mem next starts. {error}")
        return False
    return True
