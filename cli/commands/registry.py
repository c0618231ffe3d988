"""The subcommands, by name."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from typer import Typer

COMMANDS = {
    "recall": "recall.recall",
    "list": "listing.list_",
    "remember": "remember.remember",
    "forget": "forget.forget",
    "retire": "remember.retire",
    "review": "review.review",
    "sleep": "sleep.sleep",
    "import": "importing.import_",
    "export": "export.export",
    "sync": "sync.sync",
    "view": "view.view",
    "share": "share.share",
    "sessions": "show.sessions",
    "show": "show.show",
    "history": "history.history",
    "why": "show.why",
    "graph": "show.graph",
    "log": "show.log",
    "undo": "undo.undo",
    "trust": "trust.trust",
    "connect": "connect.connect",
    "hook": "hook.hook",
    "doctor": "doctor.doctor",
    "encrypt": "encrypt.encrypt",
    "decrypt": "encrypt.decrypt",
    "completions": "completions.completions",
    "ids": "completions.ids",
    "acp": "acp.acp",
    "core": "core.app",
    "mcp": "mcp.app",
    "config": "config.app",
}
"""Where each is in `cli.commands`. They are named, not imported, so that one does not wait for all the others."""
HIDDEN = ("ids",)


def build(names: Iterable[str] = COMMANDS) -> "Typer":
    from typer import Typer

    app = Typer(
        name="mem",
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
    )
    app.callback()(lambda: None)  # Without one, Typer makes a lone command the whole app.
    for name in names:
        module, _, attribute = COMMANDS[name].partition(".")
        command = getattr(import_module(f"cli.commands.{module}"), attribute)
        if isinstance(command, Typer):
            # Without a help of its own, a group has that of its callback.
            described = command.registered_callback and command.registered_callback.callback
            help = described.__doc__ if described else command.info.help
            app.add_typer(command, name=name, short_help=_summary(help))
        else:
            app.command(name, hidden=name in HIDDEN, short_help=_summary(command.__doc__))(command)
    return app


def _summary(help: str | None) -> str:
    """The first sentence. Left to itself, Typer would cut it at the edge of the screen."""
    return re.split(r"(?<=\.)\s", help or "", maxsplit=1)[0]
