"""Cutting a message into pieces that say, on their own, what they said in it.

The piece is the sentence, in any language. Beyond that only a few English joints are known to be safe to cut at, so
that no condition, denial or lead-in is lost. In doubt, more is kept.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from memory.types import Span


def _any_case(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


ITEM = r"[ \t]*(?:(?:[-*+•]|\d{1,2}[.)])[ \t]+|\d{1,2}[、）])"
ORDINAL = r"(?:am|dem|den|der|des|die|das|vom|zum|zur|im|bis|ab|jeden)\ \d\d?"
"""German writes "the 15th" as "am 15."."""
SHORT_FORM = "etc|vs|ex|eg|ie|ca|cf|incl|excl|approx|esp|resp|bzw|ggf|evtl|inkl|usw|ej|напр"
ABBREVIATION = rf"(?:[^\W\d](?:\.[^\W\d])?|{ORDINAL}|{SHORT_FORM})\."
# Only the named groups can end a sentence. The rest is matched so that nothing within it does.
BOUNDARY = re.compile(
    rf"""^{ITEM} | \.{{2,}} | (?<![\w./-]){ABBREVIATION}
    | `[^`]*` | "[^"]*" | “[^”]*” | „[^“”]*[“”] | «[^»]*» | \([^()]*\)
    | (?P<end> [.!?؟।]+(?=\s|\Z) | [。！？] | \n(?={ITEM}|[ \t]*\n) | (?<=[:：])\n )
    | (?P<joint> \n(?=(?:never|always|don['’]t|do\ not|use|no|now|also|please)\b)
               | ,(?=\ (?:can|could|would)\ you\b) )""",
    re.VERBOSE | re.IGNORECASE | re.MULTILINE,
)
UNFINISHED = _any_case(
    r"\A\W*(?:\S+\s*){0,2}\Z|\A\s*(?:if|when|whenever|unless|once|after|before|on|in|for|during|whatever)\b"
    r"|(?:,|\b(?:never|not|to|and|or|but|the|a|if|unless|you|we|should|must|ever)|n['’]t)\s*\Z"
)
"""What comes before a line break may be the first half of a wrapped sentence."""
QUESTION = _any_case(
    r"\A(?!(?:can|could|would) you (?:please )?(?:remember|note|keep in mind)\b)(?:(?s:.*)[?？؟][\s!\"')”]*\Z"
    r"|(?:why|how|who|what|where|which) (?:is|are|was|were|do|does|did|should|can|could|would)\b"
    r"|(?:is|are|does|did|should|shall) (?:we|i|it|you)\b|do (?:we|i|you)\b)"
)
DENIAL = _any_case(r"\b(?:not|no|never|none|without|instead|avoid|stop|forbidden|banned)\b|n['’]t\b")
CONDITION = _any_case(r"\b(?:if|unless|when|whenever|while|until|once|after|before|only|except|but|provided|long as)\b")
PLACE_OR_TIME = _any_case(r"\b(?:on|in|for|during|otherwise)\b")
DEPENDENT = _any_case(
    r"(?:but|unless|except|only|as long as|provided|otherwise|not|(?:no,? )?wait|just kidding|scratch that"
    r"|(?:please )?(?:never|don['’]t|do not|stop) do(?:ing)? (?:that|this|it)(?! *:)"
    r"|aber|außer|nur|es sei denn|mais|sauf|pero|salvo|mas|но|только|кроме)\b|但|除非|ただし"
)
"""A sentence that starts so belongs with the one before it."""
ANNOUNCEMENT = r"(?:please )?(?:remember|note|keep in mind)(?: that\b|:|,)|by the way\b[,:]?|btw\b[,:]?"
OPENING = _any_case(rf"(?:(?:(?:and|also|oh|ok|okay)\b,?|{ANNOUNCEMENT})\s+)+")
NEW_SUBJECT = _any_case(rf", (?=and (?:also )?(?:{ANNOUNCEMENT}|from now on|going forward))")
NEW_TASK = _any_case(r", and (?:then |now |also |please )*(?:summari[sz]e|read|fix|show|tell|explain|look|find|list) ")
"""Not any "and": "Push to main, and the deploy breaks" is a warning."""
INTRODUCTION = _any_case(r"[:：]\Z|\bthe following\b")
STANDS_ALONE = _any_case(r"\A(?!.*\b(?:these|below|things|rules)\b).*\b(?:the|it|please)\b.*[.!]\Z")


@dataclass(frozen=True)
class Sentence:
    span: Span
    governors: tuple[int, ...]
    """The numbers of the sentences that introduce it: a list's lead-in, and the items that it is nested in."""
    is_question: bool


def split(text: str) -> list[Sentence]:
    found: list[Sentence] = []
    lead_ins: list[int] = []
    items: list[tuple[int, int]] = []  # The open items, outermost first: their indents and their first sentences.
    for start, stop in _spans(text):
        line_start = text.rfind("\n", 0, start) + 1
        line = text[line_start:stop]
        indent, is_first = len(line) - len(line.lstrip()), not text[line_start:start].strip()
        item = re.match(ITEM, line) if is_first else None
        if item:
            if found and not items and len(found) - 1 not in lead_ins and _may_introduce(text[slice(*found[-1].span)]):
                lead_ins.append(len(found) - 1)
            items = [outer for outer in items if outer[0] < indent]
        elif items and is_first and not indent:
            lead_ins, items = [], []
        span = (min(line_start + item.end(), stop - 1) if item else start, stop)
        governors = (*lead_ins, *(number for _, number in items))
        found.append(Sentence(span, governors, bool(QUESTION.match(text[slice(*span)]))))
        if item:
            items.append((indent, len(found) - 1))
        elif not items and INTRODUCTION.search(text[start:stop]):
            lead_ins = [len(found) - 1]
    return found


def widen(text: str, spans: Sequence[Span]) -> list[Span]:
    """The whole clauses from the first to the last of these pieces of `text`, with all that they depend on.

    There are none if they only ask something, or only introduce what is not there.
    """
    first, last = min((span[0] for span in spans), default=0), max((span[1] for span in spans), default=0)
    sentences = split(text)
    numbers = [n for n, each in enumerate(sentences) if each.span[0] < last and each.span[1] > first]
    kept = {n: _trimmed(text, sentences[n].span, first, last) for n in numbers if not sentences[n].is_question}
    if kept and text[kept[max(kept)][1] - 1] in ":：":
        introduced = [n for n, each in enumerate(sentences) if max(kept) in each.governors]
        # A wider gap is where a paste was.
        if not introduced or text.count("\n", kept[max(kept)][1], sentences[introduced[0]].span[0]) > 2:
            return []
        kept |= {n: sentences[n].span for n in introduced}
    dependent = {n for n, each in enumerate(sentences) if n and DEPENDENT.match(text, each.span[0])}
    needed = list(kept)
    for number in needed:
        pairs = ((number - 1, number), (number + 1, number + 1))
        near = [n for n, later in pairs if later in dependent]
        if any(sentences[n].is_question for n in sentences[number].governors):
            return []
        needed += [n for n in (*sentences[number].governors, *near) if n not in needed]
    return [kept.get(number, sentences[number].span) for number in sorted(needed)]


def _spans(text: str) -> Iterator[Span]:
    start = 0
    for match in (*BOUNDARY.finditer(text), None):
        stop = match.end() if match else len(text)
        if match and not (match["end"] or (match["joint"] and not UNFINISHED.search(text[start : match.start()]))):
            continue
        piece = text[start:stop]
        if piece.strip(", \t\n"):
            yield stop - len(piece.lstrip()), start + len(piece.rstrip().removesuffix(","))
        start = stop


def _may_introduce(sentence: str) -> bool:
    """A sentence before a list is taken for its lead-in, unless it is plain English that needs no list."""
    return not STANDS_ALONE.search(sentence) or bool(DENIAL.search(sentence) or CONDITION.search(sentence))


def _may_limit(clause: str) -> bool:
    return any(words.search(clause) for words in (DENIAL, CONDITION, PLACE_OR_TIME))


def _trimmed(text: str, sentence: Span, first: int, last: int) -> Span:
    start, stop = sentence
    if (joint := NEW_SUBJECT.search(text, start, stop)) and joint.start() <= first:
        head = text[start : joint.start()]
        start = start if "," in head or ":" in head or _may_limit(head) else joint.end()
    if (opening := OPENING.match(text, start, stop)) and opening.end() < stop:
        start = opening.end()
    joint = NEW_TASK.search(text, max(last - 1, start), stop)
    if joint and "," not in text[start : joint.start()] and not _may_limit(text[joint.end() : stop]):
        stop = joint.start()
    return start, stop
