"""Import keys, by which a record is known again for good: after its file has grown or moved, or it was forgotten."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from contextlib import closing

from memory.importers.record import Record
from memory.store.imports import Tally


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]


def keyed(format: str, records: Iterable[Record]) -> Iterator[tuple[str, Record]]:
    """One file's records with their keys. One that has an id is the same when it recurs; any other was said again.

    Those that were rewound come last, so that they change no key of the others.
    """
    rewound: list[tuple[str, Record]] = []
    with closing(Tally()) as tally:
        for record in records:
            if record.text.strip():
                text = record.key_text.strip() or record.text.strip()
                key = digest(format, record.mark, record.role, record.speaker, record.tool, text)
                if record.rewound:
                    rewound.append((key, Record("", ref=record.ref, rewound=True)))
                else:
                    count = tally.count(key)
                    yield key if record.ref else digest(key, count), record
        for key, record in rewound:
            count = tally.count(key)
            if not record.ref or count == 1:
                yield key if record.ref else digest(key, count), record


def early_key(format: str, reply: Record) -> str:
    """For a reply that a hook reported before its transcript had it."""
    return digest(format, reply.session, "early", reply.text.strip())
