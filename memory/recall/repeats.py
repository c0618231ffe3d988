"""Unasked recall leaves out what the model is told anyway, by core or by a better hit."""

from collections.abc import Iterable, Iterator

from memory.core import markdown
from memory.core.rules import Rule
from memory.home.stores import Stores
from memory.text.clauses import OPENING
from memory.text.words import canonical, sentences
from memory.types import Hit, Status


def without_repeats(hits: Iterable[Hit], stores: Stores) -> Iterator[Hit]:
    """Only the same words count as a repeat, since nearly the same words can say the opposite."""
    items = (" ".join(item.split()) for store in stores for item in markdown.whole_items(store.core.read().text))
    known = {statement for item in items for statement in _statements(Rule.parse(item).text)}
    for hit in hits:
        said = _statements(hit.text)
        if hit.status is Status.STALE or not said <= known:
            known |= said | _statements(hit.rests_on or "")
            yield hit


def _statements(text: str) -> set[str]:
    """Its sentences, without an opening such as "Remember that"."""
    pieces = (text[start:stop] for start, stop in sentences(text))
    return {canonical(piece[opening.end() :] if (opening := OPENING.match(piece)) else piece) for piece in pieces}
