"""The Typer app, and the one place where errors become messages and exit codes."""

import gc
import io
import signal
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING

from cli.commands import registry
from cli.commands.registry import COMMANDS
from cli.ui import keyboard
from cli.ui.console import complain
from memory import InputError, MemError
from memory.text.encoding import storable

if TYPE_CHECKING:
    from typer import Typer


def build(names: Iterable[str] = COMMANDS) -> "Typer":
    """The whole app: these commands, and the session that starts when none is given."""
    from cli.chat import chat

    app = registry.build(names)
    app.callback(invoke_without_command=True)(chat)
    return app


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, keyboard.terminate)
    try:
        _load(sys.argv[1:])()
    except UnicodeEncodeError as error:
        if not any(storable(argument) != argument for argument in sys.argv):
            raise
        complain(InputError(f"{error.object[:80]!a} is not valid text. Rename it, or type it in UTF-8."))
        sys.exit(2)
    except (MemError, OSError) as error:
        complain(error)
        sys.exit(2 if isinstance(error, InputError) else 1)
    finally:
        gc.freeze()  # The collections that Python makes on its way out would add a tenth to a quick command's time.


def _load(arguments: list[str]) -> Callable[[], object]:
    """Only as much as these arguments need."""
    if arguments and " " in arguments[0].strip() and not arguments[0].startswith("-"):
        raise InputError("That is no command. To send it as a message, put -p before it.")
    gc.disable()  # Imports make no garbage, but many collections.
    try:
        if arguments[:1] == ["hook"] and arguments[1:] and {"-h", "--help"}.isdisjoint(arguments):
            # To a host, Typer's exit status for bad usage would mean "block this".
            from cli.commands.hook import hook

            return partial(_exit_after, partial(hook, arguments[1], "--quiet" in arguments))
        if not arguments and keyboard.can_ask():
            # There is nothing to parse, so the prompt need not wait for Typer.
            from agent.launch import Launch
            from cli.repl.repl import run_repl

            return partial(run_repl, Launch())
        # A completion script describes every command, so `completions` needs them all.
        is_one = arguments and arguments[0] in COMMANDS and arguments[0] != "completions"
        return partial(build(arguments[:1] if is_one else COMMANDS), prog_name="mem")
    finally:
        gc.freeze()
        gc.enable()


def _exit_after(command: Callable[[], None]) -> None:
    command()
    sys.exit(0)
