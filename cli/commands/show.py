"""Looking at what is there: `mem sessions`, `show`, `why`, `graph` and `log`"""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

from typer import Argument, Option

from cli.actions.search import last_moment_of
from cli.bootstrap import open_memory
from cli.commands.options import MOST, AsOf, Json
from cli.ui import hits, revisions
from cli.ui.console import note, out, print_json, say, when
from memory import Edge, Hit, InputError, Kind, Memory, Scope, Story
from memory.system.clock import now
from memory.text.shorten import head_and_tail, one_line
from memory.types import SAVED_KINDS, Role

SHOWN_OUTPUT = 600
LOGGED_LINES = 4
LOGGED_CHARACTERS = 200


def sessions(
    limit: Annotated[int | None, Option("-n", min=1, max=MOST, metavar="N", help="Only the newest N.")] = None,
    as_json: Json = False,
) -> None:
    """List sessions, newest first."""
    with open_memory() as memory:
        found = memory.sessions(limit)
    if as_json:
        print_json(found)
        return
    if not found:
        note("No sessions yet. Run `mem` to start one, or `mem import` to bring in another tool's.")
    for session in found:
        title = f"[{session.source}] {session.title}" if session.source else session.title
        title = one_line(title, max(out().width - 32, 20)) if out().is_terminal else title
        say((when(session.started, to_the_minute=True), "dim"), "  ", (session.id, "cyan"), f"  {title}")


def show(
    id: Annotated[str, Argument(metavar="ID", help="The id of a memory or a session, or the hash of a commit.")],
    as_json: Json = False,
) -> None:
    """Show a memory with its sources and history, or a session."""
    with open_memory() as memory:
        if id.startswith("s_"):
            _show_session(memory, id, as_json)
            return
        story = memory.show(id)
    if as_json:
        print_json(_story_as_json(story))
    else:
        _show_story(story)


def why(
    session: Annotated[str | None, Argument(metavar="SESSION", help="By default this worktree's last.")] = None,
    turn: Annotated[int | None, Option(metavar="N", help="Counted from 1; by default the last.")] = None,
    as_json: Json = False,
) -> None:
    """Show what an answer was given: core as it was, memories and tool results."""
    with open_memory() as memory:
        if not (session := session or memory.last_session()):
            raise InputError("There is no session here yet. Run `mem` to start one.")
        seen = memory.why(session, turn)
    groups = {"recalled": seen.recalled, "earlier": seen.earlier, "results": seen.results}
    if as_json:
        print_json(asdict(seen) | {name: [hits.as_json(hit) for hit in group] for name, group in groups.items()})
        return
    say((f"Turn {seen.turn} of ", "bold"), (seen.session, "cyan"))
    say(("Asked: ", "dim"), one_line(seen.asked, 300), indent=2)
    say(("Answered: ", "dim"), one_line(seen.answer, 300), indent=2)
    _title("Core, as it was")
    say(seen.core.strip() or "(empty)", indent=2)
    _section("Memories", seen.recalled)
    _section("Memories from earlier turns", seen.earlier)
    _section("Tool results and attachments", seen.results)


def graph(
    entity: Annotated[list[str], Argument(metavar="ENTITY", help="A name, a file or a symbol.")],
    as_of: AsOf = None,
    history: Annotated[bool, Option("--history", help="Also the relations that have ended.")] = False,
    as_json: Json = False,
) -> None:
    """List an entity's relations."""
    with open_memory() as memory:
        edges = memory.graph(" ".join(entity), last_moment_of(as_of) or (None if history else now()))
    if as_json:
        print_json(edges)
    elif not edges:
        note("No relation names that. `mem sleep` draws relations from your sessions.")
    else:
        for edge in edges:
            _show_edge(edge)


