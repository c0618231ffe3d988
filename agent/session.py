"""A coding session: the loop, with the coding tools, the project's instructions and what memory has to say."""

from collections.abc import Callable, Generator, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING

from agent import MAX_STEPS
from agent.attachments import Attachment, mentioned
from agent.cancel import NEVER, CancelToken
from agent.context import builder, instructions
from agent.context.carryover import Carryover
from agent.context.git_state import tell_git_state
from agent.context.instructions import Instructions
from agent.context.paging import Pager
from agent.context.skills import listing
from agent.events import Effect, Event, Notice, Recalled, Replied, ToolFinished, ToolStarted
from agent.hooks.base import LoopHooks
from agent.hooks.code_recall import CodeRecall
from agent.hooks.core_size import CoreSizeWarning
from agent.hooks.instructions import InstructionJoiner
from agent.hooks.planning import Planning
from agent.hooks.steering import Steering
from agent.hooks.user.dispatch import StoppedByHookError
from agent.hooks.user.turn import TurnHooks
from agent.inbox import Inbox
from agent.llm.types import Call, Model, Request
from agent.loop import Agent
from agent.prompts import prompt
from agent.record import attach
from agent.subagents import Subagents
from agent.toolkit import WRITING_TOOLS, Toolkit
from agent.tools import shell
from agent.tools.memory import SESSION_TOOLS
from agent.tools.memory_context import MemoryContext
from memory import Origin, Search
from memory.ids import memory_id
from memory.types import Message, Role

if TYPE_CHECKING:
    from memory.forget.plan import Plan


