"""Asking the user's permission for an edit or a command."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Protocol

from cli.ui.console import note, say, say_exactly
from cli.ui.diff import show_diff

if TYPE_CHECKING:
    from agent.workspace.permissions import Answer, Question


class Asker(Protocol):
    def choose(self, question: str, choices: Mapping[str, str]) -> str:
        """The key of the choice that was made."""

    def ask_for_text(self, question: str) -> str: ...


def ask(question: "Question", asker: Asker) -> "Answer":
    from agent.workspace.permissions import Answer, Choice

    _show(question)
    key = asker.choose("Allow?", {"y": "once", **({"a": "always"} if question.always else {}), "n": "no"})
    if key != "n":
        note("Allowed from now on." if key == "a" else "Allowed.")
        return Answer(Choice.ALWAYS if key == "a" else Choice.ONCE)
    reason = asker.ask_for_text("What should it do instead? (Enter to skip)")
    note(f"Refused: {reason}" if reason else "Refused.")
    return Answer(Choice.NO, reason)


def _show(question: "Question") -> None:
    say()
    say((question.title, "bold yellow"))
    if question.is_diff:
        show_diff(question.detail, names_files=False)
    else:
        for line in question.detail.split("\n"):
            say_exactly("  ", (line, "bold"))
    if question.always:
        say((f"Always: {question.always}.", "dim"))
