"""Reading opencode's database, which opencode may have open. SQLite's errors pass through."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from memory.store import files

TABLES = {"project", "session", "message", "part"}


@dataclass(frozen=True)
class History:
    """Each query is read to its end at once, since an open one would keep opencode from emptying its log."""

    connection: sqlite3.Connection

    def is_opencodes(self) -> bool:
        return TABLES.issubset(row["name"] for row in self.connection.execute("SELECT name FROM sqlite_master"))

    def sessions(self) -> list[sqlite3.Row]:
        """All but those of subagents."""
        return self.connection.execute(
            "SELECT id, project_id, directory, revert FROM session WHERE parent_id IS NULL ORDER BY time_created"
        ).fetchall()

    def messages(self, session: str) -> list[sqlite3.Row]:
        return self.connection.execute(
            "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created, id", (session,)
        ).fetchall()

    def parts(self, message: str) -> list[sqlite3.Row]:
        return self.connection.execute(
            "SELECT id, data FROM part WHERE message_id = ? ORDER BY id", (message,)
        ).fetchall()


@contextmanager
def opened(path: Path) -> Iterator[History]:
    path = path.resolve()
    # Where there is no write-ahead log, even a reader would make one, and leave it behind.
    access = "mode=ro" if files.has_log(path) else "immutable=1"
    with closing(sqlite3.connect(f"{path.as_uri()}?{access}", uri=True)) as connection:
        connection.row_factory = sqlite3.Row
        connection.text_factory = lambda data: data.decode(errors="replace")
        yield History(connection)
