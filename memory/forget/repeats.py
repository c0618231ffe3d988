"""Where a session repeats what goes: in summaries, replies, notes, the memory tools' calls, and what was typed."""

import json
import re
from collections.abc import Collection, Iterator
from functools import partial

from memory.forget import units
from memory.forget.matching import SHORTEST_TELLING, places_of, words_of
from memory.forget.plan import Cut, Plan, StorePlan
from memory.forget.target import NO_TARGET
from memory.ids import looks_like_id
from memory.store import entries, erasure, facts, journal, prompts, sessions
from memory.text.encoding import decode
from memory.types import SAVED_KINDS, Entry, Kind, Role, Source, Span
from memory.writes.operations import CoreReplace

WRITTEN_ARGUMENTS = {"text", "new"}
"""A memory tool's call that has one of these is a write."""
CHECKBOX = re.compile(r"^\s*(?:[-*+]\s+)?(?:\[.\]\s+)?")


def extend(plan: Plan) -> None:
    for part in plan.stores:
        for session, text in _told(plan, part):
            plan.told[session].add(text)
            plan.sessions.add(session)
    plan.sessions |= {cut.entry.session for cut in plan.cuts if cut.entry.session}
    for part in plan.stores:
        _add_retellings(plan, part)
        _add_writes(plan, part)
        _add_prompts(plan, part)
        if plan.target.id or plan.target is NO_TARGET:
            _add_snapshots(plan, part)


def _told(plan: Plan, part: StorePlan) -> Iterator[tuple[str, str]]:
    """Each erased text, with each session that gave it, saved it or was shown it."""
    for cut in part.cuts.values():
        entry = cut.entry
        if entry.kind in SAVED_KINDS:
            yield from ((session, entry.text) for session in _sessions_of(plan, part, entry))
        elif entry.session and entry.id == plan.target.id and entry.role in (Role.USER, None):
            said = (entry.text[start:stop] for start, stop in units.prose(entry.text))
            yield from ((entry.session, CHECKBOX.sub("", text)) for text in said)
    for source in plan.named_sources:
        if (message := entries.find(part.store.db, source.id)) and message.session:
            yield message.session, source.quote
    for item in part.waiting:
        if item.hit.id in part.pending and item.hit.session:
            write = item.written.write
            yield item.hit.session, write.new if isinstance(write, CoreReplace) else write.text
    for key, erased in part.core_items.items():
        for addition in part.core.additions_of(key):
            authors = [addition.author] if looks_like_id(addition.author) else []
            yield from ((session, erased.words) for session in (*authors, *_sessions_behind(plan, addition.sources)))


def _sessions_of(plan: Plan, part: StorePlan, fact: Entry) -> set[str]:
    found = _sessions_behind(plan, facts.sources_of(part.store.db, fact.id))
    shown = (session for other in plan.stores for session in erasure.sessions_shown(other.store.db, fact.id))
    return found | set(filter(None, (fact.session, *shown)))


def _sessions_behind(plan: Plan, sources: Collection[Source]) -> set[str]:
    found: set[str | None] = set()
    for db in (part.store.db for part in plan.stores):
        found |= {source.id for source in sources if sessions.find(db, source.id)}
        found |= {message.session for source in sources if (message := entries.find(db, source.id))}
    return set(filter(None, found))


def _add_retellings(plan: Plan, part: StorePlan) -> None:
    db = part.store.db
    unsearchable = {entry.id for entry in erasure.unsearchable_in(db, plan.told)}
    for entry in erasure.entries_in(db, {*plan.sessions, *plan.told}):
        is_memory_tool = entry.id in unsearchable and entry.role in (Role.CALL, Role.RESULT)
        if entry.sums_up and entry.session in plan.sessions and part.text_of(entry):
            part.add(Cut.whole(entry, derived=True))
        elif (entry.role is Role.ASSISTANT or is_memory_tool) and (told := plan.told.get(entry.session or "")):
            part.cut(entry, partial(_repeats, told), derived=True)
    # A working note is carried from one session to the next.
    if told := {*plan.named, *(text for texts in plan.told.values() for text in texts)}:
        for note in entries.of_kind(db, [Kind.NOTE]):
            part.cut(note, partial(_repeats, told), derived=True)


def _repeats(told: Collection[str], text: str) -> Iterator[Span]:
    """A short text counts only as a whole sentence."""
    yield from places_of((each for each in told if len(each) >= SHORTEST_TELLING), text)
    if short := {words_of(each) for each in told if len(each) < SHORTEST_TELLING} - {words_of("")}:
        yield from (span for span in units.prose(text) if words_of(CHECKBOX.sub("", text[slice(*span)])) in short)


def _add_writes(plan: Plan, part: StorePlan) -> None:
    """The call that wrote something goes whole, since it may say the same in other words. Its result tells which."""
    db = part.store.db
    erased = {cut.entry.id for cut in plan.cuts if cut.entry.kind in SAVED_KINDS} | part.pending
    unsearchable = erasure.unsearchable_in(db, plan.sessions)
    writes = {call.id for call in unsearchable if call.role is Role.CALL and part.text_of(call) and _is_write(call)}
    for session in {call.session or "" for call in unsearchable if call.id in writes}:
        calls: dict[str | None, Entry] = {}
        for message in journal.all_messages(db, session):
            if message.role is Role.CALL:
                calls[message.call_id] = message.entry
            call = calls.get(message.call_id)
            if call and call.id in writes and message.role in (Role.CALL, Role.RESULT):
                names_one = message.role is Role.RESULT and not erased.isdisjoint(re.findall(r"\w+", message.text))
                if names_one or message.entry.id in part.cuts:
                    part.add(Cut.whole(call, derived=True))


def _is_write(call: Entry) -> bool:
    return not WRITTEN_ARGUMENTS.isdisjoint(json.loads(call.text))


def _add_prompts(plan: Plan, part: StorePlan) -> None:
    """Those of the messages that lose something, and commands such as `/remember`, which are no messages."""
    typed: dict[str | None, list[Cut]] = {}
    for cut in part.cuts.values():
        if cut.entry.role is Role.USER:
            typed.setdefault(cut.entry.session, []).append(cut)
    saved = {*plan.named, *plan.core_lines, *(cut.entry.text for cut in plan.cuts if cut.entry.kind in SAVED_KINDS)}
    saved = set(map(words_of, saved)) - {words_of("")}
    for prompt in prompts.newest_first(part.store.db):
        cuts = typed.get(prompt.session, [])
        lines = (line for cut in cuts for line in cut.lines if len(line) >= SHORTEST_TELLING)
        is_message = any(cut.entry.text.strip() == prompt.text.strip() for cut in cuts)
        is_command = prompt.text.startswith("/") and words_of(prompt.text).endswith(tuple(saved))
        if is_message or is_command or any(line in prompt.text for line in lines):
            part.prompts.add(prompt.seq)


def _add_snapshots(plan: Plan, part: StorePlan) -> None:
    gone = {session: set(texts) for session, texts in plan.told.items()}
    for cut in part.cuts.values():
        gone.setdefault(cut.entry.session or "", set()).update(cut.lines)
    for file in erasure.snapshot_files(part.store.db):
        telling = [line for line in gone.get(file.session, ()) if len(line.strip()) >= SHORTEST_TELLING]
        if telling and any(map(decode(file.data).__contains__, telling)):
            part.snapshots.add(file.snapshot)
