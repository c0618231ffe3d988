"""What the memory tools of one session work with, and the commit of each step's writes."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import accumulate
from typing import TYPE_CHECKING

from agent.context.builder import Layout, ids_in_full
from agent.events import Effect, Event, Notice, Remembered
from agent.hooks.base import LoopHooks, Step
from agent.llm.types import Call
from agent.record import Recorder
from agent.tool import Output, Tool, ToolError
from memory import Hit, MemError, Memory, Search
from memory.facts.evidence import Evidence
from memory.facts.lifecycle import Fact
from memory.sessions.journal import Journal
from memory.sessions.notes import Notes
from memory.writes.batch import WriteBatch
from memory.writes.operations import CoreReplace, Written

if TYPE_CHECKING:
    from memory.forget.plan import Plan

HEADING_CHARACTERS = 120


class MemoryContext(LoopHooks):
    """What one session's memory tools work with. As a hook, it commits each step's writes."""

    def __init__(
        self,
        memory: Memory,
        journal: Journal,
        layout: Callable[[], Layout],
        evidence: Callable[[], Evidence] | None,
        confirm: Callable[["Plan"], bool] | None = None,
    ) -> None:
        """Writes are checked against `evidence`; with none, they are refused. `confirm` asks a person."""
        self.memory = memory
        self.journal = journal
        self.layout = layout
        self.confirm = confirm
        self.notes: Notes = journal.notes
        self.doubt: str | None = None
        """If set, every write waits for the user, for this reason."""
        self.time: datetime | None = None
        """Since when a fact holds, unless the model says: for a past session, that is not now."""
        self.forgotten: list[Plan] = []
        """What the model has had erased in this turn."""
        self._evidence = evidence
        self._batch: WriteBatch | None = None
        self._staged = 0
        self._tools: Sequence[Tool] = ()

    def before_step(self, tools: Sequence[Tool]) -> None:
        """What the step's other calls bring can't have swayed its writes, so the evidence is taken now."""
        self._tools = tools
        may_write = any(tool.effect is Effect.REMEMBER for tool in tools)
        self._batch = self.memory.batch(self._evidence(), self.doubt) if self._evidence and may_write else None
        self._staged = 0

    def after_call(self, call: Call, output: Output) -> Output:
        before, self._staged = self._staged, len(self._batch or ())
        return replace(output, is_deferred=self._staged > before)

    def after_step(self, step: Step) -> Iterator[Event]:
        """The step's writes commit together, and with them the results that say they were made."""
        if not (promised := [(call, output) for call, output in step if output.is_deferred]):
            return
        record = Recorder(self.journal, self._tools)
        try:
            with self.batch.committing() as written, self.journal.together():
                for call, output in promised:
                    record.result(call, output)
        except MemError as error:
            for call, _ in promised:
                record.result(call, Output(f"None of this step's memory writes was made. {error}", failed=True))
            yield Notice(f"The step's memory writes were dropped. {error}")
        else:
            yield from (self._news(each) for each in written if each.is_news)

    def end_turn(self) -> None:
        """A model that has erased something may well repeat it in its answer, so that is erased too."""
        while self.forgotten:
            self.memory.forget_repeats(self.forgotten.pop(), self.journal.id)

    def _news(self, written: Written) -> Remembered:
        write, replaced = written.write, ""
        if isinstance(write, CoreReplace) and written.is_made:
            replaced = write.old.strip()
        elif isinstance(write, Fact) and write.replaces and written.is_made:
            replaced = self.memory.show(write.replaces).hit.text
        return Remembered(written.action, written.text, written.id, bool(written.objection), replaced)

    @property
    def batch(self) -> WriteBatch:
        if self._batch is None:
            raise ToolError("This session is incognito, and stores nothing. Tell the user that it wasn't saved.")
        return self._batch

    def found(self, search: Search) -> Output:
        messages = self.journal.unpaged
        own = frozenset(message.entry.id for message in messages) & ids_in_full(messages, self.layout())
        hits = self.fitting(self.memory.search(replace(search, exclude=own)))
        return Output("Best first:" if hits else "Nothing found.", f"{len(hits)} found", shown=hits)

    def fitting(self, hits: list[Hit]) -> tuple[Hit, ...]:
        """As many of the first as one result has room for, and always one."""
        totals = list(accumulate(len(hit.text) + HEADING_CHARACTERS for hit in hits))
        return tuple(hits[: max(bisect_right(totals, self.layout().result_limit), 1)])
