"""The REPL: read a line, and hand it to the agent, a slash command or the shell."""

import sys
import threading
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from prompt_toolkit.application import create_app_session
from prompt_toolkit.output import create_output

from agent.events import Event, Replied, Steered, Usage
from agent.launch import Assistant, Launch
from cli import bootstrap
from cli.bootstrap import Opened, model_of, models_of, open_all, working_folder
from cli.repl import greeting, lines, mentions, slash
from cli.repl.completer import ReplCompleter
from cli.repl.history import StoredHistory
from cli.repl.idle import Background
from cli.repl.lines import Meaning
from cli.repl.prompt import Prompt
from cli.repl.screen import Screen
from cli.repl.terminal import ReplCallbacks, Terminal
from cli.settings import Settings
from cli.ui import hits, keyboard, permission
from cli.ui.console import complain, counted, note, warn
from cli.ui.display import can_redraw
from cli.ui.plain import Display
from cli.ui.spending import dollars
from memory import MemError
from memory.text.encoding import storable
from memory.text.shorten import one_line

if TYPE_CHECKING:
    from agent.workspace.permissions import Answer, Permissions, Question
    from memory.forget.plan import Plan

HITS_WITHOUT_A_MODEL = 5
LONG_TURN_SECONDS = 15
JOB_CHARACTERS = 60


def run_repl(launch: Launch, flags: Mapping[str, object] | None = None) -> None:
    background = Background()
    with (
        create_app_session(output=create_output(always_prefer_tty=True)),
        open_all(flags, background.progress) as opened,
        closing(Repl(launch, opened, background)) as repl,
    ):
        repl.run()


