"""A session that assembles and closes itself, for any front that can give it a folder and a way to ask and to warn.

The loop and its tools are imported at first use, so that the first prompt does not wait for them.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from agent import MAX_STEPS, upkeep
from agent.attachments import Attachment, mentioned
from agent.cancel import NEVER, CancelToken
from agent.context import agent_files, commands, skills
from agent.context.commands import Command, Expansion
from agent.context.skills import Skill
from agent.inbox import Inbox
from agent.mcp import Server, ServerPool
from memory import InputError, Memory
from memory.sessions.journal import Journal
from memory.sessions.undo_log import UNDO_TURNS
from memory.types import Message, Role, Warn

if TYPE_CHECKING:
    from agent.events import Event
    from agent.llm.types import Model
    from agent.session import CodingSession
    from agent.trust import Trusted
    from agent.workspace.jobs import Job, Jobs
    from agent.workspace.permissions import Answer, Permissions, Question
    from agent.workspace.sandbox.sandbox import Sandbox
    from agent.workspace.undo import Undone
    from memory.forget.plan import Plan


@dataclass(frozen=True)
class Launch:
    allow: str = "ask"
    """A value of `agent.workspace.permissions.Mode`."""
    plan: bool = False
    """Start in plan mode. `allow` holds once a plan is accepted."""
    sandbox: bool = False
    continues: bool = False
    resume: str | None = None
    incognito: bool = False
    max_steps: int = MAX_STEPS
    servers: tuple[Server, ...] = ()
    """MCP servers that the front brings. If the user has added one of the same name to mem, theirs is used."""


@dataclass
class Assistant:
    memory: Memory
    launch: Launch
    folder: Path
    """Where the user started."""
    models: Callable[[], tuple[Model, Model | None]]
    """Gives the main model, and a cheaper one for recaps if there is one."""
    warn: Warn
    ask: Callable[[Question], Answer] | None = None
    """Without it, whatever needs permission is refused."""
    confirm_forget: Callable[[Plan], bool] | None = None

    def __post_init__(self) -> None:
        self._closing, self._has_written = ExitStack(), False
        self.inbox = Inbox()
        self._is_cleared = False
        self._warn_once = cache(self.warn)
        """Folders are read again and again, and a broken file in one should be reported only once."""
        session = self.memory.last_session() if self.launch.continues else self.launch.resume
        if self.launch.continues and session is None:
            raise InputError("There is no session to continue in this worktree. Leave out -c to start one.")
        self.journal: Journal = self.memory.journal(session, incognito=self.launch.incognito)

    def close(self) -> None:
        self._closing.close()
        self.journal.close()
        if (self._has_written or self.journal.has_grown) and not self.launch.incognito:
            upkeep.wrap_up(self.memory)

    @cached_property
    def session(self) -> CodingSession:
        from agent.session import CodingSession
        from agent.toolkit import Extensions, Toolkit

        models = self.models()
        extensions = Extensions(
            skills=list(self.skills.values()),
            agents=agent_files.discover(self.memory.place.root, Path.home(), self._warn_once),
            more_tools=self.servers.tools,
            server_notes=self.servers.instructions,
            user_hooks=self.trusted.hooks,
        )
        toolkit = Toolkit(self.memory, self.journal, self.permissions, self.folder, extensions, self.sandbox, self.jobs)
        toolkit.dispatcher.is_cleared = self._is_cleared
        return CodingSession(
            toolkit, *models, inbox=self.inbox, confirm_forget=self.confirm_forget, max_steps=self.launch.max_steps
        )

    @cached_property
    def sandbox(self) -> Sandbox | None:
        from agent.workspace.sandbox.policy import UnavailableError
        from agent.workspace.sandbox.sandbox import Sandbox

        if not self.launch.sandbox:
            return None
        try:
            sandbox = Sandbox(self.memory.place.root, self.memory.place.home)
        except UnavailableError as error:
            # A user who gave --yes with --sandbox was counting on the sandbox.
            self.permissions.withdraw_yes()
            self.warn(f"There is no sandbox, so commands need your permission. {error} --no-sandbox goes without.")
            return None
        self.permissions.is_sandboxed = True
        return self._closing.enter_context(closing(sandbox))

    @cached_property
    def jobs(self) -> Jobs:
        from agent.workspace.jobs import Jobs

        return self._closing.enter_context(closing(Jobs()))

    @cached_property
    def trusted(self) -> Trusted:
        from agent.trust import Trusted

        return Trusted(self.memory.place, self.warn)

    @cached_property
    def permissions(self) -> Permissions:
        from agent.workspace.permissions import Mode, Permissions
        from memory.forget.files import RULES_FILE

        rules = None if self.launch.incognito else self.memory.place.store / RULES_FILE
        permissions = Permissions(Mode(self.launch.allow), rules, self.ask, self.memory.place.root)
        if self.launch.plan:
            permissions.plan_first()
        return permissions

    @cached_property
    def servers(self) -> ServerPool:
        """The MCP servers. The first use starts them, and returns at once."""
        servers = {server.name: server for server in (*self.launch.servers, *self.trusted.servers())}
        pool = ServerPool(list(servers.values()), self.memory.place.root, self.warn)
        return self._closing.enter_context(closing(pool))

    @cached_property
    def skills(self) -> dict[str, Skill]:
        return {skill.name: skill for skill in skills.discover(self.memory.place.root, Path.home(), self._warn_once)}

    @cached_property
    def commands(self) -> dict[str, Command]:
        """The custom commands and the skills."""
        return commands.discover(self.memory.place.root, Path.home(), self.skills.values(), self._warn_once)

    def reload_commands(self) -> None:
        """Have the next use of `commands` or `skills` read their folders again."""
        vars(self).pop("skills", None)
        vars(self).pop("commands", None)

    @property
    def running_jobs(self) -> list[Job]:
        """The background jobs that are still running. Any thread may read this."""
        return self.jobs.running if "jobs" in vars(self) else []

    def turn(
        self, typed: str, cancel: CancelToken = NEVER, attachments: Sequence[Attachment] = ()
    ) -> Generator[Event, None, None]:
        """Answer what the user typed, with the command that it calls and the files that it mentions."""
        # If nobody can be asked, the message may come from a script, and may quote a stranger's `@path`.
        files = self._mentioned(typed, anywhere=self.ask is not None or self.launch.allow == "all")
        name, *arguments = typed.split(maxsplit=1) or [""]
        expansion = Expansion("", ())
        if name.startswith("/") and (command := self.commands.get(name[1:])):
            expansion = command.expand("".join(arguments), self.memory.place.root, self.journal.id)
            files = [*self._mentioned(expansion.text, anywhere=False), *files]
        attachments = list(dict.fromkeys([*files, *attachments]))
        return self.session.turn(
            typed, attachments, command_text=expansion.text, shell_commands=expansion.shell_commands, cancel=cancel
        )

    def rewind_points(self) -> list[Message]:
        """The user's messages in this session, oldest first."""
        return [message for message in self.journal.unpaged if message.role is Role.USER and message.text]

    def rewind(self, message: Message, *, files: bool) -> list[Undone]:
        """Go back to just before one of them. The result has the files that were put back, for each turn."""
        from agent.rewind import rewind

        if files and sum(point.seq >= message.seq for point in self.rewind_points()) > UNDO_TURNS:
            self.warn(f"Undo keeps the last {UNDO_TURNS} turns that changed files. Any earlier change stays.")
        undone = rewind(self.journal, message, files=files)
        # It remembers which instructions the model was given, and some of those may have gone.
        vars(self).pop("session", None)
        return undone

    def switch_to(self, session: str | None) -> None:
        """Continue an earlier session, or with none start a new one."""
        journal = self.memory.journal(session, incognito=self.launch.incognito)
        self._has_written |= self.journal.has_grown
        self.journal.close()
        self.journal, self._is_cleared = journal, session is None
        vars(self).pop("session", None)

    def require_storing(self, command: str) -> None:
        if self.launch.incognito:
            raise InputError(f"This session is incognito, and stores nothing. Run `mem {command}` outside it.")

    def _mentioned(self, text: str, *, anywhere: bool) -> list[Attachment]:
        """Only the user's own word can send a file from outside the repository."""
        files = mentioned(text, self.memory.place.root, self.folder, self.warn)
        return [file for file in files if anywhere or not Path(file.name).is_absolute()]
