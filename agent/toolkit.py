"""What a session and its subagents work with: the work tree, the tools, and the hooks that can refuse a call."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from agent.cancel import CancelToken
from agent.context.agent_files import EXPLORE, GENERAL, AgentKind
from agent.context.skills import Skill
from agent.events import Effect
from agent.hooks.base import LoopHooks
from agent.hooks.binding import BindingRules
from agent.hooks.user.calls import CallHooks
from agent.hooks.user.config import Hook
from agent.hooks.user.dispatch import Dispatcher
from agent.tool import Tool
from agent.tools import files, search, shell, web
from agent.workspace.jobs import Jobs
from agent.workspace.paths import Workspace
from agent.workspace.permissions import Permissions
from agent.workspace.sandbox.sandbox import Sandbox
from memory import Memory
from memory.sessions.journal import Journal

CODING_TOOLS = (
    files.read_file,
    files.write_file,
    files.edit_file,
    shell.shell,
    shell.job,
    search.grep,
    search.glob,
    web.web_fetch,
)
WRITING_TOOLS = {tool.spec.name for tool in CODING_TOOLS if tool.effect is not Effect.READ}


@dataclass(frozen=True)
class Extensions:
    """What the user and the repository add to mem. Hooks may change and servers start late, so those are functions."""

    skills: Sequence[Skill] = ()
    agents: Sequence[AgentKind] = (GENERAL, EXPLORE)
    more_tools: Callable[[], list[Tool]] = list
    server_notes: Callable[[], Mapping[str, str]] = dict
    user_hooks: Callable[[], Sequence[Hook]] = list


@dataclass
class Toolkit:
    memory: Memory
    journal: Journal
    permissions: Permissions
    folder: Path
    """Where the user started."""
    extensions: Extensions = field(default_factory=Extensions)
    sandbox: Sandbox | None = None
    jobs: Jobs = field(default_factory=Jobs)

    def __post_init__(self) -> None:
        place = self.memory.place
        self.workspace = Workspace(place.root, place.home, self.permissions, self.journal.undo_log)
        self.workspace.readable = tuple(skill.path.parent for skill in self.extensions.skills)
        # Both outlast a session, so that a server keeps running through /new and /resume.
        self.workspace.jobs, self.workspace.sandbox = self.jobs, self.sandbox
        self.dispatcher = Dispatcher(self.extensions.user_hooks, self.journal, self.workspace)
        self._foreign_tools: list[Tool] = []

    def begin_turn(self, cancel: CancelToken) -> None:
        self.workspace.begin_turn(cancel)
        self.dispatcher.halts.clear()

    def gather_tools(self) -> None:
        """Collect the MCP servers' tools for this turn.

        The model reads the descriptions of those tools, and of the repository's skills and subagents. The user did
        not write them, so the session then counts as exposed to outside text.
        """
        self._foreign_tools, added = self.extensions.more_tools(), self.extensions
        described = [*(skill.path for skill in added.skills), *(kind.path for kind in added.agents if kind.path)]
        if self._foreign_tools or any(path.is_relative_to(self.workspace.root) for path in described):
            self.journal.expose()

    def tools_for(self, workspace: Workspace) -> list[Tool]:
        """A subagent has a workspace of its own, which knows what it has read."""
        return [*(shell.as_offered(tool, workspace).bound(workspace) for tool in CODING_TOOLS), *self._foreign_tools]

    def guards(self, dispatcher: Dispatcher | None = None) -> list[LoopHooks]:
        return [CallHooks(dispatcher or self.dispatcher), BindingRules(self.memory, self.permissions)]
