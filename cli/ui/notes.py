"""How working notes and the to-do list are printed."""

from collections.abc import Iterable

from cli.ui.console import Piece, say
from memory import Hit
from memory.sessions.notes import TODO, Item, items_in

CHECKBOXES = {"pending": ("☐", ""), "in_progress": ("▸", "bold"), "done": ("✓", "dim")}


def checklist_line(note: str, item: Item) -> list[Piece]:
    mark, style = CHECKBOXES[item.status] if note == TODO else ("-", "")
    return [(f"{mark} {item.text}", style)]


def show_notes(notes: Iterable[Hit]) -> None:
    for note in notes:
        say((note.speaker or "", "bold"))
        for item in items_in(note.text):
            say(*checklist_line(note.speaker or "", item), indent=2)