class Repl:
    def __init__(self, launch: Launch, opened: Opened, background: Background) -> None:
        self.opened = opened
        self.memory = opened.memory
        self.assistant = Assistant(
            self.memory,
            replace(launch, sandbox=opened.settings.sandbox),
            working_folder(),
            lambda: models_of(self.opened.settings),
            warn,
            self._ask,
            self._confirm,
        )
        self.is_done = False
        self._proposals = 0
        self._background = background
        self._history = StoredHistory(self.memory)
        self._display: Display | None = None
        self._terminal = self._choose_terminal()
        self._permissions: Permissions | None = None
        self._loading = threading.Lock()
        self.window_used: float | None = None

    @property
    def usage(self) -> Usage:
        return sum(self.opened.spent, Usage())

    def run(self) -> None:
        bootstrap.shared.set(self.opened)
        greeting.greet(self.assistant, self.opened.settings.model)
        while not self.is_done:
            try:
                self._proposals = self.memory.pending_count()
                self.assistant.reload_commands()
                self._take(storable(self._terminal.read(self._while_waiting)).rstrip())
            except KeyboardInterrupt:
                self._terminal.give_back()
                note("Interrupted.")
            except EOFError:
                return

    def close(self) -> None:
        self._terminal.step_aside()
        self._background.close()
        self._background.report()
        jobs = self.assistant.running_jobs
        self.assistant.close()
        with suppress(OSError):  # The terminal may have been closed.
            for job in jobs:
                note(f"Stopped job {job.number}: {one_line(job.command, JOB_CHARACTERS)}")

    def give_back(self, text: str) -> None:
        """A message that starts like a command is to stay a message."""
        self._terminal.give_back(lines.as_pasted(text, slash.names(self)))

    def switch_to(self, session: str | None) -> None:
        self.assistant.switch_to(session)
        self.window_used = None

    def use_settings(self, settings: Settings) -> None:
        model = model_of(settings)
        model.check()
        self.opened, self.window_used = replace(self.opened, settings=settings), None
        bootstrap.shared.set(self.opened)
        self.assistant.session.use(model)

    def play(self, events: Generator[Event, None, None]) -> None:
        """Show what the agent does."""
        with self._ringing_if_long(), self._terminal.working() as self._display, closing(events):
            self._display.command_mark = "/"
            for event in events:
                self._note(event)
                self._display.show(event)
        self.window_used = self.assistant.session.window_used()

    def step_aside(self) -> None:
        self._terminal.step_aside()

    def showing_progress(self) -> AbstractContextManager[None]:
        return self._background.progress_on_a_bar()

    def _choose_terminal(self) -> Terminal:
        files = mentions.FileNames(self.memory.place.root)
        completer = ReplCompleter(partial(slash.meanings, self), partial(slash.arguments, self.memory), files)
        names = partial(slash.names, self)
        callbacks = ReplCallbacks(
            self._history, completer, names, self._status, self._next_mode, self._background.note_key
        )
        return Screen(callbacks, self.assistant.inbox) if can_redraw() else Prompt(callbacks)

    @contextmanager
    def _ringing_if_long(self) -> Iterator[None]:
        """Someone who interrupts a turn is there already."""
        started = time.monotonic()
        try:
            yield
        finally:
            if time.monotonic() - started > LONG_TURN_SECONDS and not isinstance(sys.exception(), KeyboardInterrupt):
                self._terminal.ring()

    def _note(self, event: Event) -> None:
        if isinstance(event, Replied):
            self.opened.spent.append(event.usage)
        elif isinstance(event, Steered):
            self._add_to_history(event.text)

    def _add_to_history(self, line: str) -> None:
        if not lines.is_private(line):
            self._history.add(line, None if self.assistant.journal.incognito else self.assistant.journal.id)

    def _take(self, line: str) -> None:
        self._background.pause()
        self._background.report()
        try:
            if line:
                self._handle(line)
        except (MemError, OSError) as error:
            self._terminal.give_back()  # What was queued counted on this going well.
            complain(error)

    def _handle(self, line: str) -> None:
        self._add_to_history(line)
        meaning, line = lines.meaning_of(line, slash.names(self) if "/" in line else ()), line.strip()
        if meaning is Meaning.SLASH:
            slash.run(self, line)
        elif meaning is Meaning.SHELL:
            from cli.repl import shell

            shell.run(line[1:].strip(), self.assistant.journal)
        elif self.opened.settings.model:
            self.play(self.assistant.turn(line))
        else:
            self._answer_from_memory(line)

    def _answer_from_memory(self, question: str) -> None:
        found = self.memory.recall(question, HITS_WITHOUT_A_MODEL)
        note("No model is set, so this is what memory has:" if found else "No model is set, and memory has no match.")
        hits.show_hits(found, question)

    def _while_waiting(self) -> None:
        from agent.llm.model import preload

        if self.opened.settings.model:
            self._load_permissions()
            _ = self.assistant.servers, self.assistant.sandbox  # The first use starts them.
            preload()
        self.memory.warm()
        if not self.assistant.launch.incognito:
            self._background.resume(self.opened)

    def _load_permissions(self) -> "Permissions":
        """Not before the first prompt is up, since its imports are slow. Either thread may be the first to ask."""
        with self._loading:
            self._permissions = self.assistant.permissions
        return self._permissions

    def _next_mode(self) -> None:
        self._load_permissions().next_mode()

    def _status(self) -> tuple[str, str]:
        parts = (
            self.opened.settings.model or "no model",
            self.window_used is not None and f"{self.window_used:.0%} of window",
            (cost := self.usage.cost) is not None and dollars(cost),
            self.assistant.launch.incognito and "incognito",
            (jobs := len(self.assistant.running_jobs)) > 0 and counted(jobs, "job"),
            self._proposals > 0 and f"{self._proposals} to /review",
            self._background.status or self._background.slept,
        )
        mode = self._permissions.label if self._permissions else ""
        return mode, " · ".join(part for part in parts if part)

    def _ask(self, question: "Question") -> "Answer":
        assert self._display
        with keyboard.on_screen():
            answer = permission.ask(question, self._terminal)
        self._display.after_question(question.detail if question.is_diff else "")
        return answer

    def _confirm(self, plan: "Plan") -> bool:
        from cli.ui.forget_preview import show_preview

        if not plan:
            note("Nothing in memory matches.")
            return False
        with keyboard.on_screen():
            show_preview(self.memory, plan)
        return self._terminal.choose("Erase for good?", {"y": "yes", "n": "no"}) == "y"
