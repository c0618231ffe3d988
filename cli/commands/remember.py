"""`mem remember` and `mem retire`"""

import sys
from typing import Annotated, Literal

from typer import Argument, Option

from agent.upkeep import wrap_up
from cli.actions.remember import core_outcome, correct
from cli.bootstrap import open_memory
from cli.commands import options
from cli.commands.options import Global, Json
from cli.ui import hits
from cli.ui.console import note, print_json, say
from memory import Hit, InputError, Kind, Memory, Scope, Status
from memory.core.markdown import default_section
from memory.core.rules import Rule, bound
from memory.text.encoding import decode
from memory.text.shorten import one_line


def remember(
    text: Annotated[list[str], Argument(metavar="TEXT", help="The fact. With -, it is read from standard input.")],
    core: Annotated[bool, Option("--core", help="Put it in core, which is in every request.")] = False,
    section: Annotated[str | None, Option(metavar="NAME", help="With --core: the heading to put it under.")] = None,
    never_run: Annotated[
        list[str] | None, Option(metavar="PATTERN", help="With --core: stop the agent's commands that match.")
    ] = None,
    never_edit: Annotated[
        list[str] | None, Option(metavar="GLOB", help="With --core: stop the agent's edits of files that match.")
    ] = None,
    is_global: Global = False,
    kind: Annotated[
        Literal["fact", "procedure"] | None, Option(help="By default a fact. A procedure says how to do something.")
    ] = None,
    file: Annotated[
        list[str] | None, Option(metavar="PATH[::SYMBOL]", help="Code to check it against when it is used.")
    ] = None,
    replaces: Annotated[
        str | None,
        Option(metavar="FACT", help="The fact that this corrects. Its kind and files stay, unless you give others."),
    ] = None,
    at: Annotated[str | None, Option(metavar="DATE", help="Since when it holds, if not now.")] = None,
    as_json: Json = False,
) -> None:
    """Save a fact."""
    said = decode(sys.stdin.buffer.read()) if text == ["-"] else " ".join(text)
    scope = options.scope_of(is_global)
    if core and (file or replaces or at or kind == "procedure"):
        raise InputError("Core has plain lines, so --core goes with none of --kind, --file, --replaces and --at.")
    if (section or never_run or never_edit) and not core:
        raise InputError("--section, --never-run and --never-edit go with --core.")
    with open_memory() as memory:
        if core:
            rule = bound(said, never_run or (), never_edit or ())
            _remember_in_core(memory, rule, section or default_section(scope), scope, as_json)
            return
        files = [_cited(memory, citation) for citation in file or ()]
        start = options.start_of(at)
        if replaces:
            hit = correct(memory, replaces, said, kind=Kind(kind) if kind else None, files=files, at=start)
        else:
            hit = memory.remember(said, kind=kind or Kind.FACT, scope=scope, files=files, at=start)
        _report(hit, as_json)
        if hit.status is Status.PENDING:
            note("It waits for the user to run `mem review`.")
            return
        memory.warm(is_short_run=True)
        if not (replaces or as_json):
            for near in memory.neighbours(said, besides=hit.id):
                note(f"If this corrects {near.id} ({one_line(near.text, 60)}), run it again with --replaces {near.id}.")
        wrap_up(memory)


def retire(
    id: Annotated[str, Argument(metavar="FACT", help="The id of the fact.")],
    at: Annotated[str | None, Option(metavar="DATE", help="When it ended, if not now.")] = None,
    as_json: Json = False,
) -> None:
    """End a fact that no longer holds, and keep its history."""
    with open_memory() as memory:
        hit = memory.retire(id, options.start_of(at))
    _report(hit, as_json)


def _cited(memory: Memory, citation: str) -> str:
    path, mark, symbol = citation.partition("::")
    return options.from_root(memory, path) + mark + symbol


def _report(hit: Hit, as_json: bool) -> None:
    if as_json:
        print_json(hits.as_json(hit))
    else:
        hits.show_hit(hit)


def _remember_in_core(memory: Memory, rule: Rule, section: str, scope: Scope, as_json: bool) -> None:
    written = memory.remember_in_core(rule, section, scope)
    if as_json:
        status = Status.PENDING if written.objection else Status.CURRENT
        print_json({"id": written.id, "scope": scope, "section": section, "added": written.is_new, "status": status})
    else:
        (note if written.objection else say)(core_outcome(written, section, scope))
