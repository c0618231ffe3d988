"""Sleep: the same loop, with memory and read-only tools, run over what has not been slept on."""

import math
import re
import textwrap
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from agent.context import instructions
from agent.context.instructions import Instructions
from agent.context.paging import Pager, as_transcript, room_in
from agent.context.quoting import quote, quote_hits
from agent.events import Effect, Event, Notice, Remembered, Replied
from agent.hooks.base import LoopHooks
from agent.hooks.repeats import StuckError
from agent.llm.types import Model, ModelError, Reply
from agent.loop import Agent
from agent.prompts import prompt
from agent.tools import files, search
from agent.tools.memory import SESSION_TOOLS, SLEEP_TOOLS, propose_for_core
from agent.tools.memory_context import MemoryContext
from agent.tools.notes import todo
from agent.workspace.paths import Workspace
from agent.workspace.permissions import Mode, Permissions
from memory import MemError, Memory, Origin
from memory.facts.evidence import Evidence
from memory.sessions.sleep_queue import Unslept
from memory.text.shorten import BYTES_PER_TOKEN, estimate_tokens, head_and_tail
from memory.text.words import restates
from memory.types import Message, Role

STEPS_PER_PIECE = 12
MOST_FAILURES = 3
PIECE_SHARE = 0.3
LARGEST_PIECE = 12_000
"""In tokens. Models overlook more of a longer transcript, whatever their window."""
OVERHEAD_TOKENS = 2500
STEPS_EXPECTED = 2
KNOWN_FACTS = 8
KNOWN_NAMES = 40
LONGEST_SUMMARY = 2400
TOLD = (Role.USER, Role.ASSISTANT, Role.CALL, Role.RESULT, Role.ATTACHMENT)
PRINTED_CALL = re.compile(r'\A\s*[{<]|\{\s*"(?:name|tool|function|text|summary|facts)"\s*:')
UNTOLD_TOOLS = {tool.spec.name for tool in SESSION_TOOLS if tool.effect is not Effect.REMEMBER}
"""The tools that search or forget. Their calls and results are left out of the transcript."""
READING_TOOLS = (files.read_file, search.grep, search.glob)


@dataclass(frozen=True)
class Estimate:
    sessions: int
    tokens: int


@dataclass(frozen=True)
class _Piece:
    """As much of a session as is slept on at once."""

    transcript: str
    messages: tuple[Message, ...]
    through: int
    """The last seq that is done with once this is. A long message may go on in the next piece."""

    @property
    def tokens(self) -> int:
        return estimate_tokens(self.transcript) + OVERHEAD_TOKENS


def estimate(memory: Memory, window: int) -> Estimate:
    sleep_queue = memory.sleep_queue()
    sessions = sleep_queue.sessions(imported=True)
    tokens = sum(piece.tokens for session in sessions for piece in _pieces(sleep_queue.of(session).messages, window))
    return Estimate(len(sessions), tokens * STEPS_EXPECTED)


def sleep(
    memory: Memory, model: Model, *, idle: bool = False, budget: int | None = None
) -> Generator[Event, None, None]:
    """Each piece of a session is marked once it is done, so whatever stops this loses nothing.

    An `idle` sleep skips imported history and the sessions that sleep has given up on, and keeps to the day's budget.
    """
    sleep_queue = memory.sleep_queue()
    with sleep_queue.claimed():
        left = sleep_queue.left_today if idle else budget or math.inf
        sessions, may_propose, failures = sleep_queue.sessions(imported=not idle, retry=not idle), True, 0
        for number, session in enumerate(sessions, 1):
            unslept = sleep_queue.of(session)
            yield Notice(f"Session {number} of {len(sessions)}: {memory.session(session).title}")
            try:
                for piece in _pieces(unslept.messages, model.window):
                    if piece.tokens > left:
                        yield Notice(f"The budget has no room for the next piece, of {piece.tokens:,} tokens.")
                        return
                    for event in _SleepRun(memory, model, unslept, piece, may_propose).run():
                        if isinstance(event, Replied):
                            left -= (tokens := event.usage.input_tokens + event.usage.output_tokens)
                            sleep_queue.spend(tokens if idle else 0)
                        may_propose &= not (isinstance(event, Remembered) and event.action.endswith("core"))
                        yield event
            except StuckError:
                sleep_queue.note_failure(session)
                if (failures := failures + 1) == MOST_FAILURES:
                    break
        if failures:
            raise ModelError(
                f"{model.name} came to no summary of {failures} of the sessions. Nothing is lost: sleep again, "
                "or set MEM_SLEEP_MODEL to another model."
            )


