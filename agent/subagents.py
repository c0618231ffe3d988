"""The `task` tool: the same loop in a window of its own, with its parent's permissions, rules and undo."""

from collections.abc import Generator, Sequence
from copy import copy
from dataclasses import dataclass, replace

from agent.context import builder, instructions
from agent.context.agent_files import GENERAL, AgentKind
from agent.context.instructions import Instructions
from agent.context.paging import Pager
from agent.events import (
    Effect,
    Event,
    Finished,
    Notice,
    Replied,
    Retrying,
    Stream,
    ToolFinished,
    ToolOutput,
    ToolStarted,
)
from agent.hooks.code_recall import CodeRecall
from agent.hooks.instructions import InstructionJoiner
from agent.hooks.user.shapes import name_of
from agent.llm.types import Call, Model
from agent.loop import Agent
from agent.overlap import PAUSE, BackgroundModel
from agent.tool import Output, Tool, ToolError, tool
from agent.toolkit import Toolkit
from agent.tools import shell
from agent.tools.memory import SESSION_TOOLS
from agent.tools.memory_context import MemoryContext
from agent.workspace.paths import Workspace
from memory import MemError, Origin, Role, Search
from memory.sessions.journal import SubagentJournal
from memory.text.shorten import one_line

HEADING = "# Your task, from the agent that started you"
READING_MEMORY_TOOLS = [each for each in SESSION_TOOLS if each.effect is Effect.RECALL]
"""A subagent never hears from the user, so it has nothing to rest a memory on, and gets no tool that writes one."""


@dataclass(frozen=True)
class Subagents:
    """What the subagents of one turn share with their parent."""

    toolkit: Toolkit
    model: Model
    recap_model: Model | None
    max_steps: int

    @property
    def kinds(self) -> Sequence[AgentKind]:
        return self.toolkit.extensions.agents

    @property
    def tool(self) -> Tool:
        kinds = "; ".join(f"{kind.name} ({kind.description})" for kind in self.kinds)
        return replace(task.bound(self), spec=replace(task.spec, description=f"{task.spec.description} {kinds}."))

    def can_overlap(self, call: Call) -> bool:
        kind = self.kind_named(call.arguments.get("agent")) if call.name == task.spec.name else None
        workspace = self.toolkit.workspace
        return kind is not None and all(each.effect is Effect.READ for each in self.tools_of(kind, workspace))

    def kind_named(self, name: object) -> AgentKind | None:
        return next((kind for kind in self.kinds if kind.name.lower() == str(name or GENERAL.name).lower()), None)

    def tools_of(self, kind: AgentKind, workspace: Workspace) -> list[Tool]:
        only_reads = kind.is_read_only or not workspace.permissions.is_writable
        usable = [each for each in self.toolkit.tools_for(workspace) if each.effect is Effect.READ or not only_reads]
        return [each for each in usable if kind.allows(*_names_of(each))]


# Starting a subagent changes nothing. Each of its calls needs permission as its parent's would.
@tool(Effect.READ, "agent", "prompt")
def task(subagents: Subagents, prompt: str, agent: str | None = None) -> Generator[Event, None, Output]:
    """Give a wide search or a separate piece of work to a subagent. It sees only `prompt`, and you get its last reply.
    `agent`:"""
    kind = subagents.kind_named(agent)
    if kind is None:
        raise ToolError(f"There is no agent {agent}. There are: {', '.join(each.name for each in subagents.kinds)}.")
    if not prompt.strip():
        raise ToolError("`prompt` is empty. Say what to do and what to report.")
    return (yield from _Subagent(subagents, kind).run(prompt))


