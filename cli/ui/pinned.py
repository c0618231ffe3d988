"""A prompt-toolkit application that stays under all that is printed, and reads keys while the main thread works."""

import io
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack, redirect_stderr, redirect_stdout, suppress
from typing import TextIO, cast

from prompt_toolkit.application import Application, create_app_session, run_in_terminal
from prompt_toolkit.key_binding import KeyBindingsBase
from prompt_toolkit.layout import Layout
from prompt_toolkit.output import ColorDepth
from prompt_toolkit.output.vt100 import Vt100_Output
from rich.text import Text

FRAME_SECONDS = 1 / 25
ESCAPE_SECONDS = 0.05
"""How long the rest of an arrow key's sequence may take to follow its Esc."""
STOP_SECONDS = 5
SUSPEND_SECONDS = 0.1


class _Output(Vt100_Output):
    """Sends the erasing, the printed text and the new frame in one write, so that nothing flickers."""

    is_in_a_frame = False

    def flush(self) -> None:
        if not self.is_in_a_frame:
            super().flush()

    def disable_bracketed_paste(self) -> None:
        """A paste that came between erasing and drawing would be taken for keys."""
        if not self.is_in_a_frame:
            super().disable_bracketed_paste()

    def enable_bracketed_paste(self) -> None:
        if not self.is_in_a_frame:
            super().enable_bracketed_paste()


class _Printed(io.TextIOBase):
    """Stands in for standard output. `patch_stdout` would turn echo on for each write, and so garble typing."""

    def __init__(self, terminal: TextIO, on_line: Callable[[], None]) -> None:
        self._terminal = terminal
        self._on_line = on_line
        self._text = ""
        self._lock = threading.RLock()

    def write(self, text: str) -> int:
        with self._lock:
            self._text += text
        if "\n" in text:
            self._on_line()
        return len(text)

    def take(self, *, whole_lines: bool = True) -> str:
        with self._lock:
            end = self._text.rfind("\n") + 1 if whole_lines else len(self._text)
            taken, self._text = self._text[:end], self._text[end:]
        return taken

    def peek(self) -> str:
        return self._text.rpartition("\n")[2]

    def isatty(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._terminal.fileno()


class Pinned:
    def __init__(self, layout: Layout, bindings: KeyBindingsBase, on_end: Callable[[BaseException], None]) -> None:
        """`on_end` is told why the application ended by itself, as it does when the terminal is closed."""
        # A write to a closed terminal that stayed in standard output's own buffer would change the exit status.
        self._terminal = os.fdopen(
            sys.stdout.fileno(), "w", encoding=sys.stdout.encoding, errors="replace", closefd=False
        )
        self._output = cast(_Output, _Output.from_pty(self._terminal, os.environ.get("TERM"), ColorDepth.from_env()))
        self._output.enable_cpr = False  # Knowing the cursor's row, the layout would stretch to the last one.
        self.app = Application[None](
            layout,
            key_bindings=bindings,
            output=self._output,
            erase_when_done=True,
            include_default_pygments_style=False,
            reverse_vi_search_direction=True,
            min_redraw_interval=FRAME_SECONDS,
            before_render=self._print_above,
            after_render=self._send_frame,
        )
        self.app.ttimeoutlen = ESCAPE_SECONDS
        self._on_end = on_end
        self._printed = _Printed(sys.stdout, self.app.invalidate)
        self._codes = deque[str]()
        self._redirects = ExitStack()
        self._thread: threading.Thread | None = None
        self._is_drawn = threading.Event()

    @property
    def is_running(self) -> bool:
        return self._thread is not None

    def start(self, pre_run: Callable[[], None]) -> None:
        """Returns once it is on the screen."""
        sys.stdout.flush()
        self._redirects.enter_context(redirect_stdout(cast(TextIO, self._printed)))
        if sys.stderr.isatty():
            self._redirects.enter_context(redirect_stderr(cast(TextIO, self._printed)))
        self._is_drawn.clear()
        self._thread = threading.Thread(target=self._run, args=(pre_run,), name="screen", daemon=True)
        self._thread.start()
        self._is_drawn.wait()

    def stop(self) -> None:
        """Erase it, and put the terminal back as it was."""
        if self._thread is None:
            return
        self._is_drawn.wait(STOP_SECONDS)
        self.call(lambda: self.app.is_done or self.app.exit())
        self._thread.join(STOP_SECONDS)
        self._thread = None
        self._redirects.close()
        with suppress(OSError):  # The terminal may have been closed.
            self._terminal.write(self._printed.take(whole_lines=False))
            self._terminal.flush()

    def call(self, action: Callable[[], object]) -> bool:
        """Have its thread do something, and draw again. False if it has ended."""
        if loop := self.app.loop:
            with suppress(RuntimeError):  # The loop has just been closed.
                loop.call_soon_threadsafe(action, context=self.app.context and self.app.context.copy())
                loop.call_soon_threadsafe(self.app.invalidate)
                return True
        return False

    def send(self, code: str) -> None:
        """A control code that draws nothing, after all that has been printed so far."""
        self._codes.append(code)
        self.app.invalidate()

    def unfinished_line(self) -> list[Text]:
        """Only whole lines are printed above, so a command's row of dots has to be drawn by the application."""
        return [Text.from_ansi(text)] if (text := self._printed.peek()) else []

    def suspend(self) -> None:
        """For a key binding."""

        def stop_the_process() -> None:
            os.killpg(0, signal.SIGTSTP)
            time.sleep(SUSPEND_SECONDS)  # The main thread takes the signal, and this one must not draw before it has.

        run_in_terminal(stop_the_process)

    def _run(self, pre_run: Callable[[], None]) -> None:
        try:
            with create_app_session(output=self._output):
                self.app.run(pre_run, set_exception_handler=False)
        except Exception as error:  # noqa: BLE001 - the main thread raises it
            self._on_end(error)
        finally:
            self._is_drawn.set()

    def _print_above(self, app: Application[None]) -> None:
        codes = [self._codes.popleft() for _ in range(len(self._codes))]
        if text := self._printed.take():
            self._output.is_in_a_frame = app.renderer.last_rendered_screen is not None and not app.is_done
            app.renderer.erase()
        self._output.write_raw(text + "".join(codes))

    def _send_frame(self, _: Application[None]) -> None:
        self._output.is_in_a_frame = False
        self._output.flush()
        self._is_drawn.set()
