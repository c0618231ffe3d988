"""Importing files, of which some may be exports."""

from collections.abc import Sequence
from pathlib import Path

from memory.errors import InputError
from memory.export import reading
from memory.export.merge import Merge, Merged
from memory.home.stores import Stores
from memory.importers import checkout, files
from memory.importers.detect import Special
from memory.text.reader import Source
from memory.types import Imported, Progress, Scope
from memory.writes import operations

IDS_NAMED = 10
LINES_BETWEEN_REPORTS = 200


def import_paths(
    stores: Stores,
    paths: Sequence[Path],
    progress: Progress | None = None,
    *,
    trust: bool = False,
    include_forgotten: bool = False,
) -> Imported:
    """An export speaks as the user. So it counts only if it is named, and one that git tracks only with `trust`."""
    formats = files.formats_in(paths)
    exports = [path for path in paths if formats.get(path) is Special.EXPORT]
    for path in exports:
        if not trust and checkout.is_tracked(path):
            raise InputError(
                f"{path} is an export that git tracks, so it may be someone else's. It would write core, and speak "
                "as you. Nothing was imported. If it is yours, add --trust."
            )
        reading.check_version(Source(path))
    others = {path: format for path, format in formats.items() if path not in exports}
    result = files.import_files(
        stores.repo.db, stores.place.root, others, stores.warn, progress, include_forgotten=include_forgotten
    )
    return sum((_import_export(stores, path, progress, include_forgotten) for path in exports), result)


def _import_export(stores: Stores, path: Path, progress: Progress | None, include_forgotten: bool) -> Imported:
    """All of it or, if interrupted, none: its records refer to each other."""
    skips = files.Skips(stores.warn)
    source = Source(path, skips.add)
    with operations.transaction(stores):
        merge = Merge(stores, lambda line, reason: skips.add(path, line, reason), include_forgotten=include_forgotten)
        for record in reading.records(source, stores.warn):
            merge.add(source.line, record)
            if progress and source.line % LINES_BETWEEN_REPORTS == 0:
                progress("Importing", source.position, source.size)
        merged = merge.finish()
    if progress:
        progress("Importing", source.size, source.size)
    _warn_of_what_is_left(stores, merged)
    added = tuple((scope, line) for scope in Scope for line in merged.cores[scope].added)
    return Imported(merged.changed + len(added), skips.close(), added, merged.forgotten)


def _warn_of_what_is_left(stores: Stores, merged: Merged) -> None:
    for scope, core in merged.cores.items():
        if core.left_out:
            name = "Global core" if scope is Scope.GLOBAL else "Core"
            stores.warn(
                f"{name} was left as it is: the export's new lines don't fit in its {stores[scope].core.limit:,} "
                "characters. Shorten it with `mem core edit`, or raise the limit, and import again. They are:"
                + "".join(f"\n  {line}" for line in core.left_out)
            )
    if ids := merged.forgotten_there:
        more = f" and {len(ids) - IDS_NAMED:,} more" if len(ids) > IDS_NAMED else ""
        stores.warn(
            f"Forgotten where the export was made, but still here: {', '.join(ids[:IDS_NAMED])}{more}. "
            "An import erases nothing; `mem forget ID` does."
        )
