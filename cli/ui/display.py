"""Choosing how to show a turn: live in a terminal, or as plain lines."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING

from cli.ui import keyboard
from cli.ui.console import err, out
from cli.ui.plain import Display

if TYPE_CHECKING:
    from cli.ui.live import LiveDisplay


def can_redraw() -> bool:
    return sys.stdout.isatty() and out().is_interactive


@contextmanager
def display_for(*, is_quiet: bool = False) -> Iterator[Display]:
    """A quiet display leaves standard output alone."""
    is_live = can_redraw() and not is_quiet
    if is_live:
        from cli.ui.live import LiveDisplay

    live = LiveDisplay() if is_live else None
    display, is_complete = live or Display(err(), prints_answer=not is_quiet), False
    try:
        with _drawn(live) if live else nullcontext():
            yield display
        is_complete = True
    finally:
        display.close(is_complete=is_complete)


@contextmanager
def _drawn(display: "LiveDisplay") -> Iterator[None]:
    from rich.console import Group
    from rich.live import Live

    from cli.ui.live import FRAMES_PER_SECOND

    def frame() -> Group:
        return Group(*display.frame())

    with (
        keyboard.unechoed(),
        Live(console=out(), get_renderable=frame, transient=True, refresh_per_second=FRAMES_PER_SECOND),
    ):
        out().show_cursor()  # Hidden, it would stay so in the shell after Ctrl-Z.
        yield
