"""The tools with which the model edits its own memory."""

from collections.abc import Generator
from dataclasses import replace
from typing import Literal

from agent.events import Effect, Event, Notice
from agent.tool import Outcome, Output, ToolError, tool
from agent.tools.memory_context import MemoryContext
from agent.tools.notes import add_to_task, is_in_task, replace_in_task, todo
from agent.tools.recall import archival_memory_search, conversation_search, memory_read
from memory import Kind, Memory, Relation, Scope, Target
from memory.core.markdown import title_of
from memory.core.rules import Rule, bound
from memory.facts.lifecycle import Fact
from memory.sessions.notes import TASK
from memory.text import dates
from memory.text.words import canonical
from memory.writes.operations import CoreReplace, Written


@tool(Effect.REMEMBER)
def core_memory_append(
    context: MemoryContext,
    section: str,
    text: str,
    scope: Scope = Scope.REPO,
    quote: str | None = None,
    never_run: list[str] | None = None,
    never_edit: list[str] | None = None,
) -> Outcome:
    """Add one standing rule to core. `quote`: the user's exact words. `text`: the rule, in their language. `scope`
    "global": only if they mean all their repositories. If the rule forbids commands or edits outright, give shell
    patterns in `never_run` (git push*) or globs in `never_edit`, and mem enforces it. The section "Current task" is
    your own working note instead, and needs no quote."""
    if canonical(title_of(section)) == canonical(TASK):
        return add_to_task(context.notes, text)
    rule = bound(text, never_run or (), never_edit or ())
    written = context.batch.append_to_core(section, rule, scope, quote=quote)
    return _outcome(written, "Added to core.", "Core has that already.")


@tool(Effect.REMEMBER)
def core_memory_replace(context: MemoryContext, old: str, new: str, quote: str | None = None) -> Outcome:
    """Change a line of core when the user changes or lifts a rule. `old` must occur once; `quote` is from their latest
    message, and their sentence takes its place. Also edits "Current task", or a
    proposal of yours (`old` may be its id); there an empty `new` removes it."""
    if is_in_task(context.notes, old) and not any(old in context.memory.read_core(scope) for scope in Scope):
        return replace_in_task(context.notes, old, new)
    return _outcome(context.batch.replace_in_core(old, new, quote), "Core is changed.", "That changes nothing.")


@tool(Effect.REMEMBER)
def archival_memory_insert(
    context: MemoryContext,
    text: str,
    kind: Literal["fact", "procedure"] = "fact",
    quote: str | None = None,
    files: list[str] | None = None,
    replaces: str | None = None,
    valid_from: str | None = None,
    relations: list[Relation] | None = None,
) -> Output:
    """Save one lasting fact, or a procedure with its commands in backticks. `quote`: the exact words it rests on,
    from the user or from a file or output. `files`: `path` or `path::symbol`, to check it against when it is used.
    `replaces`: the id of the fact that it corrects. `valid_from`: YYYY-MM-DD, if not now."""
    written = context.batch.save(
        text,
        kind=Kind(kind),
        quote=quote,
        files=files or (),
        replaces=replaces,
        valid_from=dates.period(valid_from)[0] if valid_from else context.time,
        relations=relations or (),
    )
    return saved(context.memory, written)


@tool(Effect.FORGET, "target")
def memory_forget(context: MemoryContext, target: str) -> Generator[Event, None, Output]:
    """Erase a memory by its id, or every sentence that holds a phrase, for good. Only when the user asks; they must
    confirm. To correct a fact, replace it instead."""
    if context.confirm is None or context.journal.incognito:
        raise ToolError("Only a person can confirm that, and none can be asked here. Tell them to run `mem forget`.")
    plan = context.memory.preview(Target.of(target))
    if not context.confirm(plan):
        raise ToolError("The user did not confirm. Nothing was erased.")
    receipt = context.memory.forget(plan.target)
    context.forgotten.append(plan)
    for path in receipt.transcripts:
        yield Notice(f"Another agent keeps the text in {path}, until you delete that file.")
    if receipt.not_synced:
        yield Notice(f"These machines keep the text until they next sync: {', '.join(receipt.not_synced)}.")
    summary = "erased and verified" if receipt.verified else "erased, but not verified: run mem doctor"
    return Output("Erased. Do not repeat what it was.", summary)


@tool(Effect.REMEMBER, "id")
def report_contradiction(context: MemoryContext, id: str, text: str, quote: str | None = None) -> Output:
    """Leave it to the user whether `text` should replace the fact `id`, which it contradicts."""
    written = context.batch.save(text, quote=quote, replaces=id, doubt=f"it contradicts {id}")
    return _outcome(written, "Listed for the user.", "Listed already.")


@tool(Effect.REMEMBER, "id")
def propose_for_core(context: MemoryContext, id: str) -> Output:
    """Propose to the user that an often used fact go into core memory."""
    text = context.memory.show(id).hit.text
    written = context.batch.append_to_core("Project", text, doubt=f"{id} is often used")
    return _outcome(written, "Proposed.", "Core has that already.")


SESSION_TOOLS = (
    core_memory_append,
    core_memory_replace,
    archival_memory_insert,
    archival_memory_search,
    conversation_search,
    memory_read,
    memory_forget,
    todo,
)
SLEEP_TOOLS = (archival_memory_insert, archival_memory_search, memory_read, report_contradiction)


def saved(memory: Memory, written: Written) -> Output:
    """What a model is told of a fact that it has saved, with those that it might be a correction of."""
    renewed = ", and now tied to the code as it is" if isinstance(written.write, Fact) and written.write.anchors else ""
    output = _outcome(written, f"Saved as {written.id}.", f"Known already as {written.id}{renewed}.")
    near = memory.neighbours(written.text, written.id) if written.may_correct_another else []
    advice = " If it corrects one of these, save it again with that id in `replaces`:" if near else ""
    return replace(output, text=output.text + advice, shown=tuple(near))


def _outcome(written: Written, if_new: str, if_known: str) -> Output:
    if written.dropped:
        return Output(f"The proposal {written.id} is withdrawn.")
    write = written.write
    if written.objection:
        can_lift = isinstance(write, CoreReplace) and not write.new.strip() and not Rule.parse(write.old).binds
        return Output(
            f"Not in effect: this is the proposal {written.id}, because {written.objection}. The user sees it, and "
            "can approve it with /review or `mem review`; don't ask them to."
            + (" If they have just lifted this rule, give their sentence as `new` and as `quote`." if can_lift else "")
        )
    stored = write.new if isinstance(write, CoreReplace) else write.text
    # By these words, a forget finds this call although it put them in its own way.
    words = f" It is stored in the user's own words: {stored}" if written.is_quoted else ""
    return Output((if_new if written.is_new else if_known) + words)
