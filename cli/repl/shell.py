"""`!command`: the user's own command. The model sees its output with the next message."""

from agent.context.builder import RESULT_CHARACTERS
from agent.events import Stream
from agent.workspace.jobs import run_for_user
from cli.bootstrap import working_folder
from cli.ui.console import safe, say, warn
from memory import Origin, Role
from memory.sessions.journal import Journal


def run(command: str, journal: Journal) -> None:
    printed = ""
    try:
        with Stream(run_for_user(command, working_folder())) as running:
            for event in running:
                printed = (printed + event.text)[-RESULT_CHARACTERS:]
                print(safe(event.text), end="", flush=True)
    except KeyboardInterrupt:
        journal.add(Role.ATTACHMENT, f"$ {command}\n{printed}\n[interrupted]", Origin.OBSERVED)
        raise
    finally:
        if printed and not printed.endswith("\n"):
            say()
    if running.value.failed:
        warn(running.value.summary)
    journal.add(Role.ATTACHMENT, f"$ {command}\n{running.value.text}", Origin.OBSERVED)
