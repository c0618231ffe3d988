"""The slash commands that make sense in an editor."""

import re
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Protocol

from acp import schema

from agent.events import Event
from agent.launch import Assistant
from agent.workspace.undo import undo_and_tell
from cli.acp import markdown, receipts
from cli.acp.editor import Editor
from cli.acp.prompts import Prompt
from cli.acp.questions import Questions, described
from cli.actions.forget import forget_and_sync
from cli.actions.remember import core_outcome
from cli.ui.console import counted
from memory import InputError, Memory, Role, Scope, Status, Target
from memory.core.markdown import default_section
from memory.core.rules import bound
from memory.sync import SyncSettings
from memory.writes.review import Pending

LISTED_FACTS = 30
BARE_COMMAND = re.compile(r"/[\w:-]+")
LEADING_FLAGS = re.compile(r"(?:--[\w-]+(?:\s+|$))*")


class SlashContext(Protocol):
    """What a slash command may use of its session."""

    assistant: Assistant
    memory: Memory
    editor: Editor
    questions: Questions
    sync_settings: SyncSettings | None

    def play(self, events: Generator[Event, None, None]) -> None: ...


def recall(context: SlashContext, words: str) -> str:
    """Search memory"""
    return markdown.listed_hits(context.memory.recall(words)) or "Nothing found."


def remember(context: SlashContext, argument: str) -> str:
    """Save a fact; with --core, a line of core"""
    text = LEADING_FLAGS.sub("", argument, count=1)
    flags = set(argument.removesuffix(text).split())
    if flags - {"--core", "--global"}:
        raise InputError("Here /remember takes --core and --global. For the rest, run `mem remember` in a terminal.")
    scope = Scope.GLOBAL if "--global" in flags else Scope.REPO
    if "--core" not in flags:
        return markdown.section("Saved", markdown.listed_hits([context.memory.remember(text, scope=scope)]))
    section = default_section(scope)
    written = context.memory.remember_in_core(bound(text, (), ()), section, scope)
    return markdown.escaped(core_outcome(written, section, scope))


def forget(context: SlashContext, what: str) -> str:
    """Erase an id or a phrase for good"""
    context.memory.require_user("forget")
    target = Target.of(what)
    if not context.questions.confirm_forget(context.memory, context.memory.preview(target)):
        return "Nothing was erased."
    return receipts.described(forget_and_sync(context.memory, context.sync_settings, target))


def memory_(context: SlashContext, _: str) -> str:
    """Show core, working notes, proposals and facts"""
    memory = context.memory
    facts = [hit for hit in memory.known() if hit.status is not Status.SUPERSEDED]
    more = f"\n\n`mem list` has all {len(facts):,}." if len(facts) > LISTED_FACTS else ""
    texts = {"Core": memory.read_core(Scope.REPO), "Global core": memory.read_core(Scope.GLOBAL)}
    texts |= {note.speaker or "": note.text for note in memory.notes().open()}
    return (
        "".join(markdown.section(title, markdown.fenced(text)) for title, text in texts.items() if text.strip())
        + markdown.section("Proposals, for /review", markdown.listed(map(described, memory.pending())))
        + markdown.section("Facts", markdown.listed_hits(facts[:LISTED_FACTS]) + more)
    ) or "Nothing is here. Tell the agent a rule, or use /remember. /recall searches past sessions."


def review(context: SlashContext, _: str) -> str:
    """Decide on the proposals that wait for you"""
    return _decide(context, [[item] for item in context.memory.pending()]) or "Nothing is waiting."


def why(context: SlashContext, _: str) -> str:
    """Show what the last answer was given"""
    if not any(message.role is Role.USER for message in context.assistant.journal.messages):
        return "Nothing was asked in this session yet."
    seen = context.memory.why(context.assistant.journal.id)
    return (
        markdown.section("Core, as it was", markdown.fenced(seen.core.strip() or "(empty)"))
        + markdown.section("Memories", markdown.listed_hits(seen.recalled))
        + markdown.section("Memories from earlier turns", markdown.listed_hits(seen.earlier))
        + markdown.section("Tool results and attachments", markdown.listed_hits(seen.results))
    )


