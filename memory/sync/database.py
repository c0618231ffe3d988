"""Syncing through one table of a Postgres database."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from memory.sync import SyncError
from memory.system import postgres

TABLE = "CREATE TABLE mem_sync (channel text, name text, data bytea NOT NULL, PRIMARY KEY (channel, name))"
QUICK_SECONDS = 10
TRANSFER_SECONDS = 600


class Table:
    def __init__(self, connection: postgres.Connection) -> None:
        self._connection = connection
        with postgres.transaction(connection, QUICK_SECONDS):
            # `IF NOT EXISTS` needs the right to create even when the table is there, and fails beside another one.
            connection.execute("SELECT pg_advisory_xact_lock(hashtext('mem_sync'))")
            if connection.execute("SELECT to_regclass('mem_sync')").fetchall() == [(None,)]:
                connection.execute(TABLE)

    def channels(self) -> list[str]:
        return [channel for (channel,) in self._run("SELECT DISTINCT channel FROM mem_sync")]

    def sizes(self, channel: str) -> dict[str, int]:
        return dict(self._run("SELECT name, octet_length(data) FROM mem_sync WHERE channel = %s", channel))

    def read(self, channel: str, name: str) -> bytes | None:
        statement = "SELECT data FROM mem_sync WHERE channel = %s AND name = %s"
        return next((data for (data,) in self._run(statement, channel, name, seconds=TRANSFER_SECONDS)), None)

    def add(self, channel: str, name: str, data: bytes) -> None:
        self._run("INSERT INTO mem_sync VALUES (%s, %s, %s)", channel, name, data, seconds=TRANSFER_SECONDS)

    def delete(self, channel: str, names: list[str]) -> None:
        self._run(
            "DELETE FROM mem_sync WHERE channel = %s AND name = ANY(%s)", channel, names, seconds=TRANSFER_SECONDS
        )

    def describe(self, channel: str, name: str) -> str:
        return f"the row of mem_sync named {name}"

    def _run(self, statement: str, *values: object, seconds: float = QUICK_SECONDS) -> list[Any]:
        with postgres.transaction(self._connection, seconds):
            cursor = self._connection.execute(statement, values, binary=True)
            return cursor.fetchall() if cursor.description else []


@contextmanager
def connected(url: str) -> Iterator[Table]:
    try:
        with postgres.connect(url) as connection:
            yield Table(connection)
    except postgres.PostgresError as error:
        raise SyncError(f"The sync database can't be used: {error}. Nothing is lost. Check sync_url.") from None
