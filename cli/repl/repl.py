"""The REPL: read a line, and hand it to the agent, a slash command or the shell."""

from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from prompt_toolkit.application import create_app_session
from prompt_toolkit.output import create_output

from agent.events import Event, Replied, Usage
from agent.launch import Assistant, Launch
from cli import bootstrap
from cli.bootstrap import Opened, model_of, models_of, open_all, working_folder
from cli.repl import greeting, mentions, slash
from cli.repl.completer import ReplCompleter
from cli.repl.idle import Background
from cli.repl.prompt import Prompt, StoredHistory
from cli.settings import Settings
from cli.ui import hits, keyboard
from cli.ui.console import complain, note, say, warn
from cli.ui.display import display_for
from cli.ui.plain import Display, dollars
from memory import MemError
from memory.text.encoding import storable

if TYPE_CHECKING:
    from agent.workspace.permissions import Answer, Question
    from memory.forget.plan import Plan

HITS_WITHOUT_A_MODEL = 5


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
        self.usage = Usage()
        self.is_done = False
        self._proposals = 0
        self._background = background
        self._history = StoredHistory(self.memory)
        self._display: Display | None = None
        self.window_used: float | None = None

    def run(self) -> None:
        bootstrap.shared.set(self.opened)
        files = mentions.FileNames(self.memory.place.root)
        completer = ReplCompleter(partial(slash.meanings, self), partial(slash.arguments, self.memory), files)
        prompt = Prompt(self._history, completer, self._status, self._background.note_key)
        greeting.greet(self.assistant, self.opened.settings.model)
        while not self.is_done:
            try:
                self._proposals = self.memory.pending_count()
                say()
                line = storable(prompt.read(self._while_waiting)).strip()
            except KeyboardInterrupt:
                note("Ctrl-D or /exit leaves.")
                continue
            except EOFError:
                return
            self._background.pause()
            if line:
                with _surviving():
                    self._handle(line)

    def close(self) -> None:
        self._background.close()
        self.assistant.close()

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
        with display_for() as self._display, closing(events):
            self._display.command_mark = "/"
            for event in events:
                if isinstance(event, Replied):
                    self.usage += event.usage
                self._display.show(event)
        self.window_used = self.assistant.session.window_used()

    def _handle(self, line: str) -> None:
        if not slash.is_private(line):
            self._history.add(line, None if self.assistant.journal.incognito else self.assistant.journal.id)
        if slash.is_command(line):
            slash.run(self, line)
        elif line.startswith("!") and (command := line[1:].strip()):
            from cli.repl import shell

            shell.run(command, self.assistant.journal)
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
            _ = self.assistant.servers  # The first use starts the servers.
            preload()
        self.memory.warm()
        if not self.assistant.launch.incognito:
            self._background.resume(self.opened)

    def _status(self) -> str:
        parts = (
            self.opened.settings.model or "no model",
            self.window_used is not None and f"{self.window_used:.0%} of window",
            self.usage.cost is not None and dollars(self.usage.cost),
            self.assistant.launch.incognito and "incognito",
            self._proposals > 0 and f"{self._proposals} to /review",
            self._background.status,
        )
        return " · ".join(part for part in parts if part)

    def _ask(self, question: "Question") -> "Answer":
        from cli.ui.permission import ask

        assert self._display
        with self._display.paused(question.detail), keyboard.on_screen():
            return ask(question)

    def _confirm(self, plan: "Plan") -> bool:
        from cli.commands import erasing

        assert self._display
        with self._display.paused():
            return erasing.confirm(self.memory, plan)


@contextmanager
def _surviving() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        note("Interrupted.")
    except (MemError, OSError) as error:
        complain(error)
