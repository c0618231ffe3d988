"""The keys that mean the same on every terminal."""

from collections.abc import Callable

from prompt_toolkit.buffer import Buffer
from prompt_toolkit.enums import DEFAULT_BUFFER
from prompt_toolkit.filters import has_focus
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.keys import Keys

from cli.repl.lines import as_pasted
from cli.repl.terminal import ReplCallbacks
from memory.text.encoding import storable


def editing_keys(
    callbacks: ReplCallbacks, send: Callable[[Buffer], None], on_paste: Callable[[], object] = tuple
) -> KeyBindings:
    bindings, is_editing = KeyBindings(), has_focus(DEFAULT_BUFFER)

    @bindings.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @bindings.add("enter", filter=is_editing)
    def send_or_continue(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion and not buffer.text.startswith("/"):
            buffer.complete_state = None
        elif buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.insert_text("\n")
        else:
            send(buffer)

    @bindings.add(Keys.BracketedPaste, filter=is_editing)
    def paste(event: KeyPressEvent) -> None:
        buffer, text = event.current_buffer, storable(event.data.replace("\r\n", "\n").replace("\r", "\n"))
        buffer.insert_text(text if buffer.cursor_position else as_pasted(text, callbacks.commands()))
        on_paste()

    @bindings.add("s-tab", filter=is_editing)
    def next_mode(event: KeyPressEvent) -> None:
        if (menu := event.current_buffer.complete_state) and menu.current_completion:
            event.current_buffer.complete_previous()
        else:
            callbacks.next_mode()

    return bindings
