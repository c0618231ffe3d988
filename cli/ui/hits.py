"""How hits are printed, for people and for programs."""

import re
from collections.abc import Sequence

from agent.formats.numbering import without_markers
from cli.ui.console import Piece, safe, say, show, styled, when
from memory import Hit, Origin, Status, matches
from memory.types import Citation

SNIPPET_CHARACTERS = 320
LEAD_CHARACTERS = 80
LISTED_FILES = 3
FIELDS = (
    *("id", "kind", "text", "time", "score", "origin", "status", "session", "ref", "session_ref", "role", "speaker"),
    *("branch", "rests_on"),
)
STATUS_STYLES = {Status.STALE: "bold yellow", Status.SUPERSEDED: "bold red", Status.PENDING: "bold magenta"}
_END_OF_A_HEADLINE = re.compile(r"(?<=\w)\n\n")
"""A paragraph with no full stop, such as a commit's subject, would run into the next."""


def as_json(hit: Hit) -> dict[str, object]:
    return {name: getattr(hit, name) for name in FIELDS} | {"files": hit.files or None}


def code_name(cited: Citation) -> str:
    """`PATH` or `PATH::SYMBOL`, as a user would cite it."""
    return f"{cited.path}::{cited.symbol}" if cited.symbol else cited.path


def show_hits(hits: Sequence[Hit], query: str = "") -> None:
    for number, hit in enumerate(hits):
        if number:
            say()
        show_hit(hit, query)


def show_hit(hit: Hit, query: str = "", *, whole: bool = False, indent: int = 0) -> None:
    say(*heading(hit), indent=indent)
    text = styled(hit.text if whole else _snippet(safe(without_markers(hit.text)), query))
    for start, stop in matches(query, text.plain) if query else ():
        text.stylize("bold yellow", start, stop)
    show(text, indent=indent + 2)
    if hit.rests_on and not whole:
        whose = "You said" if hit.rests_on_origin is Origin.USER else "From"
        say((f"{whose}: {_snippet(safe(hit.rests_on), query)}", "dim"), indent=indent + 2)


def heading(hit: Hit) -> list[Piece]:
    pieces: list[Piece] = [(when(hit.time), "dim"), "  ", (hit.kind, "bold"), "  ", (hit.id, "cyan")]
    pieces += [(f"  {hit.short_hash}", "yellow")] if hit.short_hash else []
    branch = hit.branch and f"on branch {hit.branch}"
    voice = hit.speaker or hit.role or hit.origin
    files = ", ".join(hit.files[:LISTED_FILES]) + (", …" if len(hit.files) > LISTED_FILES else "")
    pieces += [(f"  {' '.join(label.split())}", "dim") for label in (voice, files, branch) if label]
    if hit.status in STATUS_STYLES:
        pieces += ["  ", (hit.status, STATUS_STYLES[hit.status])]
    return pieces


def _snippet(text: str, query: str) -> str:
    """A few lines' worth, from just before the first word that matches."""
    flat = " ".join(_END_OF_A_HEADLINE.sub(" · ", text.strip()).split())
    if len(flat) <= SNIPPET_CHARACTERS:
        return flat
    first = min((start for start, _ in matches(query, flat)), default=0) if query else 0
    start = min(max(first - LEAD_CHARACTERS, 0), len(flat) - SNIPPET_CHARACTERS)
    stop = start + SNIPPET_CHARACTERS
    if start and (space := flat.find(" ", start, first)) >= 0:
        start = space + 1
    return f"{'… ' if start else ''}{flat[start:stop].rstrip()}{'…' if stop < len(flat) else ''}"
