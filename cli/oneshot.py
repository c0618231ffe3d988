"""`mem -p`: one turn, for scripts."""

import re
import select
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import asdict, replace
from functools import partial

from agent.attachments import Attachment
from agent.events import Event, Finished, Recalled, Remembered
from agent.launch import Assistant, Launch
from agent.llm.model import preload
from cli.bootstrap import Opened, model_of, models_of, open_all, working_folder
from cli.settings import FROM_A_KEY
from cli.ui import hits, keyboard
from cli.ui.console import note, print_json, warn
from cli.ui.display import display_for
from memory import InputError, MemError
from memory.text.encoding import decode, is_binary

PATIENCE_SECONDS = 3


def run_once(
    launch: Launch, flags: Mapping[str, object], prompt: str | None, *, as_json: bool, as_events: bool
) -> None:
    try:
        with open_all(flags) as opened:
            launch = replace(launch, sandbox=opened.settings.sandbox)
            _run(launch, opened, (prompt or "").strip(), as_json, as_events)
    except (MemError, OSError, KeyboardInterrupt) as error:
        if as_events:
            print_json({"type": "error", "message": str(error) or "Interrupted."})
        raise


def _run(launch: Launch, opened: Opened, typed: str, as_json: bool, as_events: bool) -> None:
    memory, model = opened.memory, model_of(opened.settings)
    if opened.settings.sources["model"] == FROM_A_KEY:
        note(f"Using {model.name}. Choose another with --model.")
    with closing(Assistant(memory, launch, working_folder(), partial(models_of, opened.settings), warn)) as assistant:
        _ = assistant.servers
        preload()
        memory.warm(is_short_run=True)
        piped = _piped_input()
        if not (typed or piped):
            raise InputError("There is nothing to answer. Give -p a message, pipe one in, or run mem in a terminal.")
        if typed:
            turn = assistant.turn(typed, attachments=[Attachment("standard input", piped)] if piped else [])
        else:
            turn = assistant.session.turn(piped, is_typed=False)
        try:
            with closing(turn) as events:
                _report(_with_an_answer(events, model.name), as_json, as_events)
        except MemError as error:
            with suppress(MemError):
                if assistant.journal.messages and not launch.incognito:
                    note(f"`mem --resume {assistant.journal.id}` takes the session up again.")
            # Exit status 2 promises that nothing changed, and by now the message is in the journal.
            raise MemError(str(error)) from error


def _with_an_answer(events: Iterable[Event], model: str) -> Iterator[Event]:
    """A script must not hear that a turn has finished when no answer came."""
    for event in events:
        if isinstance(event, Finished) and not event.answer.strip():
            raise MemError(f"{model} ended the turn with no answer. Ask again, or choose another model with --model.")
        yield event


def _report(events: Iterable[Event], as_json: bool, as_events: bool) -> None:
    if as_events:
        for event in events:
            print_json(_as_json(event))
        return
    with display_for(is_quiet=as_json) as display:
        for event in events:
            display.show(event)
            if as_json and isinstance(event, Finished):
                print_json(event)
            if isinstance(event, Remembered) and event.pending:
                note(f"Decide with `mem review --approve {event.id}` or `--reject`.")


def _piped_input() -> str:
    if sys.stdin is None or keyboard.can_ask():
        return ""
    if not select.select([sys.stdin], [], [], PATIENCE_SECONDS)[0]:
        note("Waiting for piped input. If there is none, add </dev/null.")
    data = sys.stdin.buffer.read()
    if is_binary(data):
        raise InputError("The piped input is not text. Pipe text, or name the file in the message.")
    return decode(data).strip("\n") if data.strip() else ""


def _as_json(event: Event) -> dict[str, object]:
    fields = {"hits": [hits.as_json(hit) for hit in event.hits]} if isinstance(event, Recalled) else asdict(event)
    return {"type": re.sub("(?<=.)([A-Z])", r"_\1", type(event).__name__).lower(), **fields}
