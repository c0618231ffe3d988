"""The agent loop: a turn is steps, and a step is one reply and the tools that it calls."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, groupby

from agent import MAX_STEPS
from agent.cancel import NEVER, CancelToken
from agent.context.builder import RESULT_CHARACTERS, last_recap
from agent.context.instructions import Instructions
from agent.context.paging import Pager
from agent.events import (
    Event,
    Finished,
    Notice,
    Replied,
    Retrying,
    Stream,
    Text,
    ToolFinished,
    ToolOutput,
    ToolStarted,
    Usage,
)
from agent.formats.numbering import numbered
from agent.hooks.base import LoopHooks
from agent.hooks.repeats import RepeatGuard, StuckError
from agent.llm.types import Call, Model, ModelError, Reply, Request, TooLongError
from agent.overlap import AT_ONCE, side_by_side
from agent.record import Recorder
from agent.tool import Output, Tool, ToolError
from agent.workspace.permissions import Permissions
from memory import MemError
from memory.sessions.journal import Journal
from memory.text.encoding import storable

TRIES_TO_FIT = 4
INTERRUPTED = "[The user interrupted this, before it ran or while it did.]"


@dataclass
class Agent:
    """Runs one turn. A coding session and sleep differ in their instructions, tools and hooks."""

    model: Model
    journal: Journal
    pager: Pager
    instructions: Callable[[], Instructions]
    tools: Sequence[Tool]
    permissions: Permissions
    hooks: Sequence[LoopHooks] = ()
    max_steps: int = MAX_STEPS
    cancel: CancelToken = NEVER
    can_overlap: Callable[[Call], bool] = lambda _: False
    """Neighbouring calls for which this holds run side by side."""

    def __post_init__(self) -> None:
        self._tools = {tool.spec.name: tool for tool in self.tools}
        self._record = Recorder(self.journal, self.tools)
        self._usage = Usage()
        self.hooks = (*self.hooks, RepeatGuard())

    def run(self) -> Iterator[Event]:
        """Answer what is in the journal. However this is stopped, it leaves a session that resumes."""
        start = self._record.turn_start()
        for step in range(1, self.max_steps + 1):
            yield from self._before_reply()
            reply = yield from self._reply()
            if reply.calls:
                yield from self._run_step(reply.calls)
                continue
            for hook in self.hooks:
                if (yield from hook.before_finish(reply)):
                    break
            else:
                yield Finished(self.journal.id, reply.text, step, self._record.recalled(start), self._usage)
                return
        raise StuckError(f"Stopped after {self.max_steps} steps. Continue the session to go on, or raise --max-steps.")

    def _before_reply(self) -> Iterator[Event]:
        for hook in self.hooks:
            yield from hook.before_reply()

    def _reply(self) -> Generator[Event, None, Reply]:
        """The next reply, once it is in the journal."""
        usage = Usage()
        for attempt in count(1):
            self.cancel.check()
            system, cores = self.instructions()
            request, reply = yield from self._ask(system, cores)
            usage += reply.usage + self.pager.take_usage()
            if self.pager.is_current(request):
                break
            # Kept, this reply could bring back what was erased.
            yield Retrying("Some of the conversation was forgotten meanwhile", attempt, seconds=0)
        self._record.reply(reply, cores)
        self._usage += usage
        yield Replied(reply.text, usage)
        if reply.truncated:
            yield Notice("The reply stopped at the model's output limit.")
        elif not (reply.text.strip() or reply.calls):
            yield Notice("The model's reply was empty.")
        return reply

    def _ask(self, system: tuple[str, ...], cores: Sequence[int]) -> Generator[Event, None, tuple[Request, Reply]]:
        frame = Request(system, (), tuple(tool.spec for tool in self.tools))
        for _ in range(TRIES_TO_FIT):
            recap = last_recap(self.journal.unpaged)
            request = yield from self.pager.fit(frame, self.cancel)
            if last_recap(self.journal.unpaged) != recap:
                # The user may have typed while it was written, and it may stand in for a hook's note.
                yield from self._before_reply()
                request = yield from self.pager.fit(frame, self.cancel)
            try:
                reply = yield from self._stream(request, cores)
            except TooLongError as error:
                self.pager.shrink(request, error)
                yield Notice("The provider found the request too long; making room.")
            else:
                self.pager.calibrate(request, reply.usage)
                return request, reply
        raise ModelError(f"{self.model.name} keeps finding the request too long. Use one with a larger window.")

    def _stream(self, request: Request, cores: Sequence[int]) -> Generator[Event, None, Reply]:
        said = ""
        try:
            with Stream(self.model.stream(request, self.cancel)) as stream:
                for event in stream:
                    if isinstance(event, Text):
                        said += event.text
                    elif isinstance(event, Retrying):
                        said = ""
                    yield event
            return stream.value
        except (KeyboardInterrupt, GeneratorExit):
            self._record.reply(Reply(f"{said}\n\n[Interrupted by the user.]".strip()), cores)
            raise

    def _run_step(self, calls: Sequence[Call]) -> Iterator[Event]:
        for hook in self.hooks:
            hook.before_step([self._tools[call.name] for call in calls if call.name in self._tools])
        step = []
        for overlap, group in groupby(calls, self.can_overlap):
            runs = [self._run_and_record(call) for call in group]
            step += yield from side_by_side(runs, AT_ONCE if overlap else 1)
        for hook in self.hooks:
            yield from hook.after_step(step)

    def _run_and_record(self, call: Call) -> Generator[Event, None, tuple[Call, Output]]:
        tool = self._tools.get(call.name)
        about = (tool.effect, tool.subject_of(call.arguments)) if tool else (None, "")
        yield ToolStarted(call.name, call.arguments, call.id, *about)
        output = yield from self.run_call(call)
        for hook in self.hooks:
            output = hook.after_call(call, output)
        if not output.is_deferred:
            self._record.result(call, output)
        yield ToolFinished(call.name, numbered(output.text), output.failed, call.id, output.summary, output.diff)
        return call, output

    def run_call(self, call: Call) -> Generator[Event, None, Output]:
        """Check a call against the hooks and the permissions, and run it."""
        tool, printed = self._tools.get(call.name), ""
        try:
            self.cancel.check()
            if tool is None:
                raise ToolError(f"There is no tool {call.name}. The tools are: {', '.join(self._tools)}.")
            if call.fault:
                raise ToolError(f"Nothing was run: {call.fault}")
            for hook in self.hooks:
                call = yield from hook.revise_call(tool, call)
            arguments = tool.parse(call.arguments)
            for hook in self.hooks:
                hook.before_call(tool, call)
            self.permissions.require_call(tool, arguments, call.id)
            with Stream(tool.run(arguments)) as running:
                for event in running:
                    if isinstance(event, ToolOutput):
                        printed = (printed + event.text)[-RESULT_CHARACTERS:]
                    elif isinstance(event, Replied):
                        self._usage += event.usage
                    yield replace(event, call_id=call.id) if isinstance(event, ToolOutput) else event
            return replace(running.value, text=storable(running.value.text))
        except (MemError, OSError) as error:
            return Output(storable(str(error)), failed=True)
        except (KeyboardInterrupt, GeneratorExit):
            with suppress(MemError):
                self._record.result(call, Output(f"{printed}\n{INTERRUPTED}".strip(), failed=True))
            raise
