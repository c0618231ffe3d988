"""Taking a session back to just before one of the user's messages."""

from agent.workspace.undo import Undone, undo
from memory import MemError, Origin, Role
from memory.sessions.journal import Journal
from memory.types import Message


def rewind(journal: Journal, message: Message, *, files: bool) -> list[Undone]:
    """What was saved to memory meanwhile stays. The result has what was put back, for each turn, newest first."""
    undone = _undo_since(journal, message) if files else []
    journal.rewind(message.seq)
    return undone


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
        paths = ", ".join(dict.fromkeys(path for each in undone for path in (*each.restored, *each.removed)))
        if paths:
            journal.add(Role.NOTE, f"The user undid your last changes to: {paths}", Origin.INFERRED)
        done = f"Later changes to {paths} were undone, but the rest" if paths else "The files"
        raise MemError(
            f"{done} can't be put back, so the conversation was not rewound. {error} "
            "You can still rewind without the files."
        ) from error
    return undone
