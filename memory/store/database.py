"""One connection to one store's SQLite file."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from memory.errors import StoreError
from memory.store import files
from memory.store.connection import CANNOT_WRITE, Connector, code_of
from memory.store.schema import MIGRATIONS
from memory.text.encoding import storable

Row = sqlite3.Row

BUSY_SECONDS = 30
FILE_NAME = "memory.db"
ENCRYPTED_FILE_NAME = "encrypted.db"
SALVAGE = "`mem doctor --repair` saves all of it that can still be read."
AMONG = "IN (SELECT value FROM json_each(?))"
"""Its parameter comes from `listed`."""


class DamagedError(StoreError):
    """The file is damaged. It is marked as such, and nothing writes to it until it has been repaired."""


class Database:
    """Belongs to the thread that opened it. SQLite's errors leave it as `StoreError`."""

    def __init__(
        self,
        folder: Path | None,
        key: str | None = None,
        *,
        name: str | None = None,
        version: int | None = None,
        as_found: bool = False,
    ) -> None:
        """Open the store in `folder`, or with none, a store that is gone when it is closed.

        It is brought up to the format `version`, by default the latest. `as_found`, it is only read.
        """
        self.folder = folder
        self.path = folder / (name or (ENCRYPTED_FILE_NAME if key else FILE_NAME)) if folder else None
        self.read_only = as_found or self.is_damaged
        self.encrypted = key is not None
        self._connector = Connector(key, BUSY_SECONDS)
        if folder and not key and (folder / ENCRYPTED_FILE_NAME).exists():
            raise StoreError(
                f"{folder} is encrypted, but its key file is gone. Run `mem encrypt` with the same MEM_KEY."
            )
        self._changes_at_begin = 0
        self._afterwards: list[tuple[bool, Callable[[], object]]] = []
        with self._explained():
            self._connection = self._connect()
        try:
            if not as_found:
                self._bring_up_to(len(MIGRATIONS) if version is None else version)
            if key and self.path and not self.read_only:
                files.keep_salt(self.path, bytes.fromhex(self.value("PRAGMA cipher_salt")))
        except BaseException:
            self.close()
            raise

    @property
    def is_damaged(self) -> bool:
        """Whether any process has found the file damaged since it was last repaired."""
        return self.path is not None and files.is_marked(self.path)

    def close(self) -> None:
        self._connection.close()

    def wait_at_most(self, seconds: float) -> None:
        """Set how long a statement waits for another process's write lock."""
        self.rows(f"PRAGMA busy_timeout = {round(seconds * 1000)}")

    def run(self, sql: str, *values: object) -> int:
        """Run a statement; return the rowid of the last insert."""
        self._refuse_if_damaged()
        with self._explained():
            return self._connection.execute(sql, _bound(values)).lastrowid or 0

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        self._refuse_if_damaged()
        with self._explained():
            self._connection.executemany(sql, map(_bound, rows))

    def rows(self, sql: str, *values: object) -> list[Row]:
        with self._explained():
            return self._connection.execute(sql, _bound(values)).fetchall()

    def stream(self, sql: str, *values: object) -> Iterator[Row]:
        """Like `rows`, for more of them than should be held at once."""
        with self._explained():
            yield from self._connection.execute(sql, _bound(values))

    def column(self, sql: str, *values: object) -> list[Any]:
        return [row[0] for row in self.rows(sql, *values)]

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        return next(iter(self.column(sql, *values)), None)

    def get(self, key: str) -> str | None:
        """One of the store's notes about itself."""
        found: str | None = self.value("SELECT value FROM meta WHERE key = ?", key)
        return found

    def notes(self, prefix: str) -> dict[str, str]:
        """The store's notes whose keys start with `prefix`."""
        return {row["key"]: row["value"] for row in self.rows("SELECT * FROM meta WHERE instr(key, ?) = 1", prefix)}

    def put(self, key: str, value: str | None) -> None:
        if value is None:
            self.run("DELETE FROM meta WHERE key = ?", key)
        else:
            self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", key, value)

    def first_fault(self) -> str | None:
        """The first fault that SQLite's check finds, outside the keyword index, which can be rebuilt in place."""
        if self.value("SELECT 1 FROM sqlite_master, pragma_user_version WHERE user_version <= 0"):
            return "it has lost its format number"
        findings = self.column("PRAGMA integrity_check")
        return next((found for found in findings if found != "ok" and "fts5" not in found.lower()), None)

    @property
    def has_changes(self) -> bool:
        """Whether the open transaction has written anything."""
        return self._connection.total_changes > self._changes_at_begin

    @contextmanager
    def transaction(self, *, rehearse: bool = False) -> Iterator[None]:
        """All or nothing, under the write lock. An inner one joins the outer. A rehearsal is always rolled back."""
        if self._connection.in_transaction:
            with self._inner_rehearsal() if rehearse else nullcontext():
                yield
            return
        is_committed = False
        try:
            self.run("BEGIN IMMEDIATE")
            self._changes_at_begin = self._connection.total_changes
            yield
            if not rehearse:
                self.run("COMMIT")
                is_committed = True
        finally:
            self._connection.rollback()
            self._run_afterwards(0, is_committed)

    def after_commit(self, action: Callable[[], object]) -> None:
        """Have the open transaction do this once it is committed, and not otherwise."""
        self._afterwards.append((True, action))

    def after_rollback(self, action: Callable[[], object]) -> None:
        self._afterwards.append((False, action))

    @contextmanager
    def _inner_rehearsal(self) -> Iterator[None]:
        waiting, changes = len(self._afterwards), self._connection.total_changes - self._changes_at_begin
        self.run("SAVEPOINT rehearsal")
        try:
            yield
        finally:
            if self._connection.in_transaction:  # A full disk ends the whole transaction.
                self.run("ROLLBACK TO rehearsal")
                self.run("RELEASE rehearsal")
            self._changes_at_begin = self._connection.total_changes - changes
            self._run_afterwards(waiting, is_committed=False)

    def _run_afterwards(self, first: int, is_committed: bool) -> None:
        self._afterwards, due = self._afterwards[:first], self._afterwards[first:]
        for if_committed, action in due:
            if if_committed == is_committed:
                action()

    def _connect(self) -> sqlite3.Connection:
        if self.path is None:
            return self._connector.in_memory()
        try:
            if files.is_emptied(self.path):
                raise self._damaged("the file has been emptied")
            if not self.path.exists():
                self._connector.create(self.path)
                files.unmark(self.path)  # The mark belonged to a damaged file that the user has moved away.
                self.read_only = False
            if not self.read_only:
                return self._connector.to_write(self.path)
        except OSError as error:
            raise StoreError(f"{self.path}: {error.strerror}. {_MAKE_WRITABLE}") from error
        except self._connector.sqlite.OperationalError as error:
            if code_of(error) not in CANNOT_WRITE or not self.path.exists():
                raise
        self.read_only = True
        return self._connector.to_read(self.path)

    def _bring_up_to(self, wanted: int) -> None:
        version = self.value("PRAGMA user_version")
        if version > wanted:
            raise StoreError(
                f"{self.path} has format {version}, and this mem knows formats up to {wanted}. "
                "It was left untouched. Upgrade mem to open it."
            )
        if version == wanted:
            return
        if not self.read_only:
            try:
                if self.first_fault():
                    raise self._damaged("it fails SQLite's check")
                self._migrate(wanted)
                return
            except StoreError as error:
                if not self.is_damaged and code_of(error.__cause__) not in CANNOT_WRITE:
                    raise
        if version <= 0 and self.is_damaged:
            raise self._damaged("it has lost its format number")
        self._read_from_migrated_copy(wanted)

    def _migrate(self, wanted: int) -> None:
        with self._explained(), self._connection:
            self._connection.execute("BEGIN IMMEDIATE")
            for migration in MIGRATIONS[self.value("PRAGMA user_version") : wanted]:
                for statement in _statements(migration):
                    self._connection.execute(statement)
            self._connection.execute(f"PRAGMA user_version = {wanted}")

    def _read_from_migrated_copy(self, wanted: int) -> None:
        """For a store of an older format that can't be written."""
        self.read_only = True
        with self._explained(), closing(self._connection) as original:
            self._connection = self._connector.in_memory()
            original.backup(self._connection)
        self._migrate(wanted)
        self.rows("PRAGMA query_only = ON")

    def _refuse_if_damaged(self) -> None:
        """Looked up for each write, since another process may have found the damage."""
        if not self._connection.in_transaction and self.is_damaged:
            raise self._damaged("nothing is written to it")

    def _damaged(self, sign: object) -> DamagedError:
        if self.path:
            files.mark(self.path)
        return DamagedError(f"{self.path} is damaged, and was left as it is ({sign}). {SALVAGE}")

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError as error:  # SQLite's message quotes a damaged schema.
            raise self._damaged("its schema can't be read") from error
        except self._connector.sqlite.DatabaseError as error:
            code = code_of(error)
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_CORRUPT_VTAB:
                advice = "Only its keyword index is damaged, and `mem doctor --repair` makes that anew."
            elif code == sqlite3.SQLITE_NOTADB and self.encrypted:
                raise DamagedError(f"The key is wrong, or {self.path} is damaged. If it is: {SALVAGE}") from error
            elif code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._damaged(error) from error
            elif str(error).startswith("Could not decode"):
                raise self._damaged("some text in it is not UTF-8") from error
            elif code in _ADVICE:
                advice = _ADVICE[code]
            else:
                raise
            raise StoreError(f"{self.path}: {error}. {advice}") from error


def listed(values: Iterable[object]) -> str:
    """Any number of values as one parameter, for `AMONG`."""
    return json.dumps(list(values))


def _bound(values: Sequence[object]) -> list[object]:
    return [storable(value) if isinstance(value, str) else value for value in values]


def _statements(script: str) -> Iterator[str]:
    """`executescript` would commit first, and a migration must be all or nothing."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""


_MAKE_WRITABLE = "Its disk is full or read-only. Fix that and start mem again, or point MEM_HOME elsewhere."
_ADVICE = {
    sqlite3.SQLITE_FULL: "Free some space and try again; what was stored before is safe.",
    sqlite3.SQLITE_IOERR: "Check that the disk has room and can be written; what was stored before is safe.",
    sqlite3.SQLITE_READONLY: _MAKE_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _MAKE_WRITABLE,
    sqlite3.SQLITE_BUSY: "Another process is holding it. Try again when that is done.",
}
