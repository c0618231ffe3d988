"""The reasons to think that a candidate answers a query. Each is a small function, and a mode is a row of weights.

None is scaled by the other candidates or by its store, so scores from several stores can be compared.
"""

import math
import re
from collections.abc import Callable

from memory.index.passages import TOOL_ROLES
from memory.recall.candidates import Candidate
from memory.recall.periods import MONTHS, WEEKDAYS
from memory.recall.query import Query
from memory.types import Role

Signal = Callable[[Query, Candidate], float]

USUAL_WORDS = 20
FEWEST_WORDS = 6
PASSAGE_CHARACTERS = 800
HEADLINE_CHARACTERS = 200

_TIME_WORDS = frozenset(
    {"yesterday", "today", "tonight", "tomorrow", "ago", "recently", "summer", "autumn", "winter"}
    | {f"{unit}{plural}" for unit in ("day", "week", "weekend", "month", "year") for plural in ("", "s")}
    | {*MONTHS, *WEEKDAYS, *map(str, range(1900, 2100))} - {"may"}
)
_WORD = re.compile(r"\w+")
_NAME = re.compile(r"[a-z] [\"“A-Z][A-Za-z]")


def meaning(query: Query, candidate: Candidate) -> float:
    """The cosine of the passage and the query."""
    return candidate.comparison.likely_cosine(query)


def keywords(query: Query, candidate: Candidate) -> float:
    """BM25, scaled so that long and short queries score alike."""
    weights = [term.weight for term in query.terms]
    score = sum(weight * frequency for weight, frequency in zip(weights, candidate.comparison.frequency, strict=True))
    return score / (sum(weights) or 1)


def words(query: Query, candidate: Candidate) -> float:
    """Each of the query's words takes the nearest word of the passage."""
    return query.average(candidate.comparison.nearness)


def lead_up(query: Query, candidate: Candidate) -> float:
    """The same over a message and the two before it: a reply seldom repeats its subject."""
    return _words_with(query, candidate, candidate.before)


def exchange(query: Query, candidate: Candidate) -> float:
    """The same over a message and the one on each side."""
    return _words_with(query, candidate, candidate.before[:1] + candidate.after[:1])


def reply(query: Query, candidate: Candidate) -> float:
    """It answers a question that is like the query."""
    asked = [other for other in candidate.before[:1] if candidate.in_dialogue and "?" in other.passage]
    return words(query, asked[0]) if asked else 0


def headline(query: Query, candidate: Candidate) -> float:
    """The query's words are in a first line that sums up the rest, as a commit's does and a reply's doesn't."""
    if candidate.in_dialogue or candidate.entry.role in TOOL_ROLES:
        return 0
    first = candidate.text[:HEADLINE_CHARACTERS].lower().partition("\n")[0]
    return query.average(term.text.removesuffix("*") in first for term in query.terms)


def speaker(query: Query, candidate: Candidate) -> float:
    """The query names who said it. The first that it names is usually its subject."""
    return (candidate.entry.speaker in query.speakers) + (candidate.entry.speaker in query.speakers[:1])


def date(query: Query, candidate: Candidate) -> float:
    """It was written in a period that the query names, or half as good, just after."""
    time = candidate.entry.time
    return sum(any(first <= time <= last for first, last in periods) for periods in (query.periods, query.aftermaths))


def detail(query: Query, candidate: Candidate) -> float:
    """Between people, what names a thing or a time is more than chat. An assistant's replies are full of names."""
    if not (candidate.in_dialogue and candidate.entry.speaker):
        return 0
    return bool(_NAME.search(candidate.passage)) + _tells_time(candidate) - 1


def brevity(query: Query, candidate: Candidate) -> float:
    """A long passage comes near to some word of any query by chance."""
    count = len(candidate.passage.split())
    if candidate.in_dialogue or candidate.entry.role in TOOL_ROLES:
        return -abs(math.log(max(count, FEWEST_WORDS) / USUAL_WORDS)) / 3
    return -math.log(max(count, FEWEST_WORDS) / USUAL_WORDS)


def length(query: Query, candidate: Candidate) -> float:
    """A message scores as its best passage, so a long reply has had many tries."""
    return -math.log(max(len(candidate.text) / PASSAGE_CHARACTERS, 1)) if candidate.in_dialogue else 0


def authority(query: Query, candidate: Candidate) -> float:
    """What was saved or said by the user, over what an assistant said, over what a tool printed."""
    if candidate.has_authority:
        return 1
    return -2 if candidate.entry.role in TOOL_ROLES else 0


def heat(query: Query, candidate: Candidate) -> float:
    """It was used often and lately. This only breaks near ties, or what is shown once would be shown for ever."""
    return candidate.heat / (1 + candidate.heat)


def echo(query: Query, candidate: Candidate) -> float:
    """The same question, asked before, is no answer to itself."""
    is_question = query.asks or query.text.endswith("?")
    return -1 if candidate.entry.role is Role.USER and is_question and repeats(query, candidate) else 0


def repeats(query: Query, candidate: Candidate) -> bool:
    """Whether it is the query over again, but for case, spacing and punctuation."""
    if len(candidate.text) > 2 * len(query.text) or 2 * len(candidate.text) < len(query.text):
        return False
    return _WORD.findall(candidate.text.casefold()) == _WORD.findall(query.text.casefold())


def _tells_time(candidate: Candidate) -> bool:
    text = candidate.passage.lower()
    return "last night" in text or not _TIME_WORDS.isdisjoint(_WORD.findall(text))


def _words_with(query: Query, candidate: Candidate, others: list[Candidate]) -> float:
    if not (candidate.in_dialogue and others):
        return words(query, candidate)
    return query.average(map(max, *(one.comparison.nearness for one in (candidate, *others))))
