"""The rows that belong to one work tree: those of every table with a `worktree` column."""

from pathlib import Path

from memory.store.database import Database
from memory.system.filestate import digest
from memory.text.encoding import storable


def known(db: Database) -> list[Path]:
    return [Path(path) for path in db.column("SELECT DISTINCT worktree FROM sessions WHERE worktree NOT NULL")]


def move(db: Database, old: Path, new: Path) -> None:
    tables = db.column(
        """
        SELECT tables.name FROM sqlite_master AS tables, pragma_table_info(tables.name) AS columns
        WHERE tables.type = 'table' AND rootpage AND columns.name = 'worktree'
        """
    )
    with db.transaction():
        for table in tables:
            db.run_many(
                f'UPDATE OR IGNORE "{table}" SET worktree = ? WHERE worktree = ?',
                [(str(new), str(old)), (digest_of(new), digest_of(old))],
            )


def digest_of(worktree: Path | str) -> str:
    """What names a work tree in a row that has to outlive a forget, and so must not hold its path."""
    return digest(storable(str(worktree)).encode())
