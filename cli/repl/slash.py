"""Slash commands. Those that `mem` has as subcommands run that very code."""

from collections.abc import Callable
from difflib import get_close_matches
from functools import cache
from typing import Any

from agent.context.commands import Command
from cli.commands.undo import report_undo
from cli.repl import models, permissions, sessions, words
from cli.repl.completer import Choices
from cli.repl.protocol import Repl
from cli.ui.console import note, say, show_columns
from cli.ui.diff import show_diff
from cli.ui.keyboard import Terminated
from cli.ui.spending import dollars
from memory import InputError, Memory
from memory.text.shorten import one_line
from memory.types import Role

OFFERED = 30
DESCRIPTION_CHARACTERS = 100
KEYS = {
    "@file": "Attach a file",
    "!command": "Run a command; the model sees its output",
    "Alt-Enter": "Start a new line; so does \\ before Enter",
    "Ctrl-R": "Search what you typed before",
    "Enter": "While it works: queue a message for its next step",
    "Up": "Take back what is queued",
    "Esc": "Interrupt, as Ctrl-C does",
    "Shift-Tab": "Switch between asking, accepting edits and planning",
}
SHARED = {
    "core": "Show core memory; also /core edit, log and revert",
    "recall": "Search memory",
    "list": "List the facts that hold",
    "remember": "Save a fact; with --core, a line of core",
    "forget": "Erase an id or a phrase for good",
    "show": "Show a memory or a session",
    "why": "Show what the last answer was given",
    "review": "Decide on the proposals that wait for you",
    "sleep": "Learn from sessions now",
    "import": "Bring in other assistants' history",
}
FREE_TEXT = ("recall", "remember", "forget")
WRITING = ("remember", "review", "sleep", "import")


def help_(repl: Repl, argument: str) -> None:
    """List these commands"""
    custom = {f"/{name} {command.hint}".strip(): command.description for name, command in _custom(repl).items()}
    groups = {
        "Commands": {f"/{name}": meaning for name, meaning in _built_in().items()},
        "Your commands and skills": custom,
        "Keys": KEYS,
    }
    for title, rows in groups.items():
        if rows:
            say((title, "bold"))
            show_columns({name: one_line(meaning, DESCRIPTION_CHARACTERS) for name, meaning in rows.items()})


def clear(repl: Repl, argument: str) -> None:
    """Start a new session"""
    repl.switch_to(None)
    note("This is a new session.")


def compact(repl: Repl, argument: str) -> None:
    """Replace the conversation with a summary; any text is its focus"""
    repl.play(repl.assistant.session.compact(focus=argument))
    note(f"The conversation now fills {repl.window_used:.0%} of the window.")


def cost(repl: Repl, argument: str) -> None:
    """Show the tokens and money spent"""
    usage = repl.usage
    price = "" if usage.cost is None else f": {dollars(usage.cost)}"
    say(f"{usage.input_tokens:,} tokens in and {usage.output_tokens:,} out since mem started{price}.")


def diff(repl: Repl, argument: str) -> None:
    """Show what this session has changed"""
    from agent.workspace.undo import changes

    if text := changes(repl.assistant.journal.undo_log):
        show_diff(text)
    else:
        note("This session has changed no file.")


def undo(repl: Repl, argument: str) -> None:
    """Put back the files that the last turn changed"""
    from agent.workspace.undo import undo_and_tell

    report_undo(undo_and_tell(repl.memory, repl.assistant.journal))


def init(repl: Repl, argument: str) -> None:
    """Study the repository, and propose a first memory"""
    from cli.commands import review

    repl.play(repl.assistant.session.initialise())
    repl.step_aside()
    if proposed := [item for item in repl.memory.pending() if item.hit.session == repl.assistant.journal.id]:
        review.together(repl.memory, proposed)


def memory_(repl: Repl, argument: str) -> None:
    """Browse core, notes, proposals and facts, and edit or forget one"""
    from cli.repl.browser import browse

    browse(repl, argument)


def exit_(repl: Repl, argument: str) -> None:
    """Leave, as Ctrl-D does"""
    repl.is_done = True


