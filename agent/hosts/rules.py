"""Stopping a host's call that breaks a rule in core."""

from collections.abc import Iterable
from pathlib import Path

from agent.hosts.calls import HostCall
from memory.core.breaches import broken_by
from memory.core.rules import rules_in
from memory.text.shorten import one_line

LONGEST_REASON = 2000


def refusal_of(call: HostCall, root: Path, cores: Iterable[str]) -> str:
    """The reason to refuse a call, or an empty string if it may go on."""
    rules = [rule for core in cores for rule in rules_in(core)]
    if not (broken := broken_by(rules, root, call.folder, call.command, call.edited)):
        return ""
    reason = one_line(" ".join(rule.text for rule in broken), LONGEST_REASON)
    return (
        f"Stopped by the user's rule in mem's core memory: {reason}\n"
        "Don't try it another way. Go on without it, and tell the user, who can do it by hand or lift the rule."
    )
