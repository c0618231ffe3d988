"""What a store keeps for syncing: the batches and erasures that it knows, and what it has yet to send."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from memory.store.database import AMONG, Database, listed
from memory.system.clock import stamp

JOINED = "sync joined"
"""The schema's triggers record changes only while this note is there."""
STOPPED = "sync stopped"
MACHINES = "sync machines"


@dataclass(frozen=True)
class KnownBatch:
    size: int | None
    is_tip: bool
    covered_by: str | None


@dataclass(frozen=True)
class Machine:
    name: str
    erasures: frozenset[str]
    """The ids of the erasures that it is known to have carried out."""


def is_joined(db: Database) -> bool:
    return db.get(JOINED) is not None


def is_stopped(db: Database) -> bool:
    return db.get(STOPPED) is not None


def join(db: Database) -> None:
    """Start recording changes. Everything that the store already has is marked as changed."""
    db.put(JOINED, "yes")
    mark_all(db)


def mark(db: Database, id: str) -> None:
    db.run("INSERT INTO sync_changes (key) VALUES (?)", id)


def mark_all(db: Database, *, restored: bool = False) -> None:
    db.run("INSERT INTO sync_changes (key, restored) SELECT id, ? FROM entries", restored)
    db.run("INSERT INTO sync_changes (key, restored) SELECT id, ? FROM pending", restored)


def last_change(db: Database) -> int:
    return int(db.value("SELECT max(seq) FROM sync_changes") or 0)


def changes(db: Database) -> set[str]:
    return set(db.column("SELECT key FROM sync_changes"))


def clear_changes(db: Database, through: int) -> None:
    db.run("DELETE FROM sync_changes WHERE seq <= ?", through)


def take_restored(db: Database) -> list[str]:
    keys = db.column("SELECT DISTINCT key FROM sync_changes WHERE restored")
    db.run("UPDATE sync_changes SET restored = 0 WHERE restored")
    return keys


@contextmanager
def unrecorded(db: Database) -> Iterator[None]:
    """Don't record the changes made within this, as they came from another machine. The caller holds a transaction."""
    before = last_change(db)
    yield
    db.run("DELETE FROM sync_changes WHERE seq > ?", before)


def batches(db: Database) -> dict[str, KnownBatch]:
    rows = db.rows("SELECT id, size, is_tip, covered_by FROM sync_batches")
    return {id: KnownBatch(size, bool(is_tip), covered_by) for id, size, is_tip, covered_by in rows}


def add_batch(db: Database, id: str, size: int, after: Collection[str], covers: Collection[str]) -> None:
    db.run("INSERT INTO sync_batches VALUES (?1, ?2, 1, NULL) ON CONFLICT DO UPDATE SET size = ?2", id, size)
    db.run(f"UPDATE sync_batches SET is_tip = 0 WHERE id {AMONG}", listed(after))
    db.run_many(
        "INSERT INTO sync_batches VALUES (?1, NULL, 0, ?2) ON CONFLICT DO UPDATE SET is_tip = 0, covered_by = ?2",
        ((covered, id) for covered in covers),
    )


def erasure_ids(db: Database) -> list[str]:
    return db.column("SELECT id FROM sync_erasures ORDER BY seq")


def erasures(db: Database, besides: Iterable[str] = ()) -> list[str]:
    """The erasures' records as JSON, oldest first."""
    return db.column(f"SELECT record FROM sync_erasures WHERE id NOT {AMONG} ORDER BY seq", listed(besides))


def sealed_erasures(db: Database) -> list[str]:
    return db.column("SELECT id FROM sync_erasures WHERE NOT instr(record, ?)", '"clues":{')


def put_erasure(db: Database, id: str, record: str) -> None:
    db.run("INSERT INTO sync_erasures (id, record) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET record = ?2", id, record)


def has_unsent_erasures(db: Database) -> bool:
    return bool(db.value("SELECT 1 FROM sync_erasures WHERE NOT is_sent"))


def mark_erasures_sent(db: Database, ids: Iterable[str]) -> int:
    """Mark these erasures as sent, and return how many of them had not been sent before."""
    db.run(f"UPDATE sync_erasures SET is_sent = 1 WHERE NOT is_sent AND id {AMONG}", listed(ids))
    return int(db.value("SELECT changes()"))


def machines(db: Database) -> dict[str, Machine]:
    """The user's other machines, by id."""
    return {id: Machine(name, frozenset(ids)) for id, (name, ids) in json.loads(db.get(MACHINES) or "{}").items()}


def add_machines(db: Database, heard_of: dict[str, Machine]) -> None:
    known = machines(db)
    for id, machine in heard_of.items():
        known[id] = Machine(machine.name, machine.erasures | known.get(id, machine).erasures)
    db.put(MACHINES, json.dumps({id: [machine.name, sorted(machine.erasures)] for id, machine in known.items()}))


def pending_like(db: Database, fingerprint: str) -> str | None:
    id: str | None = db.value("SELECT id FROM pending WHERE fingerprint = ?", fingerprint)
    return id


def import_keys(db: Database, ids: Iterable[str]) -> dict[str, str]:
    """The entries' import keys, by id. Machines that imported the same record share its key but not its id."""
    rows = db.rows(f"SELECT id, import_key FROM entries WHERE id {AMONG} AND import_key NOT NULL", listed(ids))
    return {row["id"]: row["import_key"] for row in rows}


def seqs_of(db: Database, keys: Collection[str]) -> dict[str, int]:
    """The seq of each unerased entry whose id or import key is among `keys`, by that key."""
    rows = db.rows(
        f"""
        SELECT id, seq FROM entries WHERE id {AMONG} AND NOT erased
        UNION ALL SELECT import_key, seq FROM entries WHERE import_key {AMONG} AND NOT erased
        """,
        *[listed(keys)] * 2,
    )
    return {row[0]: row[1] for row in rows}


def recorded_after(db: Database, time: datetime, ids: Iterable[str]) -> set[str]:
    return set(db.column(f"SELECT id FROM entries WHERE id {AMONG} AND recorded > ?", listed(ids), stamp(time)))


def last_recorded(db: Database, ids: Iterable[str]) -> datetime | None:
    time = db.value(f"SELECT max(recorded) FROM entries WHERE id {AMONG}", listed(ids))
    return datetime.fromisoformat(time) if time else None


def ids_after(db: Database, seq: int) -> set[str]:
    return set(db.column("SELECT id FROM entries WHERE seq > ?", seq))


def imports_cited(db: Database, keys: Collection[str]) -> list[str]:
    """The ids of the imported entries that these entries, the pending writes or core refer to."""
    return db.column(
        f"""
        WITH given AS (SELECT seq FROM entries WHERE id {AMONG})
        SELECT id FROM entries WHERE +import_key NOT NULL AND id IN (
            SELECT source FROM given CROSS JOIN sources ON entry = seq
            UNION SELECT memory FROM given CROSS JOIN shown ON entry = seq
            UNION SELECT source FROM core_sources
            UNION SELECT atom FROM pending, json_tree(write) WHERE key = 'id'
        )
        """,
        listed(keys),
    )


def set_revision_time(db: Database, number: int, time: datetime) -> None:
    db.run("UPDATE core_revisions SET time = ? WHERE seq = ?", stamp(time), number)
