"""Which facts have a copy on a team's server. It holds ids and addresses, never text, so it outlives a forget."""

from dataclasses import dataclass

from memory.store.database import Database

PREFIX = "share "
PUBLISHED = "published"
UNWANTED = "unwanted"
TEAM_COPY = "the team's copy"
"""The detail by which the log tells the withdrawal of a shared fact from that of a proposal."""


@dataclass(frozen=True)
class Share:
    id: str
    url: str
    collection: str


def published(db: Database) -> list[Share]:
    return _marked(db, PUBLISHED)


def unwanted(db: Database) -> list[Share]:
    """The copies that are yet to be deleted."""
    return _marked(db, UNWANTED)


def mark(db: Database, share: Share, state: str | None) -> None:
    """With no state, the copy is known to be gone."""
    db.put(f"{PREFIX}{share.id} {share.url} {share.collection}", state)


def _marked(db: Database, state: str) -> list[Share]:
    return [Share(*key.split()[1:]) for key, value in db.notes(PREFIX).items() if value == state]
