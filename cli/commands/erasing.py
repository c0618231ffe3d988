"""Previewing an erasure, asking about it, and showing its receipt. `mem forget` and the REPL share this."""

from typer import Exit

from cli.actions.forget import Forgotten, forget_and_sync, sections
from cli.bootstrap import open_all
from cli.ui import keyboard
from cli.ui.console import note, print_json, say, say_exactly, warn
from cli.ui.forget_preview import show_doubts, show_preview, staying, tally
from memory import InputError, MemError, Memory, Target
from memory.forget.doubts import doubts_of
from memory.forget.plan import Plan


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
        forgotten = forget_and_sync(memory, opened.settings.sync, target)
    receipt = forgotten.receipt
    if as_json:
        _warn_of_sync(forgotten)
        print_json(receipt)
    else:
        show_doubts(unseen)
        show_receipt(forgotten)
    if receipt.still_shared and not receipt.still_in:
        raise MemError("The team's server still has a copy. Once it can be reached, `mem doctor` deletes that.")
    if not receipt.verified:
        where = ", ".join(map(str, receipt.still_in)) or "the store"
        raise MemError(f"Erased text may still be in {where}. Delete any copy there, then run `mem doctor --repair`.")


def show_receipt(forgotten: Forgotten) -> None:
    _warn_of_sync(forgotten)
    for section in sections(forgotten):
        if section.title:
            say((section.title, section.style), f": {section.text}")
        else:
            say((section.text, section.style))
        for path in section.paths:
            say_exactly(f"  {path}")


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


def _warn_of_sync(forgotten: Forgotten) -> None:
    for message in forgotten.sync_warnings:
        warn(message)
