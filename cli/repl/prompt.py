"""The REPL where the screen can't be redrawn: in a dumb terminal, or with standard output sent to a file.

The input line is up only between turns. What is typed during one waits for the next prompt.
"""

import sys
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from functools import cached_property

from prompt_toolkit import PromptSession, prompt
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import ThreadedCompleter
from prompt_toolkit.patch_stdout import patch_stdout
from prompt_toolkit.utils import is_dumb_terminal

from cli.repl.editing import editing_keys
from cli.repl.terminal import ReplCallbacks
from cli.ui import keyboard
from cli.ui.console import err, note, safe, say
from cli.ui.display import display_for
from cli.ui.plain import Display
from cli.ui.wrapping import WordWrap

STATUS_SECONDS = 1.0


class Prompt:
    def __init__(self, callbacks: ReplCallbacks) -> None:
        self._callbacks = callbacks
        self._draft = ""

    @cached_property
    def _session(self) -> PromptSession[str]:
        session = PromptSession[str](
            history=self._callbacks.history,
            completer=ThreadedCompleter(self._callbacks.completer),
            key_bindings=editing_keys(self._callbacks, Buffer.validate_and_handle),
            input_processors=[WordWrap(margin=0)],
            bottom_toolbar=lambda: safe(" · ".join(filter(None, self._callbacks.status()))),
            refresh_interval=STATUS_SECONDS,
            enable_suspend=True,
        )
        session.default_buffer.on_text_changed += lambda _: self._callbacks.on_key()
        return session

    def read(self, once_shown: Callable[[], None]) -> str:
        draft, self._draft = self._draft + keyboard.take_typed_ahead(), ""
        self._callbacks.history.refresh()
        shown = safe(draft) if is_dumb_terminal() else ""  # There, prompt-toolkit shows only what is typed.
        once_shown()
        say(to=err())
        try:
            with patch_stdout(raw=True):
                return self._session.prompt([("bold ansicyan", "› "), ("", shown)], default=draft)
        except KeyboardInterrupt:
            note("Ctrl-D or /exit leaves.")
            return ""

    def working(self) -> AbstractContextManager[Display]:
        return display_for()

    def step_aside(self) -> None:
        """It has the terminal only while it reads."""

    def give_back(self, text: str = "") -> None:
        self._draft += text

    def ring(self) -> None:
        if sys.stderr.isatty():
            print("\a", end="", file=sys.stderr, flush=True)

    def choose(self, question: str, choices: Mapping[str, str]) -> str:
        self.ring()
        return keyboard.choose(question, choices, escape="n")

    def ask_for_text(self, question: str) -> str:
        try:
            return prompt(f"{question} ").strip()
        except EOFError:
            return ""
