"""`mem core` and its subcommands"""

import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Typer

from cli.bootstrap import open_memory
from cli.commands.options import Global, Json, scope_of
from cli.ui import revisions
from cli.ui.console import note, print_json, print_text, say, warn, when
from memory import Hit, InputError, MemError, Scope
from memory.core.file import Core

app = Typer()


@app.callback(invoke_without_command=True)
def core(context: Context, is_global: Global = False) -> None:
    """Print core memory: the few things that are in every request."""
    if context.invoked_subcommand:
        return
    with open_memory() as memory:
        core = memory.core(scope_of(is_global))
        text = core.read().text
        shared = "" if is_global else memory.read_core(Scope.GLOBAL).strip()
        notes = [] if is_global else memory.notes().open()
    print_text(text)
    if not text.strip():
        note("Core is empty. Add to it with `mem remember --core` or `mem core edit`.")
    if sys.stdout.isatty():
        _show_the_rest(shared, notes)
    elif shared:
        note("Global core is in every request too: `mem core --global`.")
    _warn_if_oversized(core, text)


@app.command()
def edit(context: Context, is_global: Global = False) -> None:
    """Open core in your editor."""
    with open_memory() as memory:
        memory.require_user("edit core")
        core = memory.core(_scope(context, is_global))
        before = core.read()
        with core.editable() as path:
            _run_editor(path)
        after = core.read()
    note("Core is unchanged." if after.text == before.text else f"Saved as revision {after.number}.")
    _warn_if_oversized(core, after.text)


@app.command()
def path(context: Context, is_global: Global = False) -> None:
    """Print where the core file is. Any editor may change it."""
    with open_memory() as memory:
        core = memory.core(_scope(context, is_global))
        if core.path is None:
            raise MemError("This store is encrypted, so core is in no file. Use `mem core edit`.")
        with core.editable() as file:
            print_text(str(file))


@app.command()
def log(context: Context, is_global: Global = False, as_json: Json = False) -> None:
    """List core's revisions, newest first, with what each changed."""
    with open_memory() as memory:
        history = memory.core(_scope(context, is_global)).history()
    if as_json:
        print_json(history)
        return
    if not history:
        note("Core has no history yet.")
    changes = revisions.changed_lines(history)
    for revision in history:
        say(
            (str(revision.number), "cyan"),
            "  ",
            (when(revision.time, to_the_minute=True), "dim"),
            f"  {revision.author}",
        )
        for sign, line in changes[revision.number]:
            say((f"{sign} {line}", revisions.STYLES[sign]), indent=2)


@app.command()
def revert(
    context: Context,
    revision: Annotated[int | None, Argument(help="Its number in `mem core log`; by default the one before.")] = None,
    is_global: Global = False,
) -> None:
    """Bring back an earlier revision of core."""
    with open_memory() as memory:
        memory.require_user("revert core")
        old = memory.core(_scope(context, is_global)).revert(revision)
    say(f"Core is as it was in revision {old.number}." if old.number else "Core is empty again.")


def _show_the_rest(global_core: str, notes: list[Hit]) -> None:
    from cli.ui.notes import show_notes

    if global_core:
        say()
        say(("Global core", "bold"))
        print_text(global_core)
    if notes:
        say()
        show_notes(notes)


def _scope(context: Context, is_global: bool) -> Scope:
    """`--global` may stand before or after the subcommand."""
    return scope_of(is_global or bool(context.parent and context.parent.params["is_global"]))


def _run_editor(path: Path) -> None:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or shutil.which("nano") or shutil.which("vi")
    if not editor:
        raise InputError("No editor was found. Set EDITOR, or open the file that `mem core path` names.")
    # Through the shell, as git does, since the variable may hold arguments.
    if subprocess.run(f"{editor} {shlex.quote(str(path))}", shell=True, check=False).returncode:
        raise MemError(f"The editor ({editor}) failed. Set EDITOR to another.")


def _warn_if_oversized(core: Core, text: str) -> None:
    if len(text) > core.limit:
        warn(f"Core has {len(text):,} characters, over its limit of {core.limit:,}. It is sent whole; shorten it.")
