"""`/memory`: all that mem knows, in one list in which a key edits, retires or forgets a row."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from prompt_toolkit import prompt

from cli.actions.forget import forget_and_sync
from cli.actions.remember import correct
from cli.commands import erasing
from cli.repl.protocol import Repl
from cli.ui import hits
from cli.ui.console import note, styled
from cli.ui.picker import Row, pick
from memory import Hit, MemError, Memory, Scope, Status, Target
from memory.core import markdown
from memory.core.rules import Rule
from memory.sessions.notes import MARKS, TODO, Item, items_in
from memory.writes.review import Pending

KEYS = {"edit": "e", "retire": "r", "remove": "r", "reject": "r", "done": "d", "approve": "a", "forget": "f"}
INCOGNITO = "This session is incognito, so /memory can only forget. Make other changes outside it."
Action = Callable[[], object]


@dataclass(frozen=True)
class Listed:
    group: str
    text: str
    about: str
    changes: Mapping[str, Action]
    target: Target
    """What to forget, if the user forgets this row."""

    @property
    def row(self) -> Row:
        return Row(self.group, self.text, {KEYS[name]: name for name in (*self.changes, "forget")}, self.about)


def browse(repl: Repl, words: str = "") -> None:
    """With `words`, only the rows that have them."""
    position, message = 0, ""
    while listed := [item for item in _everything(repl.memory) if words.casefold() in item.text.casefold()]:
        if not (choice := pick([item.row for item in listed], position, message)):
            return
        position, key = choice
        try:
            message = _act(repl, listed[position], listed[position].row.keys[key])
        except (KeyboardInterrupt, EOFError):
            message = ""
        except MemError as error:
            message = str(error)
    note(message or "Nothing is here. Tell the agent a rule, or use /remember. /recall searches past sessions.")


def _act(repl: Repl, item: Listed, name: str) -> str:
    """Returns the line to show under the list."""
    if name == "forget":
        return _forget(repl, item.target)
    if repl.assistant.launch.incognito:
        return INCOGNITO
    outcome = item.changes[name]()
    return outcome if isinstance(outcome, str) else ""


def _everything(memory: Memory) -> Iterator[Listed]:
    for scope in Scope:
        for item in markdown.whole_items(memory.read_core(scope)):
            yield _core_line(memory, scope, item)
    for hit in memory.notes().open():
        for number, _ in enumerate(items_in(hit.text)):
            yield _note_line(memory, hit, number)
    yield from (_proposal(memory, item) for item in memory.pending())
    yield from (_fact(memory, hit) for hit in memory.known() if hit.status is not Status.SUPERSEDED)


def _core_line(memory: Memory, scope: Scope, item: str) -> Listed:
    def change(new: str) -> str:
        memory.core(scope).replace_item(item, new)
        return f"/core revert{' --global' * (scope is Scope.GLOBAL)} takes that back."

    changes: dict[str, Action] = {
        "edit": lambda: (new := _edited(item)) and change(new),
        "remove": partial(change, ""),
    }
    target = Target(phrase=Rule.parse(item).text or item)
    return Listed("Core" if scope is Scope.REPO else "Global core", item, "In every request.", changes, target)


def _note_line(memory: Memory, hit: Hit, number: int) -> Listed:
    name, items = hit.speaker or "", items_in(hit.text)
    item = items[number]

    def change(*new: Item) -> None:
        memory.notes().write(name, [*items[:number], *new, *items[number + 1 :]])

    changes: dict[str, Action] = {
        "edit": lambda: change(Item(_edited(item.text) or item.text, item.status)),
        **({"done": partial(change, Item(item.text, "done"))} if name == TODO else {}),
        "remove": change,
    }
    text = f"[{MARKS[item.status]}] {item.text}" if name == TODO else item.text
    return Listed(name, text, "The agent's working note for this worktree.", changes, Target(phrase=item.text))


def _proposal(memory: Memory, item: Pending) -> Listed:
    id = item.hit.id
    changes: dict[str, Action] = {
        "approve": partial(memory.approve, id),
        "reject": partial(memory.reject, id),
    }
    text = f"{item.replaced} → {item.hit.text}" if item.replaced else item.hit.text
    about = f"Asks to {item.written.action}. It waits because {item.written.objection}."
    return Listed("Proposals", text, about, changes, Target(id=id))


def _fact(memory: Memory, hit: Hit) -> Listed:
    changes: dict[str, Action] = {
        "edit": lambda: (new := _edited(hit.text)) and correct(memory, hit.id, new),
        "retire": partial(memory.retire, hit.id),
    }
    text = f"(stale) {hit.text}" if hit.status is Status.STALE else hit.text
    return Listed("Facts", text, styled(*hits.heading(hit)).plain, changes, Target(id=hit.id))


def _edited(text: str) -> str | None:
    """None if it was left as it is, or emptied."""
    new = prompt("Edit: ", default=text).strip()
    return new if new and new != text else None


def _forget(repl: Repl, target: Target) -> str:
    """The list has a screen of its own, so the receipt is still in the terminal when the user leaves it."""
    if not erasing.confirm(repl.memory, repl.memory.preview(target)):
        return "Nothing was erased."
    forgotten = forget_and_sync(repl.memory, repl.opened.settings.sync, target)
    erasing.show_receipt(forgotten)
    outcome = "Erased" if forgotten.receipt.verified else "Erased, but not verified"
    return f"{outcome}. The receipt, above the prompt, says where copies may remain."
