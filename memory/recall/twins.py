"""Of two hits that say nearly the same thing, the later is likelier to hold, though nobody linked the two."""

import operator
from itertools import islice

from memory.index.passages import TOOL_ROLES
from memory.recall.candidates import Candidate
from memory.recall.rerank import Scores
from memory.types import MOST_TRUSTED_FIRST

TWIN_COSINE = 0.85
TWIN_WORDS = 0.5
FURTHEST_BEHIND = 3.0
"""A hit that is more points behind another than this answers another question, however alike the two are."""
COMPARED = 10
"""Only so many of the best change places, so that a long run of like commits can't push the answer off the page."""


def later_first(scores: Scores) -> Scores:
    """The same ranking, with each hit moved up to just before the first that it outdates, whose score it takes."""
    ordered: list[Candidate] = []
    shown: dict[Candidate, float] = {}
    for one in islice(scores, COMPARED):
        near = (other for other in ordered if scores[other] - scores[one] <= FURTHEST_BEHIND)
        earlier = next((other for other in near if _outdates(one, other)), None)
        ordered.insert(ordered.index(earlier) if earlier else len(ordered), one)
        shown[one] = shown[earlier] if earlier else scores[one]
    return {one: shown[one] for one in ordered} | dict(islice(scores.items(), COMPARED, None))


def _outdates(later: Candidate, earlier: Candidate) -> bool:
    frequencies = zip(later.comparison.frequency, earlier.comparison.frequency, strict=True)
    return (
        (later.entry.time, later.seq) > (earlier.entry.time, earlier.seq)
        and MOST_TRUSTED_FIRST.index(later.entry.origin) <= MOST_TRUSTED_FIRST.index(earlier.entry.origin)
        and (later.entry.role not in TOOL_ROLES or later.entry.role is earlier.entry.role)
        and not later.entry.valid_to
        and not later.passage.endswith(("?", "？"))
        # "The admin port is 9000" is no news of the API port.
        and all(has or not had for has, had in frequencies)
        and _are_alike(later, earlier)
    )


def _are_alike(one: Candidate, other: Candidate) -> bool:
    if one.comparison.vector and other.comparison.vector:
        vectors = (memoryview(vector).cast("f") for vector in (one.comparison.vector, other.comparison.vector))
        if sum(map(operator.mul, *vectors)) >= TWIN_COSINE:
            return True
    ours, theirs = one.stems, other.stems
    return 2 * len(ours & theirs) > TWIN_WORDS * (len(ours) + len(theirs))
