"""One session of an editor's. All of it runs in one thread, since a `Memory` belongs to one."""

import threading
from collections import deque
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from acp import schema

from agent import upkeep
from agent.cancel import Cancelled, CancelToken
from agent.events import Event
from agent.hooks.repeats import StuckError
from agent.launch import Assistant, Launch
from agent.llm.model import LanguageModel, preload
from agent.workspace.permissions import Mode
from cli import settings
from cli.acp import prompts, slash
from cli.acp.editor import Editor
from cli.acp.questions import Questions
from cli.acp.replay import replay
from cli.acp.reporter import Reporter
from cli.bootstrap import models_of, open_in
from memory import InputError, MemError
from memory.sessions.notes import TODO

MODES = {
    Mode.ASK: ("Ask", "Ask before edits and commands"),
    Mode.EDITS: ("Accept edits", "Edit files in the repository without asking"),
    Mode.PLAN: ("Plan", "Change nothing until you accept a plan"),
    Mode.ALL: ("Allow everything", "Edit files and run commands without asking"),
    Mode.NOTHING: ("Read-only", "Edit no file and run no command"),
}
IN_THE_SANDBOX = "Edit files and run commands in the sandbox, and ask before anything beyond it"
LAST_SYNC_SECONDS = 5


class Conversation:
    def __init__(self, editor: Editor, folder: Path, launch: Launch, flags: Mapping[str, object]) -> None:
        self.editor = editor
        self._flags = flags
        self._warnings = deque[str]()
        """They wait for a prompt, since an editor has no place for a message outside one."""
        with ExitStack() as resources:
            opened = resources.enter_context(open_in(folder, self._warnings.append, flags))
            self.memory, self._has_model = opened.memory, bool(opened.settings.model)
            self.sync_settings = opened.settings.sync
            self._reporter = Reporter(editor, self.memory.place.root)
            self.questions = Questions(editor, self._reporter, self.memory.place.root)
            self.assistant = Assistant(
                self.memory,
                replace(launch, sandbox=opened.settings.sandbox),
                folder,
                self._models,
                self._warnings.append,
                self.questions.ask,
                lambda plan: self.questions.confirm_forget(self.memory, plan),
            )
            resources.callback(self.assistant.close)
            self._is_sandboxed = self.assistant.sandbox is not None
            editor.session, self._shown_mode = self.assistant.journal.id, self.assistant.permissions.mode
            self._resources = resources.pop_all()
        self._has_commits = False
        self._sync: upkeep.BackgroundSync | None = None

    def close(self) -> None:
        with self._resources:
            if self._sync:
                self._sync.finish(LAST_SYNC_SECONDS)
                self._sync.stop()

    @property
    def modes(self) -> schema.SessionModeState:
        """Any thread may read this, and call `set_mode`."""
        permissions = self.assistant.permissions
        offered = []
        for mode in permissions.modes:
            name, description = MODES[mode]
            if self._is_sandboxed and mode not in (Mode.PLAN, Mode.NOTHING):
                description = IN_THE_SANDBOX
            offered.append(schema.SessionMode(id=mode.value, name=name, description=description))
        return schema.SessionModeState(current_mode_id=permissions.mode.value, available_modes=offered)

    def set_mode(self, id: str) -> None:
        offered = {mode.value: mode for mode in self.assistant.permissions.modes}
        if id not in offered:
            raise InputError(f"There is no mode {id!r} in this session. Choose one of: {', '.join(offered)}.")
        self.assistant.permissions.mode = self._shown_mode = offered[id]

    def show_history(self) -> None:
        replay(self.assistant.journal.messages, self.editor, self._reporter, self.memory.place.root)

    def introduce(self) -> None:
        """Tell the editor of the commands, and of the work that is open in this worktree."""
        self.editor.send(schema.AvailableCommandsUpdate(available_commands=slash.available(self.assistant)))
        if items := self.memory.notes().items(TODO):
            self._reporter.show_plan(items)

    def catch_up(self, stop: threading.Event) -> None:
        """What is done while the user types: sync, load what a turn needs, take in commits, and embed."""
        if stop.is_set():
            return
        try:
            self._keep_in_sync()
            if self._has_model:
                _ = self.assistant.servers  # The first use starts the servers.
                preload()
            self.memory.warm()
            if not self._has_commits:
                self._take_in_commits(stop)
                self._has_commits = not stop.is_set()
            self.memory.embed(stop=stop)
        except (MemError, OSError) as error:
            self._warnings.append(f"Work in the background has stopped. {error}")

    def answer(self, blocks: Sequence[prompts.Block], cancel: CancelToken) -> schema.StopReason:
        self.editor.cancel = cancel
        self.editor.begin_reply()
        try:
            cancel.check()
            slash.answer(self, prompts.read(blocks, self.memory.place.root, self._warnings.append))
            cancel.check()
        except Cancelled:
            return "cancelled"
        except StuckError as error:
            self._reporter.note(str(error))
            return "max_turn_requests"
        finally:
            self._reporter.end_turn()
            self._show_news()
        return "end_turn"

    def play(self, events: Generator[Event, None, None]) -> None:
        """Show what the agent does."""
        with closing(events):
            for event in events:
                self._show_news()
                self._reporter.show(event)
        session, cost = self.assistant.session, self._reporter.usage.cost
        size, spent = session.model.window, None if cost is None else schema.Cost(amount=cost, currency="USD")
        self.editor.send(schema.UsageUpdate(used=round(session.window_used() * size), size=size, cost=spent))

    def _take_in_commits(self, stop: threading.Event) -> None:
        """Embedding needs no git, so it goes on if this fails."""
        try:
            if tools := upkeep.take_in_commits(self.memory, stop):
                self._warnings.append(f'There is history from {" and ".join(tools)} here. "mem import" brings it in.')
        except MemError as error:
            self._warnings.append(f"Commits were not imported. {error}")

    def _keep_in_sync(self) -> None:
        if self._sync:
            self._sync.pass_on_erasures()
        elif self.sync_settings and self.memory.is_user:
            self._sync = upkeep.BackgroundSync(self.memory, self.sync_settings, self._warnings.append, lambda: None)

    def _show_news(self) -> None:
        while self._warnings:
            self._reporter.note(self._warnings.popleft())
        # Accepting a plan, or allowing edits for good, changes the mode.
        if (mode := self.assistant.permissions.mode) is not self._shown_mode:
            self._shown_mode = mode
            self.editor.send(schema.CurrentModeUpdate(current_mode_id=mode.value))

    def _models(self) -> tuple[LanguageModel, LanguageModel | None]:
        """The settings are read again, so that a user who is told to set a model need not start anew."""
        main, cheaper = models_of(settings.load(self.memory.place, self._flags))
        main.check()
        return main, cheaper
