"""A list on the whole screen, in which a key acts on the chosen row."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from prompt_toolkit import prompt
from prompt_toolkit.application import Application
from prompt_toolkit.data_structures import Point
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import FormattedTextControl, HSplit, Layout, ScrollOffsets, Window
from prompt_toolkit.utils import is_dumb_terminal

from cli.ui import keyboard
from cli.ui.console import out, safe, say, styled
from cli.ui.pinned import ESCAPE_SECONDS
from memory.text.shorten import one_line

MOVES = {"up": -1, "k": -1, "down": 1, "j": 1, "pageup": -10, "pagedown": 10}
DETAIL_LINES = 6
DETAIL_CHARACTERS = 2000
ENTER = "enter"
LISTED_PLAINLY = 30


@dataclass(frozen=True)
class Row:
    group: str
    text: str
    keys: Mapping[str, str] = field(default_factory=dict)
    """What each key does to it."""
    about: str = ""


def pick(rows: Sequence[Row], start: int = 0, message: str = "") -> tuple[int, str] | None:
    """The number of a row and the key that was pressed on it, or None if the user left."""
    if is_dumb_terminal():
        return _pick_by_number(rows, start)
    chosen = min(start, len(rows) - 1)
    headings = [number == 0 or rows[number - 1].group != row.group for number, row in enumerate(rows)]
    bindings = KeyBindings()

    def listing() -> StyleAndTextTuples:
        lines: StyleAndTextTuples = []
        for number, row in enumerate(rows):
            lines += [("bold ansicyan", f"{row.group}\n")] if headings[number] else []
            text = one_line(safe(row.text), max(out().width - 3, 10))
            lines.append(("reverse", f"› {text}\n") if number == chosen else ("", f"  {text}\n"))
        return lines

    def detail() -> StyleAndTextTuples:
        return [("ansibrightblack", safe(rows[chosen].about) + "\n"), ("", _wrapped(rows[chosen].text))]

    def help_line() -> StyleAndTextTuples:
        keys = {**rows[chosen].keys, "↑↓": "move", "q": "leave"}
        return [part for key, meaning in keys.items() for part in (("bold ansicyan", key), ("", f" {meaning}  "))]

    @bindings.add("<any>")
    def press(event: KeyPressEvent) -> None:
        nonlocal chosen
        key = str(getattr(event.key_sequence[0].key, "value", event.data))
        key = ENTER if key in ("c-m", "c-j") else key
        if key in MOVES:
            chosen = max(min(chosen + MOVES[key], len(rows) - 1), 0)
        elif key in ("q", "escape", "c-c", "c-d"):
            event.app.exit()
        elif key in rows[chosen].keys:
            event.app.exit(result=(chosen, key))

    for name in (*MOVES, ENTER, "escape", "c-c", "c-d"):
        bindings.add(name, eager=True)(press)
    control = FormattedTextControl(
        listing, show_cursor=False, get_cursor_position=lambda: Point(0, chosen + sum(headings[: chosen + 1]))
    )
    screen = HSplit(
        [
            Window(control, scroll_offsets=ScrollOffsets(top=1)),
            Window(height=1, char="─", style="ansibrightblack"),
            Window(FormattedTextControl(detail), height=DETAIL_LINES, wrap_lines=True),
            Window(FormattedTextControl([("ansiyellow", safe(message))]), height=1),
            Window(FormattedTextControl(help_line), height=1),
        ]
    )
    app = Application[tuple[int, str] | None](Layout(screen), key_bindings=bindings, full_screen=True)
    app.ttimeoutlen = ESCAPE_SECONDS
    return app.run()


def _pick_by_number(rows: Sequence[Row], start: int) -> tuple[int, str] | None:
    first = max(start + 1 - LISTED_PLAINLY, 0)
    numbered = {str(number + 1): row for number, row in enumerate(rows[first : first + LISTED_PLAINLY], first)}
    for number, row in numbered.items():
        say(f"{number:>3}  ", one_line(f"{row.group}: {row.text}", out().width - 5))
    with suppress(EOFError):
        number = prompt("Which number? (Enter to leave) ").strip()
        if number in numbered:
            key = keyboard.choose("What now?", {**numbered[number].keys, "q": "leave"}, escape="q", enter=ENTER)
            return None if key == "q" else (int(number) - 1, key)
    return None


def _wrapped(text: str) -> str:
    return "\n".join(line.plain.rstrip() for line in styled(text[:DETAIL_CHARACTERS]).wrap(out(), out().width))
