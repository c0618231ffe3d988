"""Telling a sentence that decides something from one that asks, reports or chats."""

import re
from collections.abc import Iterable

from memory.text.words import STOP_WORDS, sentences
from memory.types import Span

FIRM = re.compile(
    r"\b(?:must(?:n't)?|never|on purpose|deliberate\w*|intentional\w*|by design|from now on|going forward"
    r"|decided|settled|the rule|policy)\b"
    r"|(?:^|[-—:;,] |\b(?:and|but|so|we|please) )(?:don't|do not|always|keep|leave)\b",
    re.IGNORECASE,
)
RULE = re.compile(
    rf"{FIRM.pattern}|\b(?:always|only|exactly \w+|unless|except|instead|rather than|at (?:most|least)|no longer|stays?"
    r"|requires?d?|(?:needs?|has|have) to|decision|rules?|convention|contract|should(?:n't)?|can(?:no|')t)\b"
    r"|(?:^|[-—:;,] |\b(?:and|but|so|we|please) )(?:no|use|avoid|stop|go with|make it)\b|, not\b",
    re.IGNORECASE,
)
AMENDMENT = re.compile(
    r"\b(?:amend\w*|supersed\w*|revis(?:e|ed|ing|ion)|revers(?:e|ed|ing)|no longer|any ?more|after all|scratch that"
    r"|change of plans?|changed (?:my|our) minds?|from now on|going forward|we (?:decided|settled|agreed))\b",
    re.IGNORECASE,
)
REASON = re.compile(
    r"\b(?:because|since|otherwise|or else|so that|due to|in order to|to (?:avoid|prevent|keep|stop)|caus(?:e[ds]?|ing)"
    r"|would|broke|breaks)\b|, so\b",
    re.IGNORECASE,
)
MUSING = re.compile(
    r"\b(?:maybe|perhaps|might|wonder\w*|not sure|I (?:think|guess|was)|let me"
    r"|I'll|I will|I'd|let's (?:see|look|check))\b",
    re.IGNORECASE,
)
QUESTION = re.compile(r"[?？][\s\"'*_)]*$")
CODE_BLOCK = re.compile(r"^[ \t]*(```|~~~(?=\w*$)).*?(?:^[ \t]*\1|\Z)", re.DOTALL | re.MULTILINE)
BOOKKEEPING = re.compile(
    r"^[ \t]*(?:\w+(?:-\w+)+: .*|\(cherry picked from .*|This reverts commit .*"
    r"|(?:clos|fix|ref|resolv|see)\w*:? \S*[#/]\S+"
    r"|\W*Generated with .*|\* .*|https?://\S+)$",
    re.IGNORECASE | re.MULTILINE,
)
"""Trailers, links, and the subjects that a squash lists."""
SHORTEST_REASON = 5
"""In words."""
LONGEST_SENTENCE = 700
ENGLISH_SHARE = 0.15
"""Of English prose, about two words in five are stop words."""


def statements(text: str) -> list[Span]:
    """Its sentences, less questions, musings, code and pasted data."""
    found = ((span, text[slice(*span)]) for span in sentences(without_code(text)))
    return [span for span, sentence in found if len(sentence) <= LONGEST_SENTENCE and not _is_open(sentence)]


def without_code(text: str) -> str:
    """Every other character keeps its place."""
    return CODE_BLOCK.sub(lambda block: "\n" * len(block[0]), text)


def decides(sentence: str) -> bool:
    """Whether it lays down a rule, and means it."""
    return bool(RULE.search(sentence.replace("’", "'"))) and not _is_open(sentence)


def insists(sentence: str) -> bool:
    """Whether it does so in words that chat seldom has."""
    return decides(sentence) and bool(FIRM.search(sentence.replace("’", "'")))


def explains(sentence: str) -> bool:
    return bool(REASON.search(sentence)) and not _is_open(sentence)


def weighed(texts: Iterable[str]) -> tuple[int, int]:
    """How many of their sentences decide something, and how many ask or wonder."""
    said = [prose[start:stop] for prose in map(without_code, texts) for start, stop in sentences(prose)]
    return sum(map(decides, said)), sum(map(_is_open, said))


def is_firm(text: str) -> bool:
    return any(insists(text[start:stop]) or explains(text[start:stop]) for start, stop in statements(text))


def is_english(text: str) -> bool:
    """The patterns here are English, so their silence says nothing about another language."""
    words = re.findall(r"\w+", text.lower())
    is_too_short_to_tell = text.isascii() and len(words) < SHORTEST_REASON
    return is_too_short_to_tell or sum(word in STOP_WORDS for word in words) >= ENGLISH_SHARE * len(words)


def gives_reason(commit_message: str) -> bool:
    """Whether it says more than what was done: in a body, or in the subject itself."""
    subject, _, body = commit_message.partition("\n")
    prose = BOOKKEEPING.sub("", body)
    return len(re.findall(r"[^\W\d]{1,12}", prose)) >= SHORTEST_REASON or explains(subject)


def _is_open(sentence: str) -> bool:
    return bool(QUESTION.search(sentence) or MUSING.search(sentence.replace("’", "'")))