def compact(context: SlashContext, focus: str) -> str:
    """Replace the conversation with a summary"""
    context.play(context.assistant.session.compact(context.editor.cancel, focus))
    return f"The conversation now fills {context.assistant.session.window_used():.0%} of the window."


def undo(context: SlashContext, _: str) -> str:
    """Put back the files that the last turn changed"""
    undone = undo_and_tell(context.memory, context.assistant.journal)
    groups = {
        "Restored": undone.restored,
        "Removed": undone.removed,
        "Kept, as each may hold the only copy of something": tuple(undone.kept.values()),
        "Left, as they hold files that undo does not cover": undone.left,
        "Not put back, as they are ignored by git or too large": undone.uncovered,
    }
    return "".join(markdown.section(title, markdown.listed(paths)) for title, paths in groups.items())


def init(context: SlashContext, _: str) -> str:
    """Study the repository, and propose a first memory"""
    context.play(context.assistant.session.initialise(context.editor.cancel))
    proposed = [item for item in context.memory.pending() if item.hit.session == context.assistant.journal.id]
    return _decide(context, [proposed] if proposed else [])


@dataclass(frozen=True)
class BuiltIn:
    run: Callable[[SlashContext, str], str]
    """Gives its answer as Markdown."""
    hint: str = ""
    needs_argument: bool = False


BUILT_IN = {
    "recall": BuiltIn(recall, "words or a question", needs_argument=True),
    "remember": BuiltIn(remember, "[--core] [--global] what to keep", needs_argument=True),
    "forget": BuiltIn(forget, "an id or a phrase", needs_argument=True),
    "memory": BuiltIn(memory_),
    "review": BuiltIn(review),
    "why": BuiltIn(why),
    "compact": BuiltIn(compact, "what the summary should focus on"),
    "undo": BuiltIn(undo),
    "init": BuiltIn(init),
}


def available(assistant: Assistant) -> list[schema.AvailableCommand]:
    commands = {name: (command.run.__doc__ or "", command.hint) for name, command in BUILT_IN.items()}
    commands |= {name: (it.description, it.hint) for name, it in assistant.commands.items() if name not in commands}
    return [
        schema.AvailableCommand(
            name=name,
            description=description,
            input=schema.AvailableCommandInput(schema.UnstructuredCommandInput(hint=hint)) if hint else None,
        )
        for name, (description, hint) in commands.items()
    ]


def answer(context: SlashContext, prompt: Prompt) -> None:
    """Run a built-in command, or else a turn. A message may start with a path, such as `/checkout returns 500`."""
    first, *rest = prompt.typed.split(maxsplit=1)
    name = first[1:] if first.startswith("/") else ""
    if command := BUILT_IN.get(name):
        if command.needs_argument and not rest:
            raise InputError(f"/{name} is followed by {command.hint}.")
        if text := command.run(context, "".join(rest)):
            context.editor.say(text)
    elif BARE_COMMAND.fullmatch(prompt.typed) and name not in context.assistant.commands:
        near = get_close_matches(name, [*BUILT_IN, *context.assistant.commands], 1)
        raise InputError(f"There is no /{name}." + (f" Did you mean /{near[0]}?" if near else " Type / for a list."))
    else:
        context.play(context.assistant.turn(prompt.typed, context.editor.cancel, prompt.attachments))


def _decide(context: SlashContext, groups: Sequence[Sequence[Pending]]) -> str:
    """One question for each group."""
    outcomes = []
    for group in groups:
        is_kept = context.questions.review(group)
        for item in group:
            try:
                if is_kept is not None:
                    (context.memory.approve if is_kept else context.memory.reject)(item.hit.id)
                outcomes.append({True: "Kept", False: "Dropped", None: "Left for /review"}[is_kept])
            except InputError as error:
                context.editor.say(markdown.escaped(str(error)))
    return " ".join(f"{it}: {counted(outcomes.count(it), 'proposal')}." for it in dict.fromkeys(outcomes))
