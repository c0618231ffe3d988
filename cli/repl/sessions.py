"""`/resume` and `/rewind`"""

from cli.commands.undo import report_undo
from cli.repl.greeting import replay
from cli.repl.protocol import Repl
from cli.ui.console import counted, note, when
from cli.ui.notes import show_notes
from cli.ui.picker import ENTER, Row, pick
from memory import InputError, Session
from memory.text.shorten import one_line

LISTED_SESSIONS = 500
WITH_FILES = "f"


def resume(repl: Repl, argument: str) -> None:
    """Pick an earlier session to continue, or name one"""
    if not (id := argument if argument.startswith("s_") else _pick_session(repl, argument)):
        return
    if id != repl.assistant.journal.id:
        repl.switch_to(id)
    replay(repl.memory, repl.assistant.journal)


def rewind(repl: Repl, argument: str) -> None:
    """Go back to an earlier message, with or without the files"""
    if not (points := repl.assistant.rewind_points()):
        raise InputError("Nothing was asked in this session yet. /resume continues an earlier one.")
    keys = {ENTER: "conversation only", WITH_FILES: "files too"}
    rows = [
        Row(
            "Go back to just before",
            point.text,
            keys,
            f"Takes back {counted(len(points) - number, 'message')} of yours.",
        )
        for number, point in enumerate(points)
    ]
    if not (choice := pick(rows, start=len(rows) - 1)):
        return
    point, with_files = points[choice[0]], choice[1] == WITH_FILES
    undone = repl.assistant.rewind(point, files=with_files)
    repl.window_used = None
    note(f"Went back to just before: {one_line(point.text, 60)}")
    for turn in undone:
        report_undo(turn)
    if not undone:
        note("No file had changed since then." if with_files else "The files stay as they are.")
    show_notes(repl.assistant.journal.notes.open())
    repl.give_back(point.text)


def _pick_session(repl: Repl, words: str) -> str | None:
    """With `words`, among those that have them in their title."""
    others = (session for session in repl.memory.sessions() if session.id != repl.assistant.journal.id)
    found = [session for session in others if session.title and words.casefold() in session.title.casefold()]
    if not found:
        note(f"No other session has “{words}” in its title." if words else "There is no other session here yet.")
        return None
    choice = pick([_row_of(session) for session in found[:LISTED_SESSIONS]])
    return found[choice[0]].id if choice else None


def _row_of(session: Session) -> Row:
    day, time = when(session.started, to_the_minute=True).split()
    about = (session.id, counted(session.messages, "message"), session.source and f"imported from {session.source}")
    return Row(day, f"{time}  {session.title}", {ENTER: "continue"}, ", ".join(filter(None, about)))
