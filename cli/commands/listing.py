"""`mem list`"""

from typing import Annotated, Literal

from typer import Option

from cli.bootstrap import open_memory
from cli.commands.options import AllRepos, Json, from_root
from cli.ui import hits
from cli.ui.console import note, print_json
from memory import Hit, Kind, Origin, Status
from memory.types import SAVED_KINDS

Listable = Literal["fact", "procedure", "summary", "commit", "document"]


def list_(
    kind: Annotated[Listable | None, Option(help="By default, facts and procedures.")] = None,
    status: Annotated[Status | None, Option(help="By default, those that hold: current and stale.")] = None,
    origin: Annotated[Origin | None, Option(help="Only those of this origin.")] = None,
    file: Annotated[str | None, Option(metavar="PATH", help="Only those about this file or folder.")] = None,
    all_repos: AllRepos = False,
    as_json: Json = False,
) -> None:
    """List what memory knows, here and globally, newest first."""
    kinds = (Kind(kind),) if kind else SAVED_KINDS
    with open_memory() as memory:
        if status is Status.PENDING:
            found = [item.hit for item in reversed(memory.pending()) if not kind or item.hit.kind in kinds]
        else:
            found = memory.known(kinds, all_repos=all_repos)
        path = file and from_root(memory, file)
    statuses = [status] if status else [Status.CURRENT, Status.STALE]
    found = [hit for hit in found if hit.status in statuses and origin in (None, hit.origin) and _is_about(hit, path)]
    if as_json:
        print_json([hits.as_json(hit) for hit in found])
    elif found:
        hits.show_hits(found)
    else:
        note("There are none. `mem core` shows the rules, and `mem recall` searches past sessions too.")


def _is_about(hit: Hit, path: str | None) -> bool:
    return path in (None, ".") or any(f"{file}/".startswith(f"{path}/") for file in hit.files)