OWN: dict[str, Callable[[Repl, str], None]] = {
    command.__name__.rstrip("_"): command
    for command in (
        *(help_, models.model, models.effort, permissions.permissions, clear, sessions.resume, sessions.rewind),
        *(compact, cost, diff, undo, init, memory_, exit_),
    )
}
ALIASES = {"quit": "exit", "?": "help"}


def meanings(repl: Repl) -> dict[str, str]:
    custom = {name: f"{command.hint} {command.description}" for name, command in _custom(repl).items()}
    return _built_in() | {name: one_line(meaning, DESCRIPTION_CHARACTERS) for name, meaning in custom.items()}


def names(repl: Repl) -> set[str]:
    return {*OWN, *SHARED, *ALIASES, *repl.assistant.commands}


def run(repl: Repl, line: str) -> None:
    name, *rest = line[1:].split(maxsplit=1) or ["help"]
    name, argument = ALIASES.get(name, name), "".join(rest)
    if name in OWN:
        repl.step_aside()
        OWN[name](repl, argument)
    elif name in SHARED:
        repl.step_aside()
        _run_shared(repl, name, argument)
    elif name in repl.assistant.commands:
        repl.play(repl.assistant.turn(line))
    else:
        hint = "".join(f" Did you mean /{near}?" for near in get_close_matches(name, meanings(repl), 1))
        raise InputError(
            f"There is no /{name}.{hint} /help lists the commands. With a space in front, the line is a message."
        )


def arguments(memory: Memory, name: str, word: str) -> Choices:
    """What may follow a command. This runs in the completer's thread."""
    if name in SHARED and word.startswith("-"):
        return _options_of(name).items()
    if name == "core":
        return [(sub, command.help or "") for sub, command in _subcommand(name).commands.items()]
    if name in ("model", "effort"):
        return models.choices(name)
    if name in ("resume", "show") or (name in SHARED and word.startswith(("s_", "m_"))):
        with memory.reopen() as own:
            titles = [(session.id, session.title) for session in own.sessions(OFFERED)]
            rows = titles if name == "resume" else own.newest_ids(OFFERED) + titles
        return [(id, one_line(text, 50)) for id, text in rows]
    return []


def _built_in() -> dict[str, str]:
    return {name: command.__doc__ or "" for name, command in OWN.items()} | SHARED


def _custom(repl: Repl) -> dict[str, Command]:
    """A repository's command can't take the name of one of mem's."""
    taken = {*OWN, *SHARED, *ALIASES}
    return {name: command for name, command in repl.assistant.commands.items() if name not in taken}


def _run_shared(repl: Repl, name: str, argument: str) -> None:
    if name in WRITING:
        repl.assistant.require_storing(name)
    if name == "core" and (changes := {"edit", "revert"} & set(argument.split())):
        repl.assistant.require_storing(f"core {min(changes)}")
    if name == "why" and "s_" not in argument:
        if not any(message.role is Role.USER for message in repl.assistant.journal.messages):
            raise InputError("Nothing was asked in this session yet. For an earlier one: /why ID")
        argument += f" {repl.assistant.journal.id}"
    try:
        with repl.showing_progress():
            _subcommand(name).main(words_of(name, argument), prog_name=f"/{name}")
    except Terminated:
        raise
    except SystemExit:
        pass  # It reports bad usage itself, as it does in a shell, and always ends by exiting.


def words_of(name: str, argument: str) -> list[str]:
    if name not in FREE_TEXT:
        return words.split(argument)
    takes_a_value = {flag: not p.is_flag for p in _subcommand(name).params for flag in p.opts if flag.startswith("-")}
    return words.split_before_sentence(argument, takes_a_value)


def _options_of(name: str) -> dict[str, str]:
    parameters = _subcommand(name).params
    return {flag: p.help or "" for p in parameters for flag in p.opts if flag.startswith("-")}


@cache
def _subcommand(name: str) -> Any:
    from typer.main import get_command

    from cli.commands.registry import build

    group: Any = get_command(build([name]))
    return group.commands[name]
