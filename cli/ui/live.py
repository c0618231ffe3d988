"""Showing a turn in a terminal while it happens."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache

from rich.console import Group
from rich.text import Text as RichText
from rich.theme import Theme

from agent import events
from agent.events import Event
from cli.ui.console import Piece, out, safe, styled
from cli.ui.diff import show_diff
from cli.ui.markdown import end_of, lines_of, split_settled
from cli.ui.plain import Display, named
from memory.text.shorten import one_line

OUTPUT_LINES = 6
OUTPUT_LINES_SIDE_BY_SIDE = 2
OUTPUT_CHARACTERS = 2400
DIFF_LINES = 30
FRAMES_PER_SECOND = 10
SECONDS_WORTH_TELLING = 3
SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
THEME = Theme({"markdown.code": "cyan"})


@dataclass(frozen=True)
class Activity:
    label: str
    output: str = ""
    started: float = field(default_factory=time.monotonic)


class LiveDisplay(Display):
    """What is settled is printed for good. What is still changing is the `frame`, which another thread draws."""

    def __init__(self, on_change: Callable[[], object] = tuple, *, needs_gap: bool = False) -> None:
        super().__init__(out(), prints_answer=False)
        self._on_change = on_change
        self._markup = ""
        self._waiting = Activity("working")
        self._running: dict[str, Activity] = {}
        self._shown_diffs: list[str] = []
        self._needs_gap = needs_gap
        self.console.push_theme(THEME)

    def show(self, event: Event) -> None:
        match event:
            case events.Text(text=text):
                settled, self._markup = split_settled(self._markup + text)
                self._print_markdown(settled)
                self._waiting = replace(self._waiting, label="working")
                self._on_change()
            case events.Thinking():
                self._waiting = replace(self._waiting, label="thinking")
            case events.Replied():
                self._flush()
            case events.Retrying():
                self._markup = ""
                super().show(event)
            case events.Steered():
                self._needs_gap = True
                super().show(event)
            case events.ToolStarted():
                self._running[event.call_id] = Activity(f"{event.name} {event.subject}")
                super().show(event)
            case events.ToolOutput(text=text, call_id=id) if call := self._running.get(id):
                self._running[id] = replace(call, output=(call.output + text)[-OUTPUT_CHARACTERS:])
            case events.ToolFinished():
                self._finish(event)
            case _:
                super().show(event)

    def frame(self) -> list[RichText]:
        if running := list(self._running.values()):
            lines = OUTPUT_LINES if len(running) == 1 else OUTPUT_LINES_SIDE_BY_SIDE
            return [row for call in running for row in (self._spinning(call), *self._tail(call, lines))]
        if markup := self._markup.strip() and self._markup:
            height = max(self.console.height - 2, 1)
            lines_so_far = _drawn(end_of(markup, height), self.console.width)
            return [*self._gap(), *lines_so_far, self._spinning(self._waiting)][-height:]
        return [self._spinning(self._waiting)]

    def after_question(self, diff: str) -> None:
        self._shown_diffs.append(diff)
        if len(self._running) == 1:
            self._running.update({id: replace(call, started=time.monotonic()) for id, call in self._running.items()})

    def close(self, *, is_complete: bool) -> None:
        self._flush()
        for id, call in self._calls.items():
            self._line(("✗ ", "red"), *named(call))
            self._print(self._tail(self._running.get(id, self._waiting), OUTPUT_LINES))
        self.console.pop_theme()

    def _finish(self, event: events.ToolFinished) -> None:
        call, self._waiting = self._running.pop(event.call_id), Activity("working")
        super().show(event)
        # A subagent's output is only a list of its steps, and its diff is that of all its edits.
        is_a_task, diff = event.name == "task", event.diff
        if event.failed or not is_a_task:
            self._print(self._tail(call, OUTPUT_LINES))
        while self._shown_diffs:
            diff = diff.replace(self._shown_diffs.pop(), "", 1)
        show_diff(diff, DIFF_LINES, names_files=is_a_task)

    def _line(self, *pieces: Piece, end: Piece = "") -> None:
        self._needs_gap = True
        super()._line(*pieces, end=end)

    def _flush(self) -> None:
        markup, self._markup = self._markup, ""
        self._print_markdown(markup)

    def _print_markdown(self, markup: str) -> None:
        if markup.strip() and (lines := lines_of(self.console, markup)):
            self._print([*self._gap(), *lines])
            self._needs_gap = True

    def _print(self, lines: list[RichText]) -> None:
        if lines:
            self.console.print(Group(*lines))

    def _gap(self) -> list[RichText]:
        return [RichText()] if self._needs_gap else []

    def _tail(self, call: Activity, count: int) -> list[RichText]:
        lines = [RichText(f"  {line}", "dim") for line in safe(call.output).expandtabs().rstrip().splitlines()[-count:]]
        for line in lines:
            line.truncate(self.console.width, overflow="ellipsis")
        return lines

    def _spinning(self, activity: Activity) -> RichText:
        label = one_line(safe(activity.label), max(self.console.width - 12, 10))
        if (seconds := time.monotonic() - activity.started) >= SECONDS_WORTH_TELLING:
            label += f" {seconds:.0f} s"
        return styled((SPINNER[int(seconds * FRAMES_PER_SECOND) % len(SPINNER)], "cyan"), (f" {label}", "dim"))


@lru_cache(maxsize=1)
def _drawn(markup: str, _width: int) -> list[RichText]:
    """Most frames differ only in the spinner, or in what is being typed."""
    return lines_of(out(), markup)
