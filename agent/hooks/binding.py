"""Stopping a call that breaks a rule in core, whatever the session's permissions allow."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from agent.events import Effect, Event, Notice
from agent.hooks.base import LoopHooks, Step
from agent.llm.types import Call
from agent.tool import Output, Tool, ToolError
from agent.workspace.permissions import Answer, Choice, Permissions, Question
from memory import Memory, Scope
from memory.core.breaches import broken_by
from memory.core.matching import forbids_editing
from memory.core.rules import Rule, rules_in


@dataclass
class BindingRules(LoopHooks):
    memory: Memory
    permissions: Permissions
    _to_check: set[str] = field(default_factory=set)
    """The ids of the calls whose changes are checked afterwards. A subagent's are checked in its own loop."""
    _warnings: list[str] = field(default_factory=list)

    def before_call(self, tool: Tool, call: Call) -> None:
        # A call that the mode refuses anyway is not worth a question.
        if tool.effect not in (Effect.EDIT, Effect.EXECUTE) or not self.permissions.is_writable:
            return
        command = str(call.arguments.get("command", "")) if tool.effect is Effect.EXECUTE else ""
        edited, root = [] if command else [str(call.arguments.get("path", ""))], self.memory.place.root
        folder = root / str(call.arguments.get("folder") or "")
        self._to_check.add(call.id)
        for rule in broken_by(self._rules(), root, folder, command, edited):
            self._ask_or_refuse(rule, f"{call.name} {command or edited[0]}", call.id)

    def after_call(self, call: Call, output: Output) -> Output:
        """A program can write a file that its command line does not name."""
        for rule in self._rules() if output.changed and call.id in self._to_check else ():
            if changed := ", ".join(path for path in output.changed if forbids_editing(rule, path)):
                self._warnings.append(f"That command changed {changed}, against your rule: {rule.text}")
                warning = f"[This changed {changed}, against the user's rule: {rule.text} Tell them.]"
                output = replace(output, text=f"{output.text}\n{warning}")
        self._to_check.discard(call.id)
        return output

    def after_step(self, step: Step) -> Iterator[Event]:
        while self._warnings:
            yield Notice(self._warnings.pop(0))

    def _rules(self) -> list[Rule]:
        return [rule for scope in Scope for rule in rules_in(self.memory.read_core(scope))]

    def _ask_or_refuse(self, rule: Rule, action: str, call_id: str) -> None:
        question = Question(f"This breaks your rule: {rule}", action, is_diff=False, always=None, call_id=call_id)
        answer = self.permissions.ask(question) if self.permissions.ask else Answer(Choice.NO)
        if answer.choice is Choice.NO:
            advice = f"They said: {answer.reason}" if answer.reason else "Don't try it another way. Go on without it."
            raise ToolError(f"Stopped by the user's rule in core: {rule.text}\n{advice}")
        self._to_check.discard(call_id)
