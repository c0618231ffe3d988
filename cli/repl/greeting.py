"""What is said before the first prompt, and when a session is taken up again."""

from pathlib import Path

from agent.launch import Assistant
from agent.llm.providers import NO_MODEL_ADVICE
from cli.ui.console import counted, note, say, warn, when
from cli.ui.notes import show_notes
from memory import Kind, Memory, Role
from memory.sessions.journal import Journal
from memory.text.shorten import one_line

REPLAYED_MESSAGES = 2


def greet(assistant: Assistant, model: str | None) -> None:
    memory, launch, root = assistant.memory, assistant.launch, assistant.memory.place.root
    where = f"~/{root.relative_to(Path.home())}" if Path.home() in root.parents else str(root)
    if model:
        say(("mem", "bold cyan"), f" in {where}, with ", (model, "bold"))
    else:
        say(("mem", "bold cyan"), f" in {where}")
        warn(f"No model is set, so questions are answered from memory alone.\n{NO_MODEL_ADVICE}")
    if launch.incognito:
        note("Incognito: memory is read, and nothing is stored.")
    if launch.continues or launch.resume:
        replay(memory, assistant.journal)
    elif last := memory.handover():
        told = next((hit.text for hit in last.hits if hit.kind is Kind.SUMMARY), last.session.title)
        if told:
            note(f"Last time ({when(last.session.started)}): {one_line(told, 160)}")
    show_notes(memory.notes().open())
    if waiting := memory.pending_count():
        note(f"/review has {counted(waiting, 'proposal')} for you to decide.")
    can_init = model and not memory.core().read().text.strip()
    note("/help lists commands, and /memory shows what mem knows." + (" /init starts core memory." if can_init else ""))


def replay(memory: Memory, journal: Journal) -> None:
    """Show how the session ended."""
    session = memory.session(journal.id)
    note(f"Continuing {session.id} from {when(session.started)}: {session.title}")
    said = [message for message in journal.messages if message.role in (Role.USER, Role.ASSISTANT) and message.text]
    for message in said[-REPLAYED_MESSAGES:]:
        mark = "› " if message.role is Role.USER else ""
        say((mark + one_line(message.text, 300), "dim"), indent=2)
