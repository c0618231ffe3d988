"""`mem forget`"""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

from cli.commands import options
from cli.commands.options import AllRepos, Json, Yes
from memory import Target

MANY = 50
"""More matches than this suggest a phrase that is commoner than its author thought."""


def forget(
    what: Annotated[
        list[str] | None,
        Argument(metavar="ID|PHRASE", help="The id of a memory, or whole words in any case, spacing or markup."),
    ] = None,
    substring: Annotated[bool, Option("--substring", help="Match the phrase inside longer words too.")] = False,
    session: Annotated[str | None, Option("--session", metavar="SESSION", help="Erase a whole session.")] = None,
    before: Annotated[str | None, Option(metavar="DATE", help="Erase all from before this day.")] = None,
    keep_facts: Annotated[
        bool, Option("--keep-facts", help="With --session or --before: keep facts and procedures.")
    ] = False,
    everything: Annotated[bool, Option("--all", help="Erase all of this repository's memory.")] = False,
    all_repos: AllRepos = False,
    local: Annotated[bool, Option("--local", help="Erase on this machine alone, and stop syncing that store.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Only show what would go.")] = False,
    full: Annotated[bool, Option("--full", help="Preview every line, not only a screenful.")] = False,
    yes: Yes = False,
    force: Annotated[bool, Option("--force", help=f"With --yes: go ahead even with over {MANY} matches.")] = False,
    as_json: Json = False,
) -> None:
    """Erase something for good, with all that was derived from it."""
    if what and not (session or before or everything):
        target = Target.of(" ".join(what), substring=substring, keep_facts=keep_facts, all_repos=all_repos)
    else:
        phrase = " ".join(what) if what else None
        target = Target(phrase, None, session, options.start_of(before), everything, substring, keep_facts, all_repos)
    from cli.commands.erasing import erase

    erase(
        replace(target, local=local), dry_run=dry_run, full=full, yes=yes, most=None if force else MANY, as_json=as_json
    )
