"""A team's Postgres database: each request as one transaction with a deadline, and failures in a user's terms."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from importlib import import_module
from typing import TypeVar

from memory.system.postgres import NO_DRIVER, Connection, PostgresError, PostgresTimeoutError, connect, transaction
from memory.team import postgres_table as table
from memory.team.server import Row, ServerError, SilenceError, WriteRefusedError
from memory.text.shorten import one_line

T = TypeVar("T")

NOT_PERMITTED, READ_ONLY = "42501", "25006"


@dataclass(frozen=True)
class PostgresServer:
    url: str = field(repr=False)
    seconds: float

    def warm(self) -> None:
        self._ask(lambda _: None)

    def establish(self, collection: str, embedder: str, vector: bytes) -> str:
        def request(db: Connection) -> str:
            table.prepare(db, vector)
            return table.embedder_of(db, collection) or embedder

        return self._ask(request, writes=True)

    def publish(self, collection: str, id: str, text: str, metadata: Mapping[str, str], vector: bytes) -> None:
        self._ask(lambda db: table.put(db, collection, id, text, metadata, vector), writes=True)

    def search(self, collection: str, embedder: str, vector: bytes, count: int) -> tuple[str | None, list[Row]]:
        def request(db: Connection) -> tuple[str | None, list[Row]]:
            theirs = table.embedder_of(db, collection) if table.exists(db) else None
            return theirs, table.nearest(db, collection, embedder, vector, count) if theirs == embedder else []

        return self._ask(request)

    def fetch(self, collection: str, ids: Sequence[str]) -> list[Row]:
        return self._ask(lambda db: table.find(db, collection, ids) if table.exists(db) else [])

    def delete(self, collection: str, ids: Sequence[str]) -> None:
        def request(db: Connection) -> None:
            # An account that may only read can still tell that there is nothing to delete.
            if table.exists(db) and table.find(db, collection, ids):
                table.delete(db, collection, ids)
                if table.find(db, collection, ids):
                    raise WriteRefusedError("only the account that shared a fact, or the table's owner, may delete it")

        self._ask(request, writes=True)

    def describe(self, collection: str | None) -> tuple[str | None, int]:
        def request(db: Connection) -> tuple[str | None, int]:
            if not table.exists(db):
                table.require_pgvector(db)
                return None, 0
            return (table.embedder_of(db, collection), table.size(db, collection)) if collection else (None, 0)

        return self._ask(request)

    def _ask(self, request: Callable[[Connection], T], *, writes: bool = False) -> T:
        _load_libraries()
        answer: Future[T] = Future()
        # None of the driver's limits covers looking up a name, or a server that has frozen after connecting.
        threading.Thread(target=self._run, args=(request, answer), name="postgres", daemon=True).start()
        try:
            return answer.result(self.seconds)
        except (TimeoutError, PostgresTimeoutError):
            raise SilenceError(f"no answer in {self.seconds} seconds") from None
        except PostgresError as error:
            is_refusal = writes and error.sqlstate in (NOT_PERMITTED, READ_ONLY)
            raise (WriteRefusedError if is_refusal else ServerError)(one_line(str(error), 160)) from None

    def _run(self, request: Callable[[Connection], T], answer: Future[T]) -> None:
        try:
            with connect(self.url, self.seconds) as db, transaction(db, self.seconds):
                result = request(db)
        except Exception as error:  # noqa: BLE001  It is raised in the thread that asked.
            answer.set_exception(error)
        else:
            answer.set_result(result)


def _load_libraries() -> None:
    """Before the deadline starts, so that a slow machine does not pass for a silent server."""
    try:
        import_module("psycopg")
        import_module("pgvector")
    except ImportError:
        raise ServerError(NO_DRIVER) from None
