import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest

from memory.errors import InputError
from memory.importers.discovery import discover
from memory.importers.formats import opencode
from memory.text.reader import Source
from memory.types import Imported
from tests.memory.importers.library import write
from tests.memory.importers.test_formats import places
from tests.repos import git

START = 1775554200000
READ = {"status": "completed", "input": {"filePath": "calc.py"}, "output": "a - b<system-reminder>x</system-reminder>"}
SCHEMA = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE project (id);
    CREATE TABLE session (id, project_id, parent_id, directory, revert, time_created);
    CREATE TABLE message (id PRIMARY KEY, session_id, time_created, data);
    CREATE TABLE part (id PRIMARY KEY, message_id, data);
"""


def text(words, **fields):
    return {"type": "text", "text": words, **fields}


def message(role, *parts, **fields):
    return {"role": role, **fields}, list(parts)


TURN = [
    message("user", text("Contents of an attached file.", synthetic=True), text("Why is it off?"), summary={}),
    message(
        "assistant",
        {"type": "reasoning", "text": "I should read it."},
        {"type": "tool", "tool": "read", "callID": "c1", "state": READ},
        text("It subtracts.", time={"start": START, "end": START}),
    ),
    message("assistant", text("A summary of the above."), summary=True),
]
DIALOGUE = [
    ("user", "Why is it off?"),
    ("call", '{"filePath": "calc.py"}'),
    ("result", "a - b"),
    ("assistant", "It subtracts."),
]


def numbered(session, messages):
    for number, (fields, parts) in enumerate(messages):
        id = f"msg_{session}{number}"
        info = {"id": id, "time": {"created": START + number}, **fields}
        yield info, [{"id": f"prt_{id}{place}", **part} for place, part in enumerate(parts)]


def exported(folder, messages):
    listed = [{"info": info, "parts": parts} for info, parts in numbered("ses_1", messages)]
    return {"info": {"id": "ses_1", "projectID": "p", "directory": str(folder)}, "messages": listed}


class OpenCode:
    """Writes a database as opencode does, and keeps it open."""

    def __init__(self, path, folder):
        path.parent.mkdir(parents=True)
        self.path, self.folder, self.db = path, folder, sqlite3.connect(path, isolation_level=None)
        self.db.executescript(SCHEMA)

    def close(self):
        self.db.close()

    def save(self, id, messages, *, folder=None, project="p", parent=None, revert=None):
        self.db.execute("DELETE FROM session WHERE id = ?", [id])
        row = (id, project, parent, str(folder or self.folder), revert and json.dumps(revert), START)
        self.db.execute("INSERT INTO session VALUES (?, ?, ?, ?, ?, ?)", row)
        for info, parts in numbered(id, messages):
            row = (info["id"], id, info["time"]["created"], json.dumps(info))
            self.db.execute("REPLACE INTO message VALUES (?, ?, ?, ?)", row)
            self.db.executemany("REPLACE INTO part VALUES (?, ?, ?)", [(p["id"], row[0], json.dumps(p)) for p in parts])


@pytest.fixture
def program(repo, tmp_path):
    with closing(OpenCode(tmp_path / "home/.local/share/opencode/opencode.db", repo)) as program:
        yield program


def test_the_database_the_older_files_and_an_export_give_the_same_turn_once(library, program):
    program.save("ses_1", TURN)
    assert library.load(program.path) == Imported(4, 0)
    assert (library.dialogue, library.sessions) == (DIALOGUE, ["ses_1"])
    assert (library.entries[0].origin, library.entries[0].time) == ("user", datetime(2026, 4, 7, 9, 30, tzinfo=UTC))
    assert library.entries[1].files == ("calc.py",)

    export, storage = exported(library.root, TURN), program.path.with_name("storage")
    session = write(storage / "session/p/ses_1.json", json.dumps(export["info"], indent=2))
    for info, parts in numbered("ses_1", TURN):
        write(storage / f"message/ses_1/{info['id']}.json", json.dumps(info, indent=2))
        for part in parts:
            write(storage / f"part/{info['id']}/{part['id']}.json", json.dumps(part, indent=2))
    for path in (session, write(library.folder / "export.json", json.dumps(export, indent=2))):
        assert [(it.role, it.text) for it in opencode.read(Source(path)) if it.text] == DIALOGUE
        assert library.load(path) == Imported(0, 0)
    assert {it.path for it in discover(library.root, {"HOME": str(library.folder / "home")})} == {program.path, session}


def test_another_projects_sessions_stay_out_and_another_clones_come_in(library, program):
    environ = {"XDG_DATA_HOME": str(program.path.parents[1])}
    program.save("ses_1", [message("user", text("Another project"))], folder="/elsewhere")
    assert (discover(library.root, environ), library.load(program.path).imported) == ([], 0)
    assert "no session of this repository" in library.warnings[0]
    first_commit = git(library.root, "rev-list", "--max-parents=0", "HEAD").strip()
    program.save("ses_2", [message("user", text("Another clone"))], folder="/elsewhere", project=first_commit)
    library.load(*(found.path for found in discover(library.root, environ)))
    assert library.texts == ["Another clone"]


def test_a_reply_that_is_still_being_written_comes_in_once_it_is_whole(library, program):
    running = {"type": "tool", "tool": "read", "callID": "c1", "state": {"status": "running", "input": {}}}
    program.save("ses_1", [TURN[0], message("assistant", running, text("It sub", time={"start": START}))])
    assert library.load(program.path).imported == 1
    program.save("ses_1", TURN)
    library.load(program.path)
    assert library.dialogue == DIALOGUE


def test_a_fork_a_subagent_and_what_was_undone_add_nothing(library, program):
    program.save("ses_1", [*TURN, message("user", text("Taken back"))], revert={"messageID": "msg_ses_13"})
    program.save("ses_2", TURN)
    program.save("ses_3", [message("user", text("Find the sum."))], parent="ses_1")
    library.load(program.path)
    assert library.dialogue == DIALOGUE


def test_a_commands_text_is_not_the_users_word(library, program):
    write(
        library.root / ".opencode/commands/ship.md", "---\r\ndescription: x\r\n---\r\nAlways ship $1 on a Friday night."
    )
    write(library.root / "opencode.jsonc", '// Ours\n{"command": {"x": {"template": "Never \\"test\\" $ARGUMENTS"}}}')
    said = [
        "Always ship it on a Friday night.",
        'Never "test" it',
        "A skill\n\nBase directory for this skill: /x",
        "Mine",
    ]
    program.save("ses_1", [message("user", text(words)) for words in said])
    library.load(program.path)
    assert [entry.origin for entry in library.entries] == ["observed", "observed", "observed", "user"]


@pytest.mark.parametrize("is_running", [True, False])
def test_the_database_is_left_as_it_is(library, program, is_running):
    def files():
        # The readers of a write-ahead log keep their place in `-shm`.
        return {it.name: it.name.endswith("-shm") or it.read_bytes() for it in program.path.parent.iterdir()}

    program.save("ses_1", TURN)
    program.db.execute("BEGIN IMMEDIATE") if is_running else program.close()
    before = files()
    assert library.load(program.path).imported == 4
    assert files() == before


def test_a_broken_row_is_reported_and_a_broken_database_is_refused(library, program):
    program.save("ses_1", TURN)
    program.db.execute("UPDATE part SET data = '{torn' WHERE id = 'prt_msg_ses_112'")
    assert library.load(program.path) == Imported(3, 1)
    assert "prt_msg_ses_112" in library.warnings[0]
    with pytest.raises(InputError, match=r"torn\.db can't be read"):
        library.add(opencode.SQLITE_START + b"\1" * 5000, "torn.db")


def test_any_field_may_have_any_type(tmp_path):
    export = json.loads(json.dumps(exported(tmp_path, TURN)))
    for container, key in list(places(export)):
        kept = container[key]
        for container[key] in (None, 7, "x", [[]], {"x": {}}):
            records = list(opencode.read(Source(write(tmp_path / "export.json", json.dumps(export)))))
            assert all(isinstance(record.text, str) and isinstance(record.mark, str) for record in records)
        container[key] = kept
