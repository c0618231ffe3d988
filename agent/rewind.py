"""Taking a session back to just before one of the user's messages."""

import json
from collections.abc import Sequence
from contextlib import suppress

from agent.tool import ToolError
from agent.tools.notes import todo
from agent.workspace.undo import Undone, tell_model, undo
from memory import Kind, MemError, Role
from memory.sessions.journal import Journal
from memory.sessions.notes import TODO, Item, items_in
from memory.types import Message


def rewind(journal: Journal, message: Message, *, files: bool) -> list[Undone]:
    """The to-do list goes back too. What else was saved to memory meanwhile stays.

    The result has what was put back, for each turn, newest first.
    """
    undone = _undo_since(journal, message) if files else []
    with journal.together():
        is_anothers = any(note.speaker == TODO and note.session != journal.id for note in journal.notes.open())
        if not is_anothers and (items := _todo_before(journal.messages, message)) is not None:
            journal.notes.write(TODO, items)
        journal.rewind(message.seq)
    # The model may lose the only messages in which it saw the notes, so its next turn is shown them.
    journal.notes.written.clear()
    return undone


def _todo_before(messages: Sequence[Message], point: Message) -> list[Item] | None:
    """The to-do list as the model last saw it before it changed it after `point`. None if it never did."""
    items, arguments = list[Item](), dict[str | None, str]()
    for message in messages:
        for hit in message.shown:
            items = items_in(hit.text) if hit.kind is Kind.NOTE and hit.speaker == TODO else items
        if message.entry.tool != todo.spec.name:
            continue
        if message.role is Role.CALL:
            arguments[message.call_id] = message.text
        elif not message.failed:
            if message.seq > point.seq:
                return items
            items = []
            with suppress(ToolError):  # A forget may have emptied the call.
                items = todo.parse(json.loads(arguments.get(message.call_id) or "{}"))["items"]
    return None


def _undo_since(journal: Journal, message: Message) -> list[Undone]:
    log, undone = journal.undo_log, list[Undone]()
    try:
        for turn in log.turns_since(message.seq):
            snapshot = log.last_turn()
            if snapshot is None or snapshot.seq != turn:
                raise MemError("A later turn that changed files was another session's, or a forget erased its record.")
            if snapshot.changes:
                undone.append(undo(log))
            else:
                log.discard(snapshot)
                undone.append(Undone((), (), snapshot.session, uncovered=snapshot.uncovered))
    except MemError as error:
        paths = list(dict.fromkeys(path for each in undone for path in (*each.restored, *each.removed)))
        if paths:
            tell_model(journal, paths)
        done = f"Later changes to {', '.join(paths)} were undone, but the rest" if paths else "The files"
        raise MemError(
            f"{done} can't be put back, so the conversation was not rewound. {error} "
            "You can still rewind without the files."
        ) from error
    return undone
