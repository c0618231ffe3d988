"""Copying a store between its plain and its encrypted file."""

import os
from contextlib import closing
from pathlib import Path

from memory.errors import StoreError
from memory.store import files
from memory.store.connection import literal


def copy(source: Path, source_key: str | None, target: Path, target_key: str | None) -> None:
    """`target` is made anew, checked and synced."""
    import sqlcipher3

    files.delete(target)
    try:
        with closing(sqlcipher3.connect(str(source), isolation_level=None)) as connection:
            if source_key:
                connection.execute(f"PRAGMA key = {literal(source_key)}")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            connection.execute("PRAGMA temp_store = MEMORY")
            connection.execute("ATTACH DATABASE ? AS copy KEY ?", (str(target), target_key or ""))
            connection.execute("SELECT sqlcipher_export('copy')")
            connection.execute(f"PRAGMA copy.user_version = {version}")
            if connection.execute("PRAGMA copy.quick_check").fetchone() != ("ok",):
                raise StoreError(f"The copy of {source} is not sound, so the original stays. Run `mem doctor`.")
            connection.execute("PRAGMA copy.journal_mode = WAL")
    except sqlcipher3.Error as error:
        raise StoreError(
            f"{source} could not be copied, and is unchanged: {error}. Check that the disk has free space."
        ) from error
    with target.open("rb") as file:
        os.fsync(file.fileno())
