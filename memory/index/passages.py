"""Splitting an entry into passages, so that the end of a long one is found as well as its start."""

import re
from collections.abc import Iterable, Iterator

from memory.index.keywords import parts_of, terms_of
from memory.store import entries, passages
from memory.store.database import Database
from memory.text.words import MARKS, STOP_WORDS
from memory.types import Entry, Role, Span

PASSAGE_TOKENS = 200
TOOL_ROLES = (Role.CALL, Role.RESULT)
TOOL_WORDS = 12
"""How many words stand for a tool's call, or for one end of its output. Those are nine tenths of a coding session, and
mostly paths, punctuation and repeats, which an embedder is slow to read and makes little of."""

# Close to what an embedder's tokenizer makes of a text, without loading one.
_TOKEN = r"\s{0,16}+(?:[A-Za-z][a-z]{1,9}+|[A-Z\d]{1,3}+|[\u00c0-\u052f]{1,2}+|.)"
_PASSAGE = re.compile(rf"(?:{_TOKEN}){{1,{PASSAGE_TOKENS}}}", re.DOTALL)
_BREAKS = (("\n\n",), ("\n",), (". ", "? ", "! ", "。"), (" ", "\t"), (",", ";", "/"))
_VISIBLE = re.compile(r"\S")
_WORD = rf"(?:[^\W\d_]|[{MARKS}]){{2,}}"
_FOLDER = re.compile(r"(?<![\w.~-])[\w.~-]*+/")
_ARGUMENT_NAME = re.compile(r"(?<![\w-])[\w-]++: ")


def add(db: Database, seq: int, entry: Entry) -> None:
    """Make an entry findable by keyword, and queue it for embedding. Part of the caller's transaction."""
    text = entry.readable
    spans = list(split(text))
    # A call says at its start what it does, and output says at its end how that went.
    ends = (0,) if entry.role is Role.CALL else (0, len(spans) - 1)
    for number, (start, stop) in enumerate(spans):
        embedded = entry.role not in TOOL_ROLES or number in ends
        passages.insert(db, seq, (start, stop), terms_of(spoken(entry, text[start:stop])), embedded=embedded)


def remove(db: Database, seqs: Iterable[int]) -> None:
    """Take entries out of the index, in the caller's transaction. `Index.scrub` then clears the files of them."""
    passages.delete(db, seqs)


def texts_of(db: Database, seqs: Iterable[int], seen: set[str]) -> dict[int, str | None]:
    """These passages as they are embedded, newest first. A tool's that repeats one in `seen` has no text.

    Half of them do, and their vectors would only crowd out others. `seen` gains the rest.
    """
    found = sorted(passages.by_seq(db, seqs), key=lambda passage: passage.seq, reverse=True)
    owners = entries.by_seq(db, {passage.entry for passage in found})
    texts: dict[int, str | None] = {}
    for passage in found:
        if entry := owners.get(passage.entry):
            texts[passage.seq] = text = _embedded(entry, passage)
            if entry.role in TOOL_ROLES:
                texts[passage.seq] = None if text in seen else text
                seen.add(text)
    return texts


def misindexed(db: Database) -> dict[int, Entry | None]:
    """The entries whose passages are wrong, each with what should be indexed in their place."""
    seqs = passages.misindexed(db)
    wanted = entries.by_seq(db, passages.searchable_among(db, seqs))
    return {seq: wanted.get(seq) for seq in seqs if seq not in wanted or wanted[seq].readable.strip()}


def spoken(entry: Entry, passage: str) -> str:
    """A passage as it is indexed: people say "I", and are asked about by name."""
    return f"{entry.speaker}: {passage}" if entry.speaker else passage


def split(text: str) -> Iterator[Span]:
    """Spans that cover all but the white space between them, each ending at the best break in its second half."""
    stop, end = 0, len(text.rstrip())
    while visible := _VISIBLE.search(text, stop):
        start = visible.start()
        longest = _PASSAGE.match(text, start, end)
        assert longest
        stop = end if longest.end() == end else _last_break(text, (start + longest.end()) // 2, longest.end())
        yield start, start + len(text[start:stop].rstrip())


def count_tokens(text: str) -> int:
    """An estimate that errs on the high side."""
    return max(len(re.findall(_TOKEN, text)), len(text) // 4)


def _embedded(entry: Entry, passage: passages.Passage) -> str:
    """What fits in one passage is embedded as it was said. Longer prose is a third as long in its plain words."""
    whole = entry.readable
    text = whole[passage.start : passage.stop]
    is_first, is_last = passage.start == len(whole) - len(whole.lstrip()), passage.stop == len(whole.rstrip())
    if entry.role is Role.CALL:
        words = _plain_words(_ARGUMENT_NAME.sub("", text))[:TOOL_WORDS]
    elif entry.role is Role.RESULT:
        words = _plain_words(text)
        words = (words[:TOOL_WORDS] if is_first else []) + (words[-TOOL_WORDS:] if is_last else [])
    else:
        words = [] if is_first and is_last else _plain_words(text)
    return spoken(entry, " ".join(dict.fromkeys(words)) or text)


def _plain_words(text: str) -> list[str]:
    """Each content word once, with names taken apart, and of a path only the file's name."""
    words = (part.lower() for word in re.findall(_WORD, _FOLDER.sub("", text)) for part in parts_of(word) or [word])
    return [word for word in dict.fromkeys(words) if word not in STOP_WORDS]


def _last_break(text: str, start: int, stop: int) -> int:
    for marks in _BREAKS:
        if (found := max(text.rfind(mark, start, stop) for mark in marks)) >= 0:
            return found + 1
    return stop
