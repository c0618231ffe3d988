"""`mem` itself: the REPL, or with -p one turn"""

from typing import Annotated

from typer import Context, Exit, Option

from agent import MAX_STEPS
from cli.commands.options import Json, allowed
from cli.ui import keyboard
from cli.ui.console import print_text
from memory import InputError


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print_text(f"mem {version('mem-assistant')}")
        raise Exit


def chat(
    context: Context,
    prompt: Annotated[
        str | None, Option("--print", "-p", metavar="TEXT", help="Run one turn and exit. Piped input is appended.")
    ] = None,
    continue_: Annotated[bool, Option("--continue", "-c", help="Continue this worktree's last session.")] = False,
    resume: Annotated[str | None, Option(metavar="SESSION", help="Continue this session.")] = None,
    model: Annotated[str | None, Option("--model", "-m", metavar="NAME", help="Any litellm model name.")] = None,
    api_base: Annotated[str | None, Option(metavar="URL", help="An OpenAI-compatible endpoint.")] = None,
    context_window: Annotated[
        int | None, Option(min=1, metavar="TOKENS", help="For a model that litellm doesn't know.")
    ] = None,
    effort: Annotated[
        str | None, Option(metavar="LEVEL", help="How hard the model thinks, such as low, medium or high.")
    ] = None,
    yes: Annotated[
        bool, Option("--yes", "-y", help="Allow edits, commands, web pages and all other tools without asking.")
    ] = False,
    accept_edits: Annotated[bool, Option("--accept-edits", help="Allow edits inside the repository.")] = False,
    read_only: Annotated[bool, Option("--read-only", help="Allow neither edits nor commands.")] = False,
    plan: Annotated[bool, Option("--plan", help="Read and plan; change nothing until you accept the plan.")] = False,
    sandbox: Annotated[
        bool | None, Option(help="Edit and run commands unasked, with no network and no writes outside the work tree.")
    ] = None,
    incognito: Annotated[bool, Option("--incognito", help="Read memory, and store nothing.")] = False,
    max_steps: Annotated[int, Option(min=1, metavar="N", help="End a turn after this many replies.")] = MAX_STEPS,
    as_json: Json = False,
    events: Annotated[bool, Option("--events", help="With -p: print a line of JSON for each event.")] = False,
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A coding assistant that remembers. Run it with no command to start a session."""
    if context.invoked_subcommand:
        _refuse_options(context)
        return
    if prompt in {flag for option in context.command.params for flag in option.opts}:
        raise InputError(
            f"-p took {prompt} for its message. Put the message right after -p; for piped input alone, drop -p."
        )
    for clash, names in (
        (continue_ and resume is not None, "--continue and --resume"),
        (as_json and events, "--json and --events"),
    ):
        if clash:
            raise InputError(f"{names} don't go together. Drop one.")
    from agent.launch import Launch

    flags = {"model": model, "api_base": api_base, "context_window": context_window, "effort": effort}
    flags["sandbox"] = sandbox
    launch = Launch(
        allow=allowed(yes=yes, read_only=read_only, accept_edits=accept_edits),
        plan=plan,
        continues=continue_,
        resume=resume,
        incognito=incognito,
        max_steps=max_steps,
    )
    if prompt is not None or not keyboard.can_ask():
        from cli.oneshot import run_once

        run_once(launch, flags, prompt, as_json=as_json, as_events=events)
    elif as_json or events:
        raise InputError("--json and --events go with -p TEXT.")
    else:
        from cli.repl.repl import run_repl

        run_repl(launch, flags)


def _refuse_options(context: Context) -> None:
    for option in context.command.params:
        if context.params.get(option.name or "") not in (option.default, None):
            flag, command = option.opts[0], f"mem {context.invoked_subcommand}"
            raise InputError(f"{flag} before a command has no effect. `{command} --help` lists its own options.")
