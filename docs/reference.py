"""Write docs/commands.md from the app's own help texts:

.venv/bin/python -m docs.reference
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption
from typer.main import get_command

from cli.app import build
from cli.repl import slash
from cli.settings import Settings

PAGE = Path(__file__).with_name("commands.md")
OPENING = """\
<!-- Written by docs/reference.py from the help texts in cli/. Change those, and run `python -m docs.reference`. -->

# Commands and settings

This page lists the [commands](#commands), the REPL's [slash commands](#slash-commands) and [keys](#keys), and the
[settings](#settings). `mem COMMAND --help` prints the same help in your terminal.

A `DATE` is `2026-03-02`, `2026-03`, `2026-03-02T14:30`, `today`, `yesterday` or `3 weeks ago`. It is in local time
unless it has an offset. [Using mem](using.md#scripts) describes the JSON output and the exit statuses."""
SLASH_COMMANDS = """\
Those that share a name with a command above run that command. Put their options before the text, as in
`/remember --core Use tabs`. You can also add [commands of your own](using.md#your-own-commands)."""
SETTINGS = """\
Change a setting with `mem config set NAME VALUE`, or with its variable. [Using mem](using.md#settings) says which
of them wins, and lists the variables that are not settings."""
LITERAL = re.compile(r"`[^`]*`|(?<![\w-])--[a-z][a-z-]*|'\$\{\w+\}'|\bMEM_\w+")

Command = TyperCommand | TyperGroup


def page() -> str:
    commands = dict(_walk("mem", get_command(build())))
    summaries = [
        (f"[`{path}`](#{path.replace(' ', '-')})", _prose(command.help).partition("\n")[0])
        for path, command in commands.items()
        if path.count(" ") < 2
    ]
    slash_commands = {name: command.__doc__ for name, command in slash.OWN.items()} | slash.SHARED
    blocks = [OPENING, "## Commands", _table(("Command", "What it does"), summaries)]
    blocks += [block for path, command in commands.items() for block in _section(path, command)]
    blocks += ["## Slash commands", SLASH_COMMANDS]
    blocks += [_table(("Command", "What it does"), ((f"`/{n}`", _prose(it)) for n, it in slash_commands.items()))]
    blocks += ["## Keys", _table(("Key", "What it does"), ((f"`{key}`", it) for key, it in slash.KEYS.items()))]
    blocks += ["## Settings", SETTINGS, _table(("Name", "Variable", "Default", "Meaning"), _settings())]
    return "\n\n".join(blocks) + "\n"


def _walk(path: str, command: Command) -> Iterator[tuple[str, Command]]:
    yield path, command
    for name, child in sorted(getattr(command, "commands", {}).items()):
        if not child.hidden:
            yield from _walk(f"{path} {name}", child)


def _section(path: str, command: Command) -> Iterator[str]:
    arguments = [param for param in command.params if isinstance(param, TyperArgument)]
    options = [param for param in command.params if isinstance(param, TyperOption) and not param.hidden]
    yield f"### {path}"
    yield _prose(command.help)
    if arguments:
        words = (_value(it) if it.required else f"[{_value(it)}]" for it in arguments)
        yield f"```\n{path} {'[OPTIONS] ' if options else ''}{' '.join(words)}\n```"
    rows = [(f"`{_value(it)}`", _prose(it.help)) for it in arguments if it.help] + [*map(_row, options)]
    if rows:
        yield _table(("Argument or option" if arguments else "Option", "Meaning"), rows)


def _row(option: TyperOption) -> tuple[str, str]:
    value = "" if option.is_flag else f" {_value(option)}"
    flags = ", ".join(f"`{flag}{value}`" for flag in (*sorted(option.opts, key=len), *option.secondary_opts))
    default = f" The default is `{option.default}`." if value and option.default is not None else ""
    return flags, _prose(option.help) + default + (" It can be repeated." if option.multiple else "")


def _value(param: TyperArgument | TyperOption) -> str:
    return "|".join(getattr(param.type, "choices", ())) or param.metavar or str(param.name).upper()


def _settings() -> Iterator[tuple[str, ...]]:
    for setting in fields(Settings):
        if setting.metadata:
            value = str(setting.default).lower() if isinstance(setting.default, bool) else setting.default
            default = "" if value is None else f"`{value}`"
            yield f"`{setting.name}`", f"`MEM_{setting.name.upper()}`", default, setting.metadata["meaning"]


def _prose(help: str | None) -> str:
    """With flags and variables set as code."""
    text = "\n\n".join(" ".join(paragraph.split()) for paragraph in (help or "").split("\n\n"))
    return LITERAL.sub(lambda literal: f"`{literal[0].strip('`')}`", text)


def _table(headings: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    lines = ["| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |" for row in (headings, *rows)]
    return "\n".join([lines[0], "|" + "---|" * len(headings), *lines[1:]])


if __name__ == "__main__":
    PAGE.write_text(page())
