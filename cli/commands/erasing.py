"""Previewing an erasure, asking about it, and showing its receipt. `mem forget` and the REPL share this."""

from dataclasses import replace

from typer import Exit

from cli.bootstrap import Opened, open_all
from cli.commands.sync import show_machines_behind
from cli.ui import keyboard
from cli.ui.console import counted, note, print_json, say, warn
from cli.ui.forget_preview import show_doubts, show_preview, staying, tally
from cli.ui.transcripts import show_transcripts
from memory import InputError, MemError, Memory, Receipt, Target
from memory.forget.doubts import doubts_of
from memory.forget.plan import DAMAGED_COPY, Plan

OUT_OF_REACH = "Out of reach: the work tree, git history, imported originals, backups, and what a provider was sent."


def erase(target: Target, *, dry_run: bool, full: bool, yes: bool, most: int | None, as_json: bool) -> None:
    """With `yes`, a phrase that has more than `most` matches is refused."""
    with open_all() as opened:
        memory = opened.memory
        if not dry_run:
            memory.require_user("forget")
        plan = memory.preview(target)
        if not plan:
            is_by_word = target.phrase and not target.substring
            hint = " Phrases match whole words; --substring matches inside them." if is_by_word else ""
            if memory.has_synced and not target.local:
                hint += " If it is on another machine, run `mem sync` first, or forget it there."
            raise MemError(f"Nothing in memory matches, so nothing was erased.{hint}")
        if dry_run:
            if as_json:
                print_json(_as_json(memory, plan))
            else:
                show_preview(memory, plan, full=full)
            return
        if not yes:
            _ask(memory, plan, as_json, full)
        elif target.phrase and most and plan.matches > most:
            raise InputError(f"{plan.matches:,} memories match. Look at them with --dry-run, then add --force.")
        unseen = doubts_of(plan) if yes and not as_json else []
        receipt = _passed_on(opened, target, memory.forget(target))
    if as_json:
        print_json(receipt)
    else:
        show_doubts(unseen)
        _show_receipt(receipt, any(part.store.db.encrypted for part in plan.stores))
    if receipt.still_shared and not receipt.still_in:
        raise MemError("The team's server still has a copy. Once it can be reached, `mem doctor` deletes that.")
    if not receipt.verified:
        where = ", ".join(map(str, receipt.still_in)) or "the store"
        raise MemError(f"Erased text may still be in {where}. Delete any copy there, then run `mem doctor --repair`.")


def _passed_on(opened: Opened, target: Target, receipt: Receipt) -> Receipt:
    """Sync at once, so that the place in between loses the text too."""
    if not opened.memory.has_synced:
        return receipt
    if target.local:
        note("Your other machines keep it, and what lost something here no longer syncs. See `mem sync --help`.")
        return receipt
    from memory.sync.run import Options

    try:
        if not opened.settings.sync:
            raise MemError("sync_url is not set.")
        result = opened.memory.sync(opened.settings.sync, Options(all_repos=target.all_repos))
    except MemError as error:
        warn(f"The place that you sync through keeps its encrypted copy until the next sync. {error}")
        return receipt
    for message in (*result.skipped, *result.warnings):
        warn(message)
    return replace(receipt, not_synced=result.not_synced)


def confirm(memory: Memory, plan: Plan, *, full: bool = False) -> bool:
    if not plan:
        note("Nothing in memory matches.")
        return False
    with keyboard.on_screen():
        show_preview(memory, plan, full=full)
    return keyboard.confirm("Erase for good?")


def _ask(memory: Memory, plan: Plan, as_json: bool, full: bool) -> None:
    if not keyboard.can_ask():
        raise InputError(f"This would erase {tally(plan.counts)}. See it with --dry-run, or confirm with --yes.")
    if not (keyboard.confirm(f"Erase {tally(plan.counts)} for good?") if as_json else confirm(memory, plan, full=full)):
        note("Nothing was erased.")
        raise Exit(1)


def _as_json(memory: Memory, plan: Plan) -> dict[str, object]:
    ids = [cut.entry.id for cut in plan.cuts]
    return {"erased": [], "verified": False, "would_erase": ids, "counts": plan.counts, "stays": staying(memory, plan)}


def _show_receipt(receipt: Receipt, is_encrypted: bool) -> None:
    say(f"Erased {tally(receipt.counts)}.")
    if DAMAGED_COPY in receipt.counts:
        say("The damaged database that `mem doctor --repair` kept was deleted whole.")
    if receipt.withdrawn:
        say(f"Deleted from the team's server: {', '.join(receipt.withdrawn)}. Its own files may keep traces.")
    if receipt.still_shared:
        say(("Still on the team's server", "red"), f": {', '.join(receipt.still_shared)}. mem will try again.")
    if receipt.verified and is_encrypted:
        checked = "its rows are gone, and the database was rewritten. That is encrypted, so its bytes were not scanned"
        say(("Verified", "green"), f": {checked}.")
    elif receipt.verified:
        say(("Verified", "green"), f": a scan of {counted(receipt.files_scanned, 'file')} found none of it.")
    show_transcripts(receipt.transcripts)
    show_machines_behind(receipt.not_synced)
    say((OUT_OF_REACH, "dim"))
