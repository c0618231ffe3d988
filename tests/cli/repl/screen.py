"""The REPL in this process, on a terminal of its own. A second thread is the user, who sees an emulated screen."""

import fcntl
import os
import pty
import signal
import struct
import sys
import termios
import threading
import time
from contextlib import closing, contextmanager, suppress
from contextvars import copy_context

import pyte
from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_input
from prompt_toolkit.output import create_output

from agent.launch import Launch
from cli.bootstrap import open_all
from cli.repl.idle import Background
from cli.repl.repl import Repl
from cli.ui import console

COLUMNS, ROWS = 60, 80
PATIENCE_SECONDS = 60
ESCAPE, SHIFT_TAB, UP, CLEAR = "\x1b", "\x1b[Z", "\x1b[A", "\x03"
handle_signal = signal.signal


def pasted(text):
    return f"\x1b[200~{text}\x1b[201~"


class User:
    def __init__(self, terminal):
        self._terminal, self._lock = terminal, threading.Lock()
        self._screen = pyte.Screen(COLUMNS, ROWS)
        self.received = b""

    def watch(self):
        stream = pyte.ByteStream(self._screen)
        with suppress(OSError):
            while data := os.read(self._terminal, 65_536):
                with self._lock:
                    stream.feed(data)
                    self.received += data

    @property
    def screen(self):
        with self._lock:
            rows = ["".join(row[x].data for x in range(COLUMNS)) for _, row in sorted(self._screen.buffer.items())]
        return "\n".join(row.rstrip() for row in rows).rstrip()

    def type(self, keys, *expected):
        os.write(self._terminal, keys.encode())
        self.see(*expected)

    def see(self, *texts):
        self.wait(lambda: all(text in self.screen for text in texts))

    def see_input(self, text):
        """With no turn running."""
        self.wait(lambda: self.screen.rpartition("\n")[0].endswith(f"\n› {text}".rstrip()) and "Esc" not in self.screen)

    def wait(self, is_so):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not is_so():
            assert time.monotonic() < deadline, self.screen
            time.sleep(0.05)


def run_repl_with(act, monkeypatch, **launch):
    """`act` is given the user. When it returns, or fails, the terminal is closed."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
    user, failures = User(ours), []

    def use(repl):
        try:
            user.see("›")
            act(user)
            user.type("\x01\x0b\x04")
        except AssertionError as error:
            failures.append(error)
            repl.is_done = True
            user.type("\x03\x04")

    with (
        _standing_in(theirs, monkeypatch),
        open_all() as opened,
        closing(Repl(Launch(**launch), opened, Background())) as repl,
    ):
        threading.Thread(target=user.watch, daemon=True).start()
        threading.Thread(target=use, args=(repl,), daemon=True).start()
        copy_context().run(repl.run)
    os.close(ours)
    assert not failures, failures[0]


@contextmanager
def _standing_in(terminal, monkeypatch):
    before = handle_signal(signal.SIGINT, signal.default_int_handler)
    with (
        os.fdopen(terminal, closefd=False) as keys,
        os.fdopen(terminal, "w", buffering=1) as screen,
        monkeypatch.context() as patch,
    ):
        for name, value in {"TERM": "xterm", "COLUMNS": str(COLUMNS), "LINES": str(ROWS)}.items():
            patch.setenv(name, value)
        for name, stream in {"stdin": keys, "stdout": screen, "stderr": screen}.items():
            patch.setattr(sys, name, stream)
        _forget_consoles()
        try:
            with create_app_session(create_input(), create_output()):
                yield
        finally:
            _forget_consoles()
            handle_signal(signal.SIGINT, before)


def _forget_consoles():
    console.out.cache_clear()
    console.err.cache_clear()
