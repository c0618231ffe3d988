"""What is asked of the user, as requests for permission, the one kind of question that every editor can put."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from acp import schema
from rich.text import Text

from agent.workspace.permissions import Answer, Choice, Question
from cli.acp import calls, markdown
from cli.acp.editor import Editor
from cli.acp.edits import edits_in
from cli.acp.reporter import Reporter
from cli.ui.console import counted, out, safe
from cli.ui.forget_preview import show_preview
from memory import Memory
from memory.forget.plan import Plan
from memory.text.shorten import one_line
from memory.writes.review import Pending

LONGEST_TITLE = 200
Options = Mapping[str, tuple[str, schema.PermissionOptionKind]]
"""By id, each option's name and its kind."""


@dataclass(frozen=True)
class Questions:
    editor: Editor
    reporter: Reporter
    root: Path

    def ask(self, question: Question) -> Answer:
        options: dict[str, tuple[str, schema.PermissionOptionKind]] = {Choice.ONCE.value: ("Allow", "allow_once")}
        if question.always:
            options[Choice.ALWAYS.value] = (f"Always allow {safe(question.always)}", "allow_always")
        options[Choice.NO.value] = ("Reject", "reject_once")
        edits = list(edits_in(question.detail, self.root, question.title, is_made=False)) if question.is_diff else []
        # Never shortened: the user has to see all that they allow.
        content = calls.diffs(edits) or calls.prose(markdown.fenced(question.detail))
        title = question.title if question.is_diff else f"{question.title}: {one_line(question.detail, LONGEST_TITLE)}"
        chosen = self._choose(title, content, options, self.reporter.shown_call(question.call_id))
        return Answer(Choice(chosen or Choice.NO.value))

    def confirm_forget(self, memory: Memory, plan: Plan) -> bool:
        if not plan:
            self.reporter.note("Nothing in memory matches.")
            return False
        with out().capture() as preview:
            show_preview(memory, plan)
        content = calls.prose(markdown.fenced(Text.from_ansi(preview.get()).plain))
        options: Options = {"erase": ("Erase", "allow_once"), "keep": ("Keep", "reject_once")}
        return self._choose("Erase for good?", content, options) == "erase"

    def review(self, waiting: Sequence[Pending]) -> bool | None:
        """Whether to keep these proposals; None to decide later."""
        content = calls.prose(markdown.listed(map(described, waiting)))
        options: Options = {
            "keep": ("Keep", "allow_once"),
            "later": ("Decide later", "reject_once"),
            "drop": ("Drop", "reject_always"),
        }
        chosen = self._choose(f"Keep {counted(len(waiting), 'proposal')}?", content, options)
        return {"keep": True, "drop": False}.get(chosen or "")

    def _choose(
        self, title: str, content: list[calls.Content], options: Options, call: schema.ToolCallStart | None = None
    ) -> str | None:
        """A question that is about no call of the editor's, such as a subagent's, is shown as one."""
        shown = call or schema.ToolCallStart(
            tool_call_id=uuid4().hex, title=safe(title), kind="other", status="pending"
        )
        id, chosen = shown.tool_call_id, None
        if call is None:
            self.editor.send(shown)
        # Editors show a call's title and content with the question, and nothing else.
        asked = schema.ToolCallUpdate(
            tool_call_id=id,
            title=safe(title),
            kind=shown.kind,
            status="pending",
            content=content,
            locations=shown.locations,
            raw_input=shown.raw_input,
        )
        offered = [
            schema.PermissionOption(option_id=key, name=name, kind=kind) for key, (name, kind) in options.items()
        ]
        try:
            chosen = self.editor.choose(asked, offered)
            return chosen if chosen in options else None
        finally:
            status: schema.ToolCallStatus = "in_progress" if call else "completed" if chosen else "failed"
            self.editor.send(schema.ToolCallProgress(tool_call_id=id, title=shown.title, status=status))


def described(item: Pending) -> str:
    replaced = f"\nIn place of: {item.replaced}" if item.replaced else ""
    reason = f"{item.hit.id} asks to {item.written.action}. It waits because {item.written.objection}."
    return f"{item.hit.text}{replaced}\n{reason}"
