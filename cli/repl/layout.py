"""What stands at the foot of the screen: the work in progress, a question, the queue, the input and the status."""

from collections.abc import Callable, Iterator, Sequence

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.data_structures import Point
from prompt_toolkit.formatted_text import ANSI, AnyFormattedText
from prompt_toolkit.layout import (
    AnyContainer,
    BufferControl,
    FormattedTextControl,
    HSplit,
    Layout,
    VerticalAlign,
    Window,
)
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.layout.processors import (
    AppendAutoSuggestion,
    HighlightIncrementalSearchProcessor,
    HighlightSelectionProcessor,
    TabsProcessor,
)
from prompt_toolkit.widgets import SearchToolbar
from rich.text import Text

from cli.repl.backlog import Backlog
from cli.repl.questions import Questions
from cli.ui.console import Piece, out, styled
from cli.ui.keyboard import offered
from cli.ui.wrapping import WordWrap
from memory.text.shorten import one_line

MARK = "› "
MENU_ROWS = 8
QUEUED_ROWS = 5


def layout_of(buffer: Buffer, above: Callable[[], Sequence[Text]], status: Callable[[], Text]) -> Layout:
    search = SearchToolbar(ignore_case=True)
    control = BufferControl(
        buffer,
        search_buffer_control=search.control,
        preview_search=True,
        include_default_input_processors=False,
        input_processors=[
            HighlightIncrementalSearchProcessor(),
            HighlightSelectionProcessor(),
            TabsProcessor(char1=" ", char2=" "),
            WordWrap(margin=len(MARK)),
            AppendAutoSuggestion(),
        ],
    )
    line = Window(control, wrap_lines=True, get_line_prefix=_prefix, dont_extend_height=True)
    rows: list[AnyContainer] = [
        _rows(above),
        line,
        search,
        CompletionsMenu(MENU_ROWS, scroll_offset=1),
        _rows(lambda: [status()]),
    ]
    return Layout(HSplit(rows, align=VerticalAlign.TOP), line)


def question_rows(questions: Questions) -> list[Text]:
    if not (asked := questions.open):
        return []
    return list(styled(*offered(asked.text, asked.choices)).wrap(out(), out().width))


def queued_rows(backlog: Backlog) -> Iterator[Text]:
    queued = [("queued", line) for line in backlog.for_the_next_step]
    queued += [("queued for after this turn", line) for line in backlog.for_after_the_turn]
    if len(queued) > QUEUED_ROWS:
        yield styled((f"  {len(queued) - QUEUED_ROWS} more are queued", "dim"))
    for label, line in queued[-QUEUED_ROWS:]:
        yield _cut((f"  {label}: ", "dim"), one_line(line, out().width))


def status_row(mode: str, status: str, hint: str) -> Text:
    rest = " · ".join(filter(None, (hint, status)))
    return _cut("  ", (mode, "yellow"), (f" · {rest}" if mode else rest, "dim"))


def _cut(*pieces: Piece) -> Text:
    row = styled(*pieces)
    row.truncate(out().width - 1, overflow="ellipsis")
    return row


def _prefix(line: int, wraps: int) -> AnyFormattedText:
    return " " * len(MARK) if line or wraps else [("bold ansicyan", MARK)]


def _rows(rows: Callable[[], Sequence[Text]]) -> Window:
    """Where there is not room for all, the last ones are shown."""
    count = 0

    def text() -> ANSI:
        nonlocal count
        count = len(lines := rows())
        with out().capture() as captured:
            out().print(Text("\n").join(lines), end="", soft_wrap=True)
        return ANSI(captured.get())

    control = FormattedTextControl(text, show_cursor=False, get_cursor_position=lambda: Point(0, max(count - 1, 0)))
    return Window(control, dont_extend_height=True)
