"""All of memory at one moment: as JSON Lines and back, and in `overview.py` as the data that `mem view` shows.

docs/importing.md describes the JSON Lines.

This file imports nothing: the records need pydantic, which only an export or an import should pay for.
"""

HEADER = "mem-export"


def recognises(row: dict[str, object]) -> bool:
    """Its records too, so that an export which has lost its first line is not taken for plain messages."""
    is_record = row.get("type") in ("core", "session", "entry") and row.get("scope") in ("repo", "global")
    return is_record or row.get("type") == HEADER
