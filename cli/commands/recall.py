"""`mem recall`"""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

from typer import Argument, Option

from cli.actions.search import filtered, last_moment_of
from cli.bootstrap import Opened, model_of, open_all
from cli.commands import options
from cli.commands.options import MOST, AllRepos, AsOf, Json
from cli.ui import hits as render
from cli.ui.console import note, print_json, say
from memory import Hit, Kind, Memory, Mode, Search
from memory.text.encoding import decode
from memory.text.shorten import one_line

Searchable = Literal["message", "fact", "procedure", "summary", "commit", "document"]
NO_COMMITS = "No hits so far, but this repository's commits are not in memory yet. Run `mem import --git` to add them."


def recall(
    query: Annotated[
        list[str],
        Argument(
            metavar="QUERY",
            help="Words, a question or a whole bug report. With -, each line of standard input is a query.",
        ),
    ],
    k: Annotated[int, Option("-k", min=1, max=MOST, metavar="N", help="How many hits.")] = 10,
    kind: Annotated[Searchable | None, Option(help="Only this kind.")] = None,
    since: Annotated[str | None, Option(metavar="DATE", help="From this day on.")] = None,
    until: Annotated[str | None, Option(metavar="DATE", help="Up to and including this day.")] = None,
    as_of: AsOf = None,
    file: Annotated[str | None, Option(metavar="PATH", help="Only what is about this file or folder.")] = None,
    all_repos: AllRepos = False,
    mode: Annotated[Mode, Option(help="How to search.")] = Mode.HYBRID,
    by: Annotated[Literal["message", "session"], Option(help="With session: each session's best hit.")] = "message",
    auto: Annotated[bool, Option("--auto", help="Just what a turn would be shown unasked.")] = False,
    answer: Annotated[bool, Option("--answer", help="Have the model answer from the hits, citing them.")] = False,
    as_json: Json = False,
) -> None:
    """Search this repository's memory."""
    moment = last_moment_of(as_of)
    search = Search("", k, mode, (Kind(kind),) if kind else (), by_session=by == "session", auto=auto)
    with open_all() as opened:
        memory, is_batch = opened.memory, query == ["-"]
        search = filtered(search, since, until, options.from_root(memory, file) if file else None)
        for text in _lines() if is_batch else [" ".join(query)]:
            is_blank = is_batch and not text
            hits = [] if is_blank else memory.search(replace(search, query=text), as_of=moment, all_repos=all_repos)
            if is_batch and not as_json:
                say((f"? {text}", "bold"))
            if answer and not is_blank:
                _answer(opened, text, hits, as_json)
            elif as_json:
                print_json([render.as_json(hit) for hit in hits])
            elif hits and search.by_session:
                _show_sessions(hits, text)
            elif hits:
                render.show_hits(hits, text)
            else:
                note(NO_COMMITS if _missed_commits(memory, search) else "Nothing found.")


def _missed_commits(memory: Memory, search: Search) -> bool:
    wants_commits = not search.by_session and (not search.kinds or Kind.COMMIT in search.kinds)
    return wants_commits and search.mode is not Mode.GRAPH and memory.lacks_commits()


def _show_sessions(hits: list[Hit], query: str) -> None:
    for number, hit in enumerate(hits):
        if number:
            say()
        say(("session ", "bold"), (hit.session or "", "cyan"), (f"  {one_line(hit.session_ref or '', 80)}", "dim"))
        render.show_hit(hit, query, indent=2)


def _lines() -> Iterator[str]:
    return (decode(line).strip() for line in sys.stdin.buffer)


def _answer(opened: Opened, question: str, hits: list[Hit], as_json: bool) -> None:
    from agent.answer import answer
    from agent.events import Replied
    from cli.ui.display import display_for

    text = ""
    with display_for(is_quiet=as_json) as display:
        for event in answer(model_of(opened.settings), question, hits):
            display.show(event)
            if isinstance(event, Replied):
                text = event.text
                opened.spent.append(event.usage)
    cited = [hit for hit in hits if hit.id in text]
    if as_json:
        print_json({"answer": text, "cited": [hit.id for hit in cited], "hits": [render.as_json(hit) for hit in hits]})
    elif cited:
        say()
        render.show_hits(cited, question)
