"""Forgetting and then syncing, and what the receipt says. Each front draws the receipt in its own way."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from cli.ui.console import counted
from cli.ui.forget_preview import tally
from memory import MemError, Memory, Receipt, Target
from memory.forget.plan import DAMAGED_COPY
from memory.sync import SyncSettings, not_yet_erased

OUT_OF_REACH = "the work tree, git history, imported originals, backups, and what a provider was sent"
ONLY_HERE = "Your other machines keep it, and what lost something here no longer syncs. See `mem sync --help`."


@dataclass(frozen=True)
class Forgotten:
    receipt: Receipt
    sync_warnings: tuple[str, ...]
    is_encrypted: bool


@dataclass(frozen=True)
class Section:
    text: str
    title: str = ""
    style: str = ""
    """The terminal's style for the title, or for the text if there is no title."""
    paths: tuple[str, ...] = ()


def forget_and_sync(memory: Memory, settings: SyncSettings | None, target: Target) -> Forgotten:
    """It syncs at once, so that the sync folder or database loses the text too."""
    receipt, warnings = memory.forget(target), tuple[str, ...]()
    if memory.has_synced:
        receipt, warnings = (receipt, (ONLY_HERE,)) if target.local else _sync(memory, settings, target, receipt)
    return Forgotten(receipt, warnings, any(store.db.encrypted for store in memory.stores))


def sections(forgotten: Forgotten, out_of_reach: str = OUT_OF_REACH) -> Iterator[Section]:
    """What went, and everywhere that the text may still be. Lists are whole, since nobody can ask again."""
    receipt = forgotten.receipt
    yield Section(f"Erased {tally(receipt.counts)}.")
    if DAMAGED_COPY in receipt.counts:
        yield Section("The damaged database that `mem doctor --repair` kept was deleted whole.")
    if receipt.withdrawn:
        yield Section(
            f"{', '.join(receipt.withdrawn)}. Its own files may keep traces.", "Deleted from the team's server"
        )
    if receipt.still_shared:
        yield Section(f"{', '.join(receipt.still_shared)}. mem will try again.", "Still on the team's server", "red")
    yield from _verification(receipt, forgotten.is_encrypted)
    if receipt.transcripts:
        text = "other agents keep the text in these transcripts, until you delete them."
        yield Section(text, "Out of reach", "yellow", tuple(map(str, receipt.transcripts)))
    if receipt.not_synced:
        yield Section(not_yet_erased(receipt.not_synced), style="yellow")
    yield Section(f"Out of reach: {out_of_reach}.", style="dim")


def _sync(
    memory: Memory, settings: SyncSettings | None, target: Target, receipt: Receipt
) -> tuple[Receipt, tuple[str, ...]]:
    from memory.sync.run import Options

    try:
        if not settings:
            raise MemError("sync_url is not set.")
        result = memory.sync(settings, Options(all_repos=target.all_repos))
    except MemError as error:
        return receipt, (f"The sync folder or database keeps its encrypted copy until the next sync. {error}",)
    return replace(receipt, not_synced=result.not_synced), (*result.skipped, *result.warnings)


def _verification(receipt: Receipt, is_encrypted: bool) -> Iterator[Section]:
    if receipt.verified and is_encrypted:
        text = "its rows are gone, and the database was rewritten. That is encrypted, so its bytes were not scanned."
        yield Section(text, "Verified", "green")
    elif receipt.verified:
        yield Section(f"a scan of {counted(receipt.files_scanned, 'file')} found none of it.", "Verified", "green")
    elif receipt.still_in:
        text = "the text may still be in these files. Delete any copy there, then run `mem doctor --repair`."
        yield Section(text, "Not verified", "red", tuple(map(str, receipt.still_in)))
    elif not receipt.still_shared:
        yield Section("the text may still be in the store. Run `mem doctor --repair`.", "Not verified", "red")
