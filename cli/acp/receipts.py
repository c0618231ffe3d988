"""What an editor is told after a forget: what went, and everywhere that the text may still be."""

from collections.abc import Sequence

from cli.acp import markdown
from cli.ui.forget_preview import tally
from memory import MemError, Memory, Receipt
from memory.sync import SyncSettings, not_yet_erased

OUT_OF_REACH = (
    "Out of reach: this editor's copy of the conversation, the work tree, git history, imported originals, backups, "
    "and what a provider was sent."
)


def pass_on(memory: Memory, settings: SyncSettings | None) -> list[str]:
    """Sync at once, so that the place in between loses the text too. Returns what the user should know of that."""
    if not memory.has_synced:
        return []
    from memory.sync.run import Options

    try:
        if not settings:
            raise MemError("sync_url is not set.")
        result = memory.sync(settings, Options())
    except MemError as error:
        return [f"The place that you sync through keeps its encrypted copy until the next sync. {error}"]
    return [*result.skipped, *result.warnings, *([not_yet_erased(result.not_synced)] if result.not_synced else [])]


def described(receipt: Receipt, of_sync: Sequence[str]) -> str:
    check = "That was verified." if receipt.verified else "**That could not be verified.** Run `mem doctor`."
    places = {
        "It may still be in": receipt.still_in,
        "Deleted from the team's server": receipt.withdrawn,
        "Still on the team's server, until mem can reach it": receipt.still_shared,
        "Other agents keep the text in these transcripts, until you delete them": receipt.transcripts,
    }
    return "".join(
        (
            f"Erased {tally(receipt.counts)}. {check}\n\n",
            *(markdown.section(title, markdown.listed(map(str, items))) for title, items in places.items()),
            *(f"{markdown.escaped(message)}\n\n" for message in of_sync),
            OUT_OF_REACH,
        )
    )