class _SleepRun(LoopHooks):
    """Sleep on one piece of one session. Its own conversation is never stored."""

    def __init__(self, memory: Memory, model: Model, unslept: Unslept, piece: _Piece, may_propose: bool) -> None:
        self._memory = memory
        self._model = model
        self._unslept = unslept
        self._queue = memory.sleep_queue()
        self._piece = piece
        self._time = piece.messages[-1].entry.time
        self._notes = memory.notes(unslept.session, self._time)
        self._may_propose = may_propose

    def run(self) -> Iterator[Event]:
        with closing(self._memory.journal(incognito=True)) as journal:
            place, pager = self._memory.place, Pager(journal, self._model)
            workspace = Workspace(place.root, place.home, Permissions(Mode.NOTHING, None, None), journal.undo_log)
            workspace.result_limit = pager.layout.result_limit
            context = MemoryContext(self._memory, journal, lambda: pager.layout, self._evidence)
            context.time = self._time
            hot = self._hot_fact()
            context.notes = self._notes
            extra = [*([propose_for_core] if hot else []), *([] if self._notes.are_up_to_date else [todo])]
            tools = [tool.bound(context) for tool in (*SLEEP_TOOLS, *extra)]
            tools += [tool.bound(workspace) for tool in READING_TOOLS]
            journal.add(Role.USER, self._brief(hot), Origin.OBSERVED)
            permissions, hooks = workspace.permissions, (context, self)
            yield from Agent(
                self._model, journal, pager, self._system, tools, permissions, hooks, STEPS_PER_PIECE
            ).run()

    def before_finish(self, reply: Reply) -> Generator[Event, None, bool]:
        yield self._sum_up(reply.text)
        return False

    def _system(self) -> Instructions:
        self._check_nothing_was_forgotten()
        return instructions.with_core(self._memory, prompt("sleep"))

    def _brief(self, hot: str | None) -> str:
        said = " ".join(m.text for m in self._piece.messages if m.role in (Role.USER, Role.ASSISTANT))
        known = self._memory.known_facts(said, KNOWN_FACTS)
        summary = self._queue.summary_of(self._unslept.session)
        sections = {
            "Known names": ", ".join(self._queue.entity_names(KNOWN_NAMES)),
            "Known facts": quote_hits(hit for hit in known if hit.time <= self._time),
            "Facts that were saved after this transcript": quote_hits(hit for hit in known if hit.time > self._time),
            "Proposals that wait for the user": quote_hits(item.hit for item in self._memory.pending()[-KNOWN_FACTS:]),
            "Often used": hot and f"If every turn would gain from having this, call `propose_for_core`.\n{hot}",
            "The to-do list": None
            if self._notes.are_up_to_date
            else f"{prompt('sleep_todo')}\n{quote_hits(self._notes.open()) or '(empty)'}",
            "The summary so far": summary and quote(summary),
            f"Transcript, ending {self._time.astimezone():%Y-%m-%d %H:%M}": self._piece.transcript,
        }
        return "\n\n".join(f"# {title}\n{text}" for title, text in sections.items() if text)

    def _hot_fact(self) -> str | None:
        """The most used fact that neither core nor a waiting proposal has."""
        taken = [self._memory.core().read().text, *(item.hit.text for item in self._memory.pending())]
        facts = (fact for fact in self._queue.hot_facts() if not any(restates(fact.text, text) for text in taken))
        fact = next(facts, None) if self._may_propose else None
        return quote_hits([self._memory.show(fact.id).hit]) if fact else None

    def _evidence(self) -> Evidence:
        self._check_nothing_was_forgotten()
        return self._unslept.evidence

    def _sum_up(self, answer: str) -> Remembered:
        self._check_nothing_was_forgotten()
        if not any(character.isalpha() for character in answer) or PRINTED_CALL.search(answer):
            raise StuckError(f"{self._model.name} gave no summary.")
        summary = head_and_tail(answer.strip(), LONGEST_SUMMARY)
        return Remembered(
            "summarise",
            summary,
            self._queue.finish(self._unslept.session, self._piece.messages, self._piece.through, summary),
        )

    def _check_nothing_was_forgotten(self) -> None:
        if self._queue.erasures != self._unslept.erasures:
            raise MemError("Something was forgotten meanwhile, so sleep stopped. The next one reads what is left.")


def _pieces(messages: Sequence[Message], window: int) -> Iterator[_Piece]:
    """Split a session into pieces. mem's own notes and searches are left out, so that nothing is learned twice."""
    limit = int(min(room_in(window) * PIECE_SHARE, LARGEST_PIECE) * BYTES_PER_TOKEN)
    told = (m for m in messages if m.role in TOLD and m.text and m.entry.tool not in UNTOLD_TOOLS)
    taken: list[Message] = []
    room = limit
    for message in (part for whole in told for part in _parts(whole, limit // 2)):
        size = len(as_transcript(message).encode()) + 1
        if size > room and taken:
            yield _Piece("\n".join(map(as_transcript, taken)), tuple(taken), through=message.seq - 1)
            taken, room = [], limit
        taken.append(message)
        room -= size
    if taken:
        yield _Piece("\n".join(map(as_transcript, taken)), tuple(taken), through=messages[-1].seq)


def _parts(message: Message, limit: int) -> Iterator[Message]:
    """What was said is read whole, in as many parts as it takes. Of tool output, the transcript has only the ends."""
    text = message.text
    if message.role not in (Role.USER, Role.ASSISTANT) or len(text.encode()) <= limit:
        yield message
        return
    width = limit * len(text) // len(text.encode())
    for piece in textwrap.wrap(text, width, expand_tabs=False, replace_whitespace=False, drop_whitespace=False):
        yield replace(message, entry=replace(message.entry, text=piece))
