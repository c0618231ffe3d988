"""`mem sync`"""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from agent.upkeep import wrap_up
from cli.bootstrap import open_all
from cli.commands.options import AllRepos, Json
from cli.ui import keyboard
from cli.ui.console import counted, note, print_json, say, warn
from memory import InputError, Memory
from memory.sync import Answer, Synced, SyncSettings, WideErasure, WrongKeyError

if TYPE_CHECKING:
    from memory.sync.run import Options

NOT_SET_UP = (
    "Sync is not set up. Give a folder that all your machines reach, or a postgresql:// URL, with "
    "`mem config set sync_url FOLDER_OR_URL`."
)


def sync(
    all_repos: AllRepos = False,
    yes: Annotated[
        bool, Option("--yes", "-y", help="If another machine erased a whole store or many sessions, do so here too.")
    ] = False,
    keep: Annotated[
        bool,
        Option(
            "--keep", help="If another machine erased a whole store or many sessions, keep them and send them back."
        ),
    ] = False,
    resume: Annotated[
        bool, Option("--resume", help="Sync again after `forget --local`. What it erased then goes everywhere.")
    ] = False,
    full: Annotated[
        bool, Option("--full", help="Read the whole sync folder or database, and send everything again.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Exchange memory with your other machines, encrypted."""
    from memory.sync.run import Options

    if yes and keep:
        raise InputError("--yes and --keep don't go together. Drop one.")
    answer = Answer.ERASE if yes else Answer.KEEP if keep else Answer.WAIT
    options = Options(all_repos, full, resume, lambda _: answer)
    with open_all() as opened:
        opened.memory.require_user("sync")
        if not opened.settings.sync:
            raise InputError(NOT_SET_UP)
        result = _run(opened.memory, opened.settings.sync, options)
        if result.received:
            wrap_up(opened.memory)
    _show(result, as_json)
    if result.waiting:
        raise Exit(1)


def _run(memory: Memory, settings: SyncSettings, options: "Options") -> Synced:
    settings, result = _with_key(memory, settings, options)
    answers = {erasure.id: _ask_about(erasure) for erasure in result.waiting} if keyboard.can_ask() else {}
    if set(answers.values()) <= {Answer.WAIT}:
        return result
    rest = memory.sync(settings, replace(options, decide=lambda erasure: answers.get(erasure.id, Answer.WAIT)))
    sums = {name: getattr(result, name) + getattr(rest, name) for name in ("sent", "received", "erased", "conflicts")}
    return replace(rest, **sums)


def _with_key(memory: Memory, settings: SyncSettings, options: "Options") -> tuple[SyncSettings, Synced]:
    """In a terminal, a key that is missing, or that the keyring has wrong, is asked for."""
    from memory.sync import keys

    if settings.key or not keyboard.can_ask():
        return settings, memory.sync(settings, options)
    if kept := keys.from_keyring():
        with suppress(WrongKeyError):
            return replace(settings, key=kept), memory.sync(replace(settings, key=kept), options)
        warn("The sync key in the OS keyring does not open this sync folder or database.")
    settings = replace(settings, key=(typed := _ask_for_key()))
    result = memory.sync(settings, options)
    if keys.keep_in_keyring(typed):
        note("The sync key is in the OS keyring.")
    else:
        warn("There is no OS keyring to keep the sync key in. Set MEM_SYNC_KEY, so that mem can sync by itself.")
    return settings, result


def _ask_for_key() -> str:
    from getpass import getpass

    note("Memory is encrypted with a passphrase before it leaves this machine. Use the same one on each.")
    try:
        typed = getpass("Sync passphrase: ")
        if typed and typed == getpass("Once more: "):
            return typed
    except EOFError:
        pass
    raise InputError("The passphrase was empty, or the two differ. Nothing was synced. Run `mem sync` again.")


def _ask_about(erasure: WideErasure) -> Answer:
    from cli.ui.forget_preview import tally

    warn(f"Another machine has erased much or all of {erasure.store}. Here that is {tally(erasure.counts)}.")
    choices = {"y": "yes", "k": "keep it, and send it back", "l": "decide later"}
    chosen = keyboard.choose("Erase it here too?", choices, escape="l", enter="l")
    return {"y": Answer.ERASE, "k": Answer.KEEP, "l": Answer.WAIT}[chosen]


def _show(result: Synced, as_json: bool) -> None:
    for message in (*result.skipped, *result.warnings):
        warn(message)
    if as_json:
        print_json(result)
        return
    if result.is_new_place:
        say("The sync folder or database was empty, and is now set up.")
        say("Give your other machines the same sync_url and the same key.")
    if result.sent or result.received:
        say(f"Sent {counted(result.sent, 'change')}, and received {result.received:,}.")
    else:
        say("Nothing was sent or received.")
    if result.erased:
        say(f"Erased {counted(result.erased, 'thing')} here that you forgot on another machine.")
    if result.not_synced:
        say(f"Not heard from since something was forgotten, so they may still have it: {', '.join(result.not_synced)}.")