class CodingSession:
    def __init__(
        self,
        toolkit: Toolkit,
        model: Model,
        recap_model: Model | None = None,
        *,
        inbox: Inbox | None = None,
        confirm_forget: Callable[["Plan"], bool] | None = None,
        max_steps: int = MAX_STEPS,
    ) -> None:
        """`recap_model` is a cheaper model for paging."""
        memory, journal = toolkit.memory, toolkit.journal
        self.journal, self.workspace = journal, toolkit.workspace
        self._toolkit, self._memory, self._folder = toolkit, memory, toolkit.folder
        self._recap_model = recap_model
        self._max_steps = max_steps
        self._turn_start: int | None = None
        self._instructions: tuple[str, ...] = ()
        self._turn_hooks = TurnHooks(toolkit.dispatcher)
        self._steering = Steering(inbox or Inbox(), self._hear_in_mid_turn)
        self._core_size = CoreSizeWarning(memory)
        self._joiner = InstructionJoiner(
            journal, memory.place, lambda: self.pager.layout, toolkit.extensions.server_notes
        )
        evidence = None if journal.incognito else lambda: journal.evidence(self._turn_start)
        self._memory_context = MemoryContext(memory, journal, lambda: self.pager.layout, evidence, confirm_forget)
        self._carryover = Carryover(memory, journal, self._ids_in_full)
        self._code_recall = CodeRecall(memory, journal, self._ids_in_full)
        self.use(model)

    def use(self, model: Model) -> None:
        self.model = model
        self.pager = Pager(self.journal, model, self._recap_model, self._carryover.open_work)

    def turn(
        self,
        text: str,
        attachments: Sequence[Attachment] = (),
        *,
        command_text: str = "",
        shell_commands: Sequence[str] = (),
        is_typed: bool = True,
        cancel: CancelToken = NEVER,
    ) -> Generator[Event, None, None]:
        """Text that the user did not type, such as a prompt that came through a pipe, is not taken as their word.

        `command_text` is what the slash command that `text` starts with stands for. The output of `shell_commands` is
        attached. They run under the same rules and permissions as the model's.
        """
        self._toolkit.begin_turn(cancel)
        self._turn_hooks.admit(text)
        is_first = not any(message.role is Role.USER for message in self.journal.unpaged)
        asked = self._add_message(text, attachments, is_typed, command_text)
        self._turn_start = asked.seq
        for command in shell_commands:
            yield from self._attach_output_of(command)
        yield from self._recall_for(asked, attachments)
        if is_first:
            self._carryover.show_last_session(WRITING_TOOLS)
        self._carryover.show_open_work()
        yield from self._run()

    def initialise(self, cancel: CancelToken = NEVER) -> Generator[Event, None, None]:
        """Study the repository, and propose a first memory for the user to accept together."""
        self._toolkit.begin_turn(cancel)
        self._memory_context.doubt = "/init proposed it"
        try:
            self._turn_start = self.journal.add(Role.USER, "/init", Origin.USER, searchable=False).seq
            self._add_command_text("/init", prompt("init"), Origin.INFERRED)
            yield from self._run()
        finally:
            self._memory_context.doubt = None

    def compact(self, cancel: CancelToken = NEVER, focus: str = "") -> Generator[Event, None, None]:
        yield from self.pager.compact(cancel, focus)
        yield Replied("", self.pager.take_usage())

    def window_used(self) -> float:
        """The share of the model's window that the next request would fill."""
        frame = Request(self._system().parts, (), tuple(tool.spec for tool in self._agent(()).tools))
        return builder.tokens_in(self.pager.filled(frame)) / self.model.window

    def _add_message(
        self, text: str, attachments: Sequence[Attachment], is_typed: bool = True, command_text: str = ""
    ) -> Message:
        origin = Origin.USER if is_typed and self._memory.is_user else Origin.OBSERVED
        with self.journal.together():
            asked = self.journal.add(Role.USER, text, origin)
            if command_text:
                self._add_command_text(text.split()[0], command_text, Origin.OBSERVED)
            for attachment in attachments:
                attach(self.journal, attachment)
        return asked

    def _add_command_text(self, name: str, text: str, origin: Origin) -> None:
        """Store it as instructions, which paging keeps and which are not the user's words.

        Every command has the same heading, so paging keeps only the latest one.
        """
        self.journal.add(Role.INSTRUCTIONS, prompt("command", command=name, text=text), origin)

    def _recall_for(self, asked: Message, attachments: Sequence[Attachment]) -> Iterator[Event]:
        recalled = self._memory.search(Search(asked.text, auto=True, exclude=self._ids_in_full()))
        if hits := self._code_recall.with_message(asked.text, attachments, recalled):
            self.journal.show(asked, hits)
            yield Recalled(tuple(hits))
        yield from self._joiner.join([file.name for file in attachments if file.data is not None])

    def _hear_in_mid_turn(self, text: str) -> Iterator[Event]:
        try:
            self._turn_hooks.admit(text)
        except StoppedByHookError as error:
            self.journal.add(Role.NOTE, "A hook blocked a message from the user. Go on without it.", Origin.INFERRED)
            return iter([Notice(str(error))])
        warnings: list[str] = []
        attachments = list(mentioned(text, self.workspace.root, self._folder, warnings.append))
        asked = self._add_message(text, attachments)
        # Undo stops at each of the user's messages, so that a rewind to any of them can put the files back.
        self.workspace.undo_log.begin_turn()
        return chain(map(Notice, warnings), self._recall_for(asked, attachments))

    def _run(self) -> Iterator[Event]:
        toolkit = self._toolkit
        toolkit.gather_tools()
        if self._memory.place.is_git:
            tell_git_state(self.journal, self.workspace.root)
        yield from self._joiner.before_turn(self._folder)
        fixed = instructions.fixed(self._memory, self._folder)
        self._instructions = (fixed, self._joiner.for_system, listing(toolkit.extensions.skills))
        planning = Planning(self.journal, toolkit.permissions)
        hooks = [self._core_size, self._steering, self._turn_hooks, planning, self._memory_context, *toolkit.guards()]
        try:
            yield from self._agent([*hooks, self._code_recall, self._joiner]).run()
        finally:
            self._memory_context.end_turn()

    def _agent(self, hooks: Sequence[LoopHooks]) -> Agent:
        subagents = Subagents(self._toolkit, self.model, self._recap_model, self._max_steps)
        memory_tools = (tool.bound(self._memory_context) for tool in SESSION_TOOLS)
        return Agent(
            self.model,
            self.journal,
            self.pager,
            self._system,
            tools=[*self._toolkit.tools_for(self.workspace), subagents.tool, *memory_tools],
            permissions=self._toolkit.permissions,
            hooks=hooks,
            max_steps=self._max_steps,
            cancel=self.workspace.cancel,
            can_overlap=subagents.can_overlap,
        )

    def _system(self) -> Instructions:
        self.workspace.result_limit = self.pager.layout.result_limit
        self.workspace.page_limit = self.pager.layout.page_limit
        return instructions.with_core(self._memory, *self._instructions)

    def _attach_output_of(self, command: str) -> Iterator[Event]:
        call = Call(memory_id(), shell.shell.spec.name, {"command": command})
        yield ToolStarted(call.name, call.arguments, call.id, Effect.EXECUTE, command)
        output = yield from self._agent(self._toolkit.guards()).run_call(call)
        attach(self.journal, Attachment(f"The output of `{command}`", output.text))
        yield ToolFinished(call.name, output.text, output.failed, call.id, output.summary)

    def _ids_in_full(self) -> frozenset[str]:
        return builder.ids_in_full(self.journal.unpaged, self.pager.layout)