def log(as_json: Json = False) -> None:
    """List memory writes, approvals and erasures, newest first."""
    with open_memory() as memory:
        entries = memory.log()
        if as_json:
            print_json(entries)
            return
        texts = {hit.id: hit.text for hit in memory.known((*SAVED_KINDS, Kind.SUMMARY))}
        texts |= {item.hit.id: item.hit.text for item in memory.pending()}
        changes = {scope: _core_changes(memory, scope) for scope in Scope}
    if not entries:
        note("Nothing has been written yet.")
    for entry in entries:
        id = f"{entry.id}  " if entry.id else ""
        say(
            (when(entry.time, to_the_minute=True), "dim"),
            f"  {entry.action:<11}  ",
            (id, "cyan"),
            (", ".join(filter(None, ("global" if entry.scope is Scope.GLOBAL else "", entry.detail))), "dim"),
        )
        # The log itself holds no text, so what has been forgotten since has none here.
        if entry.action == "edit core":
            _show_lines(changes[entry.scope].get(entry.detail.partition(",")[0], []))
        elif entry.action != "forget" and entry.id in texts:
            _show_lines([(texts[entry.id], "")])


def _core_changes(memory: Memory, scope: Scope) -> dict[str, list[tuple[str, str]]]:
    """The lines that each revision removed and added, with their styles, under the log's name for it."""
    return {
        f"revision {number}": [
            (f"{sign} {line.removeprefix('- ')}", revisions.STYLES[sign]) for sign, line in lines if line[0] != "#"
        ]
        for number, lines in revisions.changed_lines(memory.core(scope).history()).items()
    }


def _show_lines(lines: Sequence[tuple[str, str]]) -> None:
    for text, style in lines[:LOGGED_LINES]:
        say((one_line(text, LOGGED_CHARACTERS), style), indent=2)
    if len(lines) > LOGGED_LINES:
        say((f"… and {len(lines) - LOGGED_LINES} more; `mem core log` shows them", "dim"), indent=2)


def _show_session(memory: Memory, id: str, as_json: bool) -> None:
    session, messages = memory.session(id), memory.transcript(id)
    if as_json:
        print_json(asdict(session) | {"messages": [hits.as_json(hit) for hit in messages]})
        return
    say((session.id, "cyan"), (f"  {when(session.started, to_the_minute=True)}", "dim"))
    for hit in messages:
        is_said = hit.role in (Role.USER, Role.ASSISTANT)
        say()
        say((hit.speaker or hit.role or hit.kind, "bold" if is_said else "dim"), "  ", (hit.id, "cyan"))
        say(hit.text if is_said else (head_and_tail(hit.text, SHOWN_OUTPUT), "dim"), indent=2)


def _story_as_json(story: Story) -> dict[str, object]:
    return hits.as_json(story.hit) | {
        "sources": [source.id for source in story.sources],
        "recorded": story.recorded,
        "valid_from": story.hit.time,
        "valid_to": story.valid_to,
        "replaced_by": story.replaced_by,
        "history": [fact.id for fact in story.history],
        "citations": story.citations,
        "relations": story.relations,
    }


def _show_story(story: Story) -> None:
    hit = story.hit
    hits.show_hit(hit, whole=True)
    facts = [f"origin {hit.origin}", f"recorded {when(story.recorded, to_the_minute=True)}"]
    if story.valid_to:
        facts.append(f"held until {when(story.valid_to, to_the_minute=True)}")
    if hit.session:
        facts.append(f"session {hit.session}")
    say()
    say((", ".join(facts), "dim"))
    if story.citations:
        _title("Code")
    for cited in story.citations:
        state = ("  holds", "green") if cited.holds else ("  changed or gone", "yellow")
        say(hits.code_name(cited), state, indent=2)
    if story.relations:
        _title("Relations")
    for edge in story.relations:
        say(edge.subject, (f" {edge.predicate} ", "dim"), edge.object, indent=2)
    _section("Sources", story.sources)
    _section("History", story.history)


def _show_edge(edge: Edge) -> None:
    interval = (
        f"{when(edge.valid_from)} to {when(edge.valid_to)}" if edge.valid_to else f"since {when(edge.valid_from)}"
    )
    say(
        (edge.subject, "bold"),
        f" {edge.predicate} ",
        (edge.object, "bold"),
        (f"  {interval}  ", "dim"),
        (edge.fact, "cyan"),
    )


def _section(title: str, group: Sequence[Hit]) -> None:
    if group:
        _title(title)
    for hit in group:
        hits.show_hit(hit, indent=2)


def _title(title: str) -> None:
    say()
    say((title, "bold"))
