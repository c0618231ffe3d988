"""Recall through the code: the decisions about the code that the model reads, or that a traceback names."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from agent.attachments import Attachment
from agent.context.builder import PAGED_TOOLS
from agent.context.task import task_in
from agent.events import Effect, Event, Recalled
from agent.formats.numbering import numbered
from agent.hooks.base import LoopHooks, Step
from agent.llm.types import Call
from agent.tool import Output, Tool
from memory import Hit, Memory
from memory.sessions.journal import Journal
from memory.types import Role


@dataclass
class CodeRecall(LoopHooks):
    """Each decision comes once, or again after it was paged out."""

    memory: Memory
    journal: Journal
    in_view: Callable[[], frozenset[str]]
    """The ids of what the model has in front of it."""
    _may_print_tracebacks: set[str] = field(default_factory=set)
    _recalled: list[Hit] = field(default_factory=list)

    def with_message(self, text: str, attachments: Sequence[Attachment], recalled: Sequence[Hit] = ()) -> list[Hit]:
        """What is to stand beside the user's message: what its code brings, and then the rest of `recalled`."""
        files = dict.fromkeys(each.name for each in attachments if each.data is not None)
        pasted = "\n".join([text, *(each.text for each in attachments if each.data is None)])
        hits = self._about(files, pasted)
        return [*hits, *(hit for hit in recalled if all(hit.id != other.id for other in hits))]

    def before_call(self, tool: Tool, call: Call) -> None:
        # A traceback in a source file, a web page or a memory is not something that has just happened.
        if tool.effect in (Effect.EXECUTE, Effect.READ) and call.name not in PAGED_TOOLS:
            self._may_print_tracebacks.add(call.id)

    def after_call(self, call: Call, output: Output) -> Output:
        printed = numbered(output.text) if call.id in self._may_print_tracebacks else ""
        self._may_print_tracebacks.discard(call.id)
        hits = self._about(dict.fromkeys(output.read, output.lines), printed)
        self._recalled += hits
        return replace(output, shown=(*output.shown, *hits))

    def after_step(self, step: Step) -> Iterator[Event]:
        hits, self._recalled = tuple(self._recalled), []
        if hits:
            yield Recalled(hits)

    def _about(self, read: Mapping[str, range | None], output: str) -> list[Hit]:
        if not read and not output:
            return []
        task = task_in([message.text for message in self.journal.unpaged if message.role is Role.USER])
        return self.memory.about_code(read, output, task=task, session=self.journal.id, shown=self.in_view())