class _Subagent:
    def __init__(self, subagents: Subagents, kind: AgentKind) -> None:
        self._subagents = subagents
        self._parent = parent = subagents.toolkit
        self._kind = kind
        self._model = BackgroundModel(subagents.model)
        self._journal = SubagentJournal(parent.journal)
        self._pager = Pager(self._journal, self._model, subagents.recap_model)
        self._joiner = InstructionJoiner(self._journal, parent.memory.place, lambda: self._pager.layout)
        self._workspace = copy(parent.workspace)
        self._workspace.undo_log = self._journal.undo_log

    def run(self, prompt: str) -> Generator[Event, None, Output]:
        self._begin(prompt)
        report, failed, diffs, calls = "", False, [], 0
        try:
            with Stream(self._events()) as events:
                for event in events:
                    if isinstance(event, ToolFinished):
                        calls += 1
                        diffs.append(event.diff)
                    elif isinstance(event, Finished):
                        report = event.answer
                    yield _as_progress(event)
        except MemError as error:
            report, failed = f"The subagent stopped before it had finished: {error}", True
        text, changed = report.strip() or "The subagent ended with no report.", self._changed_files()
        if changed:
            text += f"\n\n[It changed: {one_line(', '.join(changed), 1000)}]"
        summary = f"{calls} call{'s' * (calls != 1)}"
        return Output(text, summary, "".join(diffs), failed or not report.strip(), changed=changed)

    def _begin(self, prompt: str) -> None:
        """The prompt is stored as instructions, which paging keeps and which nothing takes for the user's words."""
        self._journal.add(Role.INSTRUCTIONS, f"{HEADING}\n{prompt}", Origin.INFERRED)
        own = frozenset(message.entry.id for message in self._parent.journal.unpaged)
        if hits := self._parent.memory.search(Search(prompt, auto=True, exclude=own)):
            self._journal.add(Role.NOTE, "From memory, in case it helps:", Origin.INFERRED, shown=hits)

    def _events(self) -> Generator[Event, None, None]:
        parent, journal, workspace = self._parent, self._journal, self._workspace
        # The user has been told of these files already, in the parent's turn.
        list(self._joiner.before_turn(parent.folder))
        context = MemoryContext(parent.memory, journal, lambda: self._pager.layout, evidence=None)
        tools = self._subagents.tools_of(self._kind, workspace)
        tools += [each.bound(context) for each in READING_MEMORY_TOOLS]
        dispatcher = replace(parent.dispatcher, caller={"agent_id": journal.thread, "agent_type": self._kind.name})
        hooks = (*parent.guards(dispatcher), CodeRecall(parent.memory, journal, self._ids_in_full), self._joiner)
        steps = min(filter(None, (self._kind.max_steps, self._subagents.max_steps)))
        yield from Agent(
            self._model,
            journal,
            self._pager,
            self._system,
            tools,
            workspace.permissions,
            hooks,
            steps,
            workspace.cancel,
        ).run()

    def _system(self) -> Instructions:
        memory = self._parent.memory
        fixed = instructions.fixed(memory, self._parent.folder, "subagent")
        return instructions.with_core(memory, fixed, self._kind.instructions, self._joiner.for_system)

    def _ids_in_full(self) -> frozenset[str]:
        return builder.ids_in_full(self._journal.unpaged, self._pager.layout)

    def _changed_files(self) -> tuple[str, ...]:
        writing = {each.spec.name for each in self._parent.tools_for(self._workspace) if each.effect is not Effect.READ}
        paths = {path for m in self._journal.messages if m.entry.tool in writing for path in m.entry.files}
        return tuple(sorted(paths))


def _names_of(offered: Tool) -> list[str]:
    """The names by which an agent's file can allow or deny a tool. `job` follows `shell`, whose commands it reads."""
    own = [offered.spec.name, *([shell.shell.spec.name] if offered.spec.name == shell.job.spec.name else [])]
    return [*own, *map(name_of, own)]


def _as_progress(event: Event) -> Event:
    """What the user sees of a subagent's event."""
    match event:
        case ToolStarted(name=name, subject=subject):
            return ToolOutput(f"{name} {subject}".strip() + "\n")
        case Retrying(reason=reason):
            return ToolOutput(f"{reason}; trying again\n")
        case Replied(usage=usage):
            return Replied("", usage)
        case Notice():
            return event
    return PAUSE
