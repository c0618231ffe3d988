"""Core's text as the pieces that are merged one by one, and putting two texts' pieces together."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from memory.core import markdown
from memory.export.merge_core import PIECE
from memory.system.filestate import digest
from memory.text.words import canonical


@dataclass(frozen=True)
class Piece:
    """A heading, a fenced block, or a line with those that are indented under it."""

    key: str
    """A hash of its text and its section: under another heading, the same words may say the opposite."""
    text: str
    section: str
    is_heading: bool
    gap: str
    """The line ends before it."""


def pieces_of(text: str) -> list[Piece]:
    pieces, section, end, seen = [], "", 0, Counter[str]()
    for match in PIECE.finditer(text):
        heading = markdown.HEADING.fullmatch(match[0].partition("\n")[0])
        section = canonical(heading[2]) if heading else section
        said = f"{section}\n{match[0].rstrip()}"
        seen[said] += 1
        key = digest(f"{seen[said]} {said}".encode())[:16]
        pieces.append(Piece(key, match[0], section, bool(heading), text[end : match.start()]))
        end = match.end()
    return pieces


def woven(base: str, other: str, wanted: Collection[str]) -> str:
    """The pieces with these keys, laid out as in `base`. One that only `other` has follows what it follows there."""
    own, others = pieces_of(base), pieces_of(other)
    keys = {*wanted, *_headings_needed([*own, *others], wanted)}
    result = [piece for piece in own if piece.key in keys]
    for at, piece in enumerate(others):
        if piece.key in keys and all(piece.key != placed.key for placed in result):
            result.insert(_place_for(piece, others[:at], {other.key for other in others}, result), piece)
    return base if result == own else text_of(result)


def text_of(pieces: Sequence[Piece]) -> str:
    gaps = (piece.gap or ("\n\n" if piece.is_heading else "\n") for piece in pieces)
    text = "".join(gap + piece.text for gap, piece in zip(gaps, pieces, strict=True)).lstrip("\n")
    return text and f"{text}\n"


def _headings_needed(pieces: Sequence[Piece], wanted: Collection[str]) -> set[str]:
    """One machine may have removed a section while the other added a line to it."""
    kept = [piece for piece in pieces if piece.key in wanted]
    bare = {piece.section for piece in kept} - {piece.section for piece in kept if piece.is_heading}
    return set({piece.section: piece.key for piece in pieces if piece.is_heading and piece.section in bare}.values())


def _place_for(piece: Piece, before: Sequence[Piece], theirs: Collection[str], result: Sequence[Piece]) -> int:
    places = {placed.key: at for at, placed in enumerate(result)}
    anchors = [places[each.key] for each in before if each.key in places]
    if piece.is_heading:
        start = anchors[-1] + 1 if anchors else len(result)
        return next((at for at in range(start, len(result)) if result[at].is_heading), len(result))
    headings = [at for at, placed in enumerate(result) if placed.is_heading and placed.section == piece.section]
    start = [-1, *headings[:1], *(at for at in anchors if result[at].section == piece.section)][-1] + 1
    stops = (at for at in range(start, len(result)) if result[at].is_heading or result[at].key in theirs)
    return next(stops, len(result))
