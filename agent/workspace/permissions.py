"""What the agent may do unasked, and asking about the rest. A refusal is a `ToolError` that tells the model why."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import Any

from agent.events import Effect
from agent.tool import Tool, ToolError
from agent.workspace import command_rules, diffs
from memory.secrets import redaction
from memory.system.disk import write_atomically
from memory.text.encoding import decode, storable


class Mode(Enum):
    """What the agent may do without asking."""

    ASK = "ask"
    EDITS = "edits"
    PLAN = "plan"
    ALL = "all"
    NOTHING = "nothing"

    @property
    def label(self) -> str:
        labels = {"ask": "asking", "edits": "accepting edits", "plan": "planning", "all": "allowing everything"}
        return labels.get(self.value, "read-only")


class Choice(Enum):
    ONCE = "once"
    ALWAYS = "always"
    NO = "no"


@dataclass(frozen=True)
class Question:
    title: str
    detail: str
    """An edit's diff, or a command's full text."""
    is_diff: bool
    always: str | None
    """What answering "always" would allow; None if that is not on offer."""
    call_id: str = ""


@dataclass(frozen=True)
class Answer:
    choice: Choice
    reason: str = ""


@dataclass(frozen=True)
class Allowance:
    """Something that the user has always allowed: a command, a tool by its name, or fetching from a host."""

    text: str
    is_stored: bool
    """Otherwise it holds until mem exits."""


class Permissions:
    def __init__(
        self, mode: Mode, rules: Path | None, ask: Callable[[Question], Answer] | None, root: Path | None = None
    ) -> None:
        """`rules` is the file of allowed commands, one rule a line, and `root` is where commands start.

        Without `ask`, the answer is no.
        """
        self.mode = mode
        self.modes = (mode,) if mode is Mode.NOTHING else tuple(dict.fromkeys((Mode.ASK, Mode.EDITS, Mode.PLAN, mode)))
        """The modes that the user can switch between. Allowing everything is one only if a flag chose it."""
        self.is_sandboxed = False
        """Commands and ordinary edits then need no asking, and only a person can allow what goes beyond them."""
        self.approved_call: str | None = None
        """The id of a call that may do what --yes would. It is set anew for each call, since ids can repeat."""
        self._after_plan = Mode.ASK
        self._yes = "--yes"
        self._rules = rules
        self.ask = ask
        self._root = root
        self._unsaved: set[str] = set()
        self._tools: set[str] = set()
        self._hosts: set[str] = set()
        self._call_id = ""

    @property
    def label(self) -> str:
        if not (self.is_sandboxed and self.is_writable):
            return self.mode.label
        return "asking outside the sandbox" if self.mode is Mode.ASK else f"{self.mode.label} in the sandbox"

    @property
    def is_writable(self) -> bool:
        return self.mode not in (Mode.PLAN, Mode.NOTHING)

    def next_mode(self) -> Mode:
        self.mode = self.modes[(self.modes.index(self.mode) + 1) % len(self.modes)]
        self._after_plan = Mode.ASK
        return self.mode

    def plan_first(self) -> None:
        """Change nothing until a plan is accepted, and then go back to the present mode."""
        if self.mode is not Mode.NOTHING:
            self.mode, self._after_plan = Mode.PLAN, self.mode

    def withdraw_yes(self) -> None:
        """Allow edits at most."""
        self.mode, self._after_plan = (Mode.EDITS if it is Mode.ALL else it for it in (self.mode, self._after_plan))
        self._yes = "--yes with --no-sandbox"

    def require_plan(self, plan: str, call_id: str) -> None:
        """Return only if a person accepts it, which ends plan mode."""
        if self.ask is None:
            raise ToolError("Nobody can accept a plan here. Give the whole plan as your answer instead.")
        always = "edits in this repository, until mem exits" if self._after_plan is Mode.ASK else None
        answer = self.ask(Question("Accept this plan and start work", plan, False, always, call_id))
        if answer.choice is Choice.NO:
            advice = f"They said: {answer.reason}" if answer.reason else "Ask them what to change."
            raise ToolError(f"The user did not accept the plan, so plan mode goes on. {advice}")
        self.mode = Mode.EDITS if always and answer.choice is Choice.ALWAYS else self._after_plan

    def require_call(self, tool: Tool, arguments: Mapping[str, Any], call_id: str = "") -> None:
        """The loop calls this before every tool, so a tool does not have to remember to ask."""
        self._call_id, name = call_id, tool.spec.name
        if tool.effect is Effect.READ or tool.is_memory:
            return
        self.require_writable()
        if not tool.asks_with_diff:
            # In a command or a pattern, a mark's brackets may be escaped.
            _refuse_new_marks(json.dumps(arguments, default=str).replace("\\", ""))
        if tool.effect is Effect.EXECUTE and "command" in arguments:
            command = command_rules.in_folder(arguments["command"], arguments.get("folder"))
            if not self.is_sandboxed:
                self.require_command(command)
            elif arguments.get("unsandboxed"):
                self.always_ask(Question("Run a command outside the sandbox", command, is_diff=False, always=None))
        elif not tool.asks_with_diff and name not in self._tools:
            detail = json.dumps(arguments, indent=2, ensure_ascii=False, default=str)
            question = Question(f"Call {name}", detail, is_diff=False, always=f"{name}, until mem exits")
            if self.ask_unless_allowed(question) is Choice.ALWAYS:
                self._tools.add(name)

    def require_writable(self) -> None:
        if self.mode is Mode.PLAN:
            raise ToolError("Refused: plan mode changes nothing and runs no commands. Make this a step of your plan.")
        if self.mode is Mode.NOTHING:
            raise ToolError("Refused: this session is read-only. Tell the user what you would change or run instead.")

    def ask_unless_allowed(self, question: Question, flag: str = "") -> Choice:
        """Return only if the user agrees, or has allowed everything."""
        mode = self._after_plan if self.mode is Mode.PLAN else self.mode
        if mode is Mode.ALL or self.approved_call == self._call_id:
            return Choice.ONCE
        return self.always_ask(question, f"tell the user that {flag or self._yes} allows it")

    def always_ask(self, question: Question, advice: str = "tell the user") -> Choice:
        """Return only if the user agrees, whatever they have allowed."""
        if self.ask is None:
            raise ToolError(
                f"Refused: this needs the user's permission ({question.title}), and nobody can be asked. "
                f"Go on without it, or {advice}."
            )
        answer = self.ask(replace(question, call_id=question.call_id or self._call_id))
        if answer.choice is Choice.NO:
            advice = f"They said: {answer.reason}" if answer.reason else "Don't try it another way; ask what they want."
            raise ToolError(f"The user refused. {advice}")
        return answer.choice

    def require_outside_read(self, name: str) -> None:
        self.ask_unless_allowed(Question("Read outside the repository", name, is_diff=False, always=None))

    def require_host(self, host: str, detail: str) -> None:
        """A fetch changes nothing here, so plan mode and a read-only session ask too. Its URL can carry data out."""
        question = Question(f"Fetch a page from {host}", detail, is_diff=False, always=f"{host}, until mem exits")
        rule = f"web_fetch {host}"
        if rule not in self._hosts and self.ask_unless_allowed(question) is Choice.ALWAYS:
            self._hosts.add(rule)

    def require_edit(self, title: str, diff: str, *, ordinary: bool) -> None:
        """An ordinary edit is inside the repository and outside `.git`."""
        self.require_writable()
        _refuse_new_marks(*diffs.added_and_removed(diff))
        if not ordinary:
            ask = self.always_ask if self.is_sandboxed else self.ask_unless_allowed
            ask(Question(title, diff, is_diff=True, always=None))
        elif self.mode is Mode.ASK and not self.is_sandboxed:
            question = Question(title, diff, is_diff=True, always="edits in this repository, until mem exits")
            if self.ask_unless_allowed(question, "--accept-edits") is Choice.ALWAYS:
                self.mode = Mode.EDITS

    def require_command(self, command: str) -> None:
        self.require_writable()
        needed = command_rules.needed(command, self._root)
        allowed = self._unsaved | self._stored()
        # A line written by hand may have arguments that its rule leaves out.
        allowed |= {rule for line in allowed for rule in command_rules.needed(line) or ()}
        missing = [rule for rule in needed or () if rule not in allowed]
        if needed is not None and not missing:
            return
        always = ", ".join(f"`{rule}`" for rule in missing) + " in this repository" if missing else None
        question = Question("Run a command", command, is_diff=False, always=always)
        if self.ask_unless_allowed(question) is Choice.ALWAYS and missing:
            self._store(missing)

    def rules(self) -> list[Allowance]:
        stored = [Allowance(text, is_stored=True) for text in sorted(self._stored())]
        return stored + [Allowance(text, is_stored=False) for text in sorted(self._unsaved | self._tools | self._hosts)]

    def remove(self, rule: Allowance) -> None:
        if rule.is_stored and self._rules:
            _write_rules(self._rules, self._stored() - {rule.text})
        self._unsaved.discard(rule.text)
        self._tools.discard(rule.text)
        self._hosts.discard(rule.text)

    def _stored(self) -> set[str]:
        with suppress(OSError):
            if self._rules:
                return {" ".join(line.split()) for line in decode(self._rules.read_bytes()).split("\n")} - {""}
        return set()

    def _store(self, rules: list[str]) -> None:
        with suppress(OSError):
            if self._rules:
                _write_rules(self._rules, {*self._stored(), *rules})
                return
        # With no file, or one that can't be written, the answer still holds until mem exits.
        self._unsaved.update(rules)


def _write_rules(path: Path, rules: set[str]) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(path, storable("".join(f"{rule}\n" for rule in sorted(rules))).encode(), mode=0o600)


def _refuse_new_marks(written: str, replaced: str = "") -> None:
    """A resumed session has a mark where a secret was, and the model may take it for the value."""
    if redaction.marks(written) > redaction.marks(replaced):
        raise ToolError(
            "Refused: this has a redaction mark, which stands for a secret that memory does not keep, and it could "
            "overwrite the real value. Read the value again from where it is kept, or work around it."
        )
