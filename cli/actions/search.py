"""The filters of a search, from the dates and the path that a person or an agent gives."""

from dataclasses import replace
from datetime import datetime

from memory import InputError, Search
from memory.text import dates


def filtered(search: Search, since: str | None, until: str | None, file: str | None) -> Search:
    """`until` includes its day. `file` is relative to the root, and the root itself leaves nothing out."""
    start = None if since is None else dates.period(since)[0]
    end = None if until is None else dates.period(until)[1]
    if start and end and end <= start:
        raise InputError(f"The period since {since} and until {until} ends before it starts. Swap them.")
    return replace(search, since=start, until=end, file=None if file == "." else file)


def last_moment_of(date: str | None) -> datetime | None:
    return None if date is None else dates.period(date)[1] - dates.SECOND
