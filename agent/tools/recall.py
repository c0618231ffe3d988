"""The tools with which the model searches and reads its memory.

Their results name memories by id and hold none of their text, so recalled text is never stored a second time.
"""

from dataclasses import replace

from agent.events import Effect
from agent.tool import Output, ToolError, tool
from agent.tools.memory_context import MemoryContext
from memory import Hit, Kind, Search

SEARCH_HITS = 8
SESSION_EXCERPT = 600
PAGE_SHARE = 3 / 4
"""Of a result's room, for one page of a long text."""
KNOWLEDGE_KINDS = (Kind.FACT, Kind.PROCEDURE, Kind.SUMMARY, Kind.COMMIT, Kind.DOCUMENT)


@tool(Effect.RECALL, "query")
def archival_memory_search(context: MemoryContext, query: str) -> Output:
    """Search saved facts, procedures, session summaries, commits and documents, by meaning and by keyword."""
    return context.found(Search(query, SEARCH_HITS, kinds=KNOWLEDGE_KINDS))


@tool(Effect.RECALL, "query")
def conversation_search(context: MemoryContext, query: str) -> Output:
    """Search everything said or run in earlier sessions, and in the parts of this one that were paged out."""
    return context.found(Search(query, SEARCH_HITS, kinds=(Kind.MESSAGE,)))


@tool(Effect.RECALL, "id")
def memory_read(context: MemoryContext, id: str, offset: int = 0) -> Output:
    """Read a memory or a left-out result in full, from character `offset`; or a session, from that message."""
    offset = max(offset, 0)
    if id.startswith("s_"):
        return _read_session(context, id, offset)
    size = int(context.layout().result_limit * PAGE_SHARE)
    # An incognito session's own messages are in no store to refer to.
    if context.journal.incognito and (own := [m for m in context.journal.messages if m.entry.id == id]):
        return _read_text(own[0].entry.readable, offset, size)
    return _read_hit(context.memory.show(id).hit, offset, size)


def _read_session(context: MemoryContext, id: str, offset: int) -> Output:
    messages = context.memory.transcript(id, with_rewound=False)
    excerpts = context.fitting([_cut(hit, 0, SESSION_EXCERPT) for hit in messages[offset:]])
    page = _page("Messages", offset, offset + len(excerpts), len(messages), excerpts)
    return replace(page, text=f"{page.text} Each is cut to {SESSION_EXCERPT} characters; its own id reads it whole.")


def _read_text(text: str, offset: int, size: int) -> Output:
    part = text[offset : offset + size]
    page = _page("Characters", offset, offset + len(part), len(text), ())
    return replace(page, text=f"{page.text}\n{part}")


def _read_hit(hit: Hit, offset: int, size: int) -> Output:
    part = _cut(hit, offset, _fitting_length(hit.text[offset : offset + size], size))
    page = _page("Characters", offset, offset + len(part.text), len(hit.text), (part,))
    return replace(page, text=f"{page.text} It is from session {hit.session}.") if hit.session else page


def _page(unit: str, start: int, stop: int, total: int, hits: tuple[Hit, ...]) -> Output:
    if start >= total:
        raise ToolError(f"`offset` is past the end, which is {total}.")
    more = f" Go on with offset {stop}." if stop < total else ""
    return Output(f"{unit} {start} to {stop} of {total}.{more}", f"{start} to {stop} of {total}", shown=hits)


def _cut(hit: Hit, start: int, length: int) -> Hit:
    stop = min(start + length, len(hit.text))
    return replace(hit, text=hit.text[start:stop], spans=((start, stop),))


def _fitting_length(text: str, size: int) -> int:
    """How much of `text` fits in `size` once quoting has added two characters to each line."""
    quoted = len(text) + 2 * text.count("\n")
    return len(text) if quoted <= size else len(text) * size // quoted
