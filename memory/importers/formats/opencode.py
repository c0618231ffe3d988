"""opencode's sessions: in its database, in the tree of JSON files that came before it, or from `opencode export`."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from memory.importers.checkout import Repository
from memory.importers.formats.blocks import PATCHED_FILE, Calls, decoded, mapping, objects, said, string, without
from memory.importers.formats.opencode_commands import command_texts
from memory.importers.record import Record
from memory.store import opencode as database
from memory.text.reader import READ_ERRORS, Row, Source
from memory.text.timestamps import time_or_none
from memory.types import Role

Message = tuple[Row, list[Row]]
"""What is known about a message, and its parts."""

SQLITE_START = b"SQLite format 3\0"


def recognises(row: Row) -> bool:
    session = mapping(row.get("info", row))
    return string(session.get("id")).startswith("ses_") and "projectID" in session


def recognises_database(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(len(SQLITE_START)) != SQLITE_START:
            return False
    with database.opened(path) as history:
        return history.is_opencodes()


def has_sessions_of(path: Path, repository: Repository) -> bool:
    with suppress(sqlite3.Error, OSError), database.opened(path) as history:
        return bool(_sessions_of(history, repository))
    return False


def belongs_to(session: Row, repository: Repository) -> bool:
    """opencode names a project by its first commit, so a session of another clone counts too."""
    return repository.holds(session.get("directory")) or string(session.get("projectID")) in repository.first_commits


def read(source: Source) -> Iterator[Record]:
    for row in source.rows():
        session = mapping(row.get("info", row))
        exported = ((mapping(item.get("info")), objects(item.get("parts"))) for item in objects(row.get("messages")))
        yield from _session(session, exported if "info" in row else _tree_messages(source, session))


def read_database(source: Source, repository: Repository) -> Iterator[Record]:
    """It has the sessions of every project, and only this repository's are taken."""
    try:
        with database.opened(source.path) as history:
            for session in _sessions_of(history, repository):
                messages = (
                    (_data(source, message), [_data(source, part) for part in history.parts(message["id"])])
                    for message in history.messages(session["id"])
                )
                yield from _session(session, messages)
    except sqlite3.Error as error:
        source.skip(f"the database can't be read from here on ({error})")


def _sessions_of(history: database.History, repository: Repository) -> list[Row]:
    sessions = ({**row, "projectID": row["project_id"], "revert": decoded(row["revert"])} for row in history.sessions())
    return [session for session in sessions if belongs_to(session, repository)]


def _data(source: Source, row: sqlite3.Row) -> Row:
    source.line += 1
    if not isinstance(data := decoded(row["data"]), dict):
        source.skip(f"the row {row['id']} is not a JSON object")
    return mapping(data) | {"id": row["id"]}


def _tree_messages(source: Source, session: Row) -> Iterator[Message]:
    """Beside `session/PROJECT/ID.json` are `message/SESSION/ID.json` and `part/MESSAGE/ID.json`."""

    def children(kind: str, parent: Row) -> Iterator[Row]:
        if re.fullmatch(r"\w+", id := string(parent.get("id"))):
            for path in sorted((source.path.resolve().parent.parent.parent / kind / id).glob("*.json")):
                with suppress(*READ_ERRORS):
                    rows = list(Source(path).rows()) if path.is_file() else []
                    if not rows:
                        source.skip(f"{path} is not a JSON object")
                    yield from rows

    for message in sorted(children("message", session), key=_created):
        yield message, list(children("part", message))


def _created(message: Row) -> str:
    return str(mapping(message.get("time")).get("created", ""))


def _session(session: Row, messages: Iterable[Message]) -> Iterator[Record]:
    calls, cwd = Calls(), string(session.get("directory"))
    # A subagent's prompts are written by the model that started it.
    start = Record("", session=string(session.get("id")), cwd=cwd, foreign=bool(session.get("parentID")))
    commands = command_texts(Path(cwd))
    # After /undo, the messages stay in the session until the next prompt.
    undone = string(mapping(session.get("revert")).get("messageID"))
    for message, parts in takewhile(lambda message: message[0].get("id") != undone, messages):
        ref, created = string(message.get("id")) or None, _created(message)
        # A fork copies messages under new ids, but with their times.
        base = replace(start, ref=ref, mark=created or ref or "", time=time_or_none(created))
        if message.get("role") == "user":
            text = without("\n\n".join(map(_text, parts)), "system-reminder")
            is_command = any(command in text for command in commands)
            yield said(replace(base, foreign=base.foreign or is_command), Role.USER, text)
        elif message.get("role") == "assistant" and not message.get("summary"):
            yield from _reply(base, parts, calls, is_complete="completed" in mapping(message.get("time")))


def _text(part: Row) -> str:
    is_said = part.get("type") == "text" and not (part.get("synthetic") or part.get("ignored"))
    return string(part.get("text")) if is_said else ""


def _reply(base: Record, parts: list[Row], calls: Calls, *, is_complete: bool) -> Iterator[Record]:
    """What is still being written is left for the next import, which would otherwise store it a second time."""
    for part in parts:
        state, id = mapping(part.get("state")), part.get("callID")
        if state.get("status") in ("completed", "error"):
            call, arguments = calls.call(base, id, part.get("tool"), state.get("input")), mapping(state.get("input"))
            named = (string(arguments.get("filePath")), *PATCHED_FILE.findall(string(arguments.get("patchText"))))
            yield replace(call, files=(*call.files, *filter(None, named)))
            yield calls.result(base, id, without(string(state.get("output") or state.get("error")), "system-reminder"))
        elif is_complete or "time" not in part or "end" in mapping(part["time"]):
            yield said(base, Role.ASSISTANT, _text(part))
