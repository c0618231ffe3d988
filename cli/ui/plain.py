"""Showing the agent's events: a line for each, as a pipe or a log wants them."""

from rich.console import Console

from agent import events
from agent.events import Event
from cli.ui.console import Piece, print_text, say, show_typed, styled
from cli.ui.notes import checklist_line
from memory import Status


class Display:
    """The answer goes to standard output once it is whole, and a line for each other event to standard error."""

    def __init__(self, console: Console, *, prints_answer: bool = True) -> None:
        self.console = console
        self._prints_answer = prints_answer
        self._calls: dict[str, events.ToolStarted] = {}
        """Those that are running, by id."""
        self.command_mark = "mem "
        """What a command that it points to starts with."""
        self._said = ""

    def show(self, event: Event) -> None:
        match event:
            case events.Replied(text=text):
                self._said = text
            case events.Recalled(hits=hits):
                stale = sum(hit.status is Status.STALE for hit in hits)
                count = (f"◇ recalled {len(hits)}", "magenta"), (f", {stale} stale" if stale else "", "yellow")
                self._line(*count, (f"  {hits[0].text}", "dim"), end=(f"  {self.command_mark}why", "dim"))
            case events.ToolStarted():
                if self._said.strip():
                    say(self._said.strip(), to=self.console)
                self._said, self._calls = "", self._calls | {event.call_id: event}
            case events.ToolFinished():
                self._finish_call(event)
            case events.Remembered():
                self._show_write(event)
            case events.Noted(name=name, items=items):
                self._line((f"◆ {name}", "magenta"), ("" if items else "  cleared", "dim"))
                for item in items:
                    self._line("  ", *checklist_line(name, item))
            case events.Retrying(reason=reason, attempt=attempt, seconds=seconds):
                say((f"{reason}. Retry {attempt} in {seconds:.0f} s.", "yellow"), to=self.console)
            case events.Steered(text=text):
                show_typed(text, self.console)
            case events.Notice(text=text):
                say((text, "dim"), to=self.console)

    def after_question(self, diff: str) -> None:
        """A `diff` that was shown with the question is not shown again."""

    def close(self, *, is_complete: bool) -> None:
        if self._prints_answer and is_complete:
            print_text(self._said)

    def _show_write(self, event: events.Remembered) -> None:
        label = (f"◆ {'proposed: ' if event.pending else ''}{event.action}", "yellow" if event.pending else "magenta")
        id = (f" {event.id}" if event.id and event.id not in event.action else "", "dim")
        is_core = event.action.endswith("core")
        if event.replaced:
            where = " --global" if "global" in event.action else ""
            back = f"core revert{where}" if is_core else f"remember --replaces {event.id} TEXT"
            self._line(label, id, (f"  {self.command_mark}{back} takes it back", "dim"))
            say((f"- {event.replaced}", "red"), indent=2, to=self.console)
            say((f"+ {event.text.removeprefix(f'{event.replaced} → ')}", "green"), indent=2, to=self.console)
        elif is_core and not event.pending:
            self._line(label)
            say((f"+ {event.text}", "green"), indent=2, to=self.console)
        else:
            self._line(label, id, f" {event.text}", end=(f"  {self.command_mark}review" * event.pending, "dim"))

    def _finish_call(self, event: events.ToolFinished) -> None:
        call = self._calls[event.call_id]
        self._calls = {id: other for id, other in self._calls.items() if other is not call}
        if call.effect is events.Effect.REMEMBER and not event.failed:
            return  # The write has a line of its own once it is committed.
        mark = ("✗ ", "red") if event.failed else ("● ", "green")
        self._line(mark, *named(call), end=(f"  {event.summary}" if event.summary else "", "dim"))
        if event.failed and not event.summary:
            self._line((f"  {event.text}", "dim"))

    def _line(self, *pieces: Piece, end: Piece = "") -> None:
        """One line, cut to the terminal's width without losing its `end`."""
        line, ending = styled(*pieces), styled(end)
        line.plain = line.plain.replace("\n", " ").replace("\t", " ")
        width = self.console.width if self.console.is_terminal else 200
        line.truncate(max(width - ending.cell_len, 20), overflow="ellipsis")
        self.console.print(line + ending, soft_wrap=True)


def named(call: events.ToolStarted) -> list[Piece]:
    return [(call.name, "bold"), f" {call.subject}".rstrip()]
