"""`/permissions`"""

from cli.repl.protocol import Repl
from cli.ui.console import note, say
from cli.ui.picker import Row, pick


def permissions(repl: Repl, argument: str) -> None:
    """Show what is allowed without asking, and remove a rule"""
    granted, position = repl.assistant.permissions, 0
    while rules := granted.rules():
        rows = [
            Row(
                "Always allowed in this repository" if rule.is_stored else "Allowed until mem exits",
                rule.text,
                {"r": "remove"},
            )
            for rule in rules
        ]
        if not (choice := pick(rows, position, f"Mode: {granted.label}")):
            break
        position, _ = choice
        granted.remove(rules[position])
        note(f"Removed: {rules[position].text}")
    say(("Mode: ", "dim"), granted.label)
    if len(granted.modes) > 1:
        note(f"Shift-Tab goes through {', '.join(mode.label for mode in granted.modes)}.")
    if rules:
        say(("Allowed without asking: ", "dim"), ", ".join(rule.text for rule in rules))
    else:
        note("There are no rules. Answering a question with `a` adds one.")
