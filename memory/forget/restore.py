"""Taking back in what was forgotten, from a file that still has it, because the user asked for that."""

from memory import index
from memory.secrets.redaction import redacted_text
from memory.store import entries, erasure
from memory.store.database import Database
from memory.text.words import canonical
from memory.types import Entry


def is_cut_from(held: Entry, original: Entry) -> bool:
    """Whether `held` is what a forget left of `original`."""
    left, whole = canonical(held.text), canonical(redacted_text(original))
    characters = iter(whole)
    return left != whole and all(character in characters for character in left)


def restore(db: Database, held: Entry, original: Entry, *, searchable: bool = True) -> int:
    """Give a shortened or emptied entry its text again, and return its seq. The caller holds a transaction."""
    seq = entries.seq_of(db, held.id)
    assert seq
    index.remove(db, {seq})
    erasure.refill(db, seq, redacted_text(original), searchable=searchable)
    entries.add_files(db, seq, original.files)
    if searchable:
        index.add(db, seq, entries.by_seq(db, [seq])[seq])
    erasure.note_erasure(db)  # So that an open session reads its messages again.
    return seq
