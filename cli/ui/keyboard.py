"""Questions that one key answers."""

import os
import re
import select
import sys
import termios
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout, suppress

from cli.ui.console import Piece, err, say, styled

QUIET_SECONDS = 0.7
ESCAPE, END_OF_FILE = "\x1b", "\x04"
KEY_SEQUENCE = re.compile(r"\x1b(\[[\d;]*[~A-Z]|O.)?|[\x00-\x08\x7f]")

_typed_ahead = bytearray()


class Terminated(SystemExit):
    """A signal asked mem to end. It is an exception, so that commands are ended and the terminal is put back."""


def terminate(signal_number: int, _frame: object) -> None:
    raise Terminated(128 + signal_number)


def can_ask() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def on_screen() -> AbstractContextManager[object]:
    """What a question is about has to be seen, even when standard output is a file."""
    return nullcontext() if sys.stdout.isatty() else redirect_stdout(sys.stderr)


@contextmanager
def unechoed() -> Iterator[None]:
    """Keys don't show, and can be read one by one. Those that nobody reads wait for the next prompt."""
    if not can_ask():
        yield
        return
    before, during = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    during[3] &= ~(termios.ECHO | termios.ICANON)
    during[6][termios.VMIN], during[6][termios.VTIME] = 1, 0
    termios.tcsetattr(sys.stdin, termios.TCSANOW, during)
    try:
        yield
    finally:
        with suppress(termios.error):  # The terminal may have been closed.
            termios.tcsetattr(sys.stdin, termios.TCSANOW, before)


def choose(question: str, choices: Mapping[str, str], *, escape: str, enter: str | None = None) -> str:
    """The key of the choice that was made. `escape` and `enter` are the choices that those keys stand for."""
    with unechoed():
        _wait_for_a_pause()
        pieces = offered(question, choices)
        if styled(*pieces).cell_len + 2 > err().width:
            pieces[1] = "\n"
        err().print(styled(*pieces, " "), end="", soft_wrap=True)
        meanings = {ESCAPE: escape, END_OF_FILE: escape, "": escape, "\n": enter, "\r": enter}
        try:
            while (chosen := meanings.get(key := _read_key(), key)) not in choices:
                pass
        except KeyboardInterrupt:
            say(to=err())
            raise
    assert chosen
    say((chosen, "bold"), to=err())
    return chosen


def offered(question: str, choices: Mapping[str, str]) -> list[Piece]:
    pieces: list[Piece] = [(question, "bold")]
    for key, meaning in choices.items():
        pieces += ["  ", (f"[{key}]", "bold cyan"), f" {meaning}"]
    return pieces


def take_typed_ahead() -> str:
    """The text that questions have passed over, for the REPL to put into its next input."""
    typed = KEY_SEQUENCE.sub("", _typed_ahead.decode(errors="replace")).replace("\r", "\n").strip("\n")
    _typed_ahead.clear()
    return typed


def confirm(question: str) -> bool:
    return choose(question, {"y": "yes", "n": "no"}, escape="n", enter="n") == "y"


def _read_key() -> str:
    """An arrow key or a paste comes as several characters at once, and so matches no choice."""
    keys = os.read(sys.stdin.fileno(), 1024).decode(errors="replace").lower()
    return keys.strip() or keys[:1]


def _wait_for_a_pause() -> None:
    """Someone who is typing ahead must not answer a question that they have not seen."""
    patience = 0.0
    while select.select([sys.stdin], [], [], patience)[0] and (keys := os.read(sys.stdin.fileno(), 1024)):
        _typed_ahead.extend(keys)
        patience = QUIET_SECONDS if keys.strip() else patience
