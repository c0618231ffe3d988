"""From a stored entry to what is shown of it."""

from collections.abc import Sequence

from memory.store import sessions
from memory.store.database import Database
from memory.text.shorten import head_and_tail
from memory.types import SAVED_KINDS, Entry, Hit, Kind, Origin, Span, Status

GAP = " … "
LONGEST_BASIS = 600


def hit_of(db: Database, entry: Entry, score: float | None = None, spans: Sequence[Span] | None = None) -> Hit:
    """The entry whole, or only these spans of it."""
    text = entry.readable
    spans = ((0, len(text)),) if spans is None else tuple(spans)
    rests_on, rests_on_origin = _basis(db, entry)
    return Hit(
        id=entry.id,
        kind=entry.kind,
        text=GAP.join(text[start:stop] for start, stop in spans),
        time=entry.time,
        score=score,
        origin=entry.origin,
        status=Status.SUPERSEDED if entry.valid_to else Status.CURRENT,
        session=entry.session,
        ref=entry.ref,
        session_ref=sessions.ref_of(db, entry.session) if entry.session else None,
        files=entry.files,
        role=entry.role,
        speaker=entry.tool if entry.kind is Kind.NOTE else entry.speaker,
        spans=spans,
        rests_on=rests_on,
        rests_on_origin=rests_on_origin,
    )


def _basis(db: Database, entry: Entry) -> tuple[str | None, Origin | None]:
    """The verified words behind a fact that a model worded: the user's if there are any, or else what was observed."""
    if entry.kind in SAVED_KINDS and entry.origin is Origin.INFERRED:
        for origin in (Origin.USER, Origin.OBSERVED):
            quotes = db.column(
                """
                SELECT DISTINCT quote FROM entries AS fact JOIN sources ON entry = fact.seq
                JOIN entries AS message ON message.id = source
                WHERE fact.id = ? AND message.origin = ? AND quote != ''
                ORDER BY message.seq, instr(message.text, quote)
                """,
                *(entry.id, origin),
            )
            if quotes:
                return head_and_tail(" ".join(quotes), LONGEST_BASIS), origin
    return None, None
