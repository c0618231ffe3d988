"""Running a command for the model, and noting what it changed so that it can be undone."""

import time
from collections.abc import Generator
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, NonNegativeFloat, PositiveFloat

from agent.cancel import POLL_SECONDS
from agent.events import Effect, Notice, ToolOutput
from agent.tool import Output, Tool, ToolError, tool
from agent.workspace import command_rules, uncovered
from agent.workspace.environment import child_environment
from agent.workspace.paths import Workspace
from agent.workspace.process import ProcessGroup
from agent.workspace.process_output import with_status
from agent.workspace.sandbox.sandbox import seems_refused
from agent.workspace.snapshot import TreeSnapshot
from memory.errors import MemError
from memory.text.encoding import storable

DEFAULT_SECONDS = 120
LONGEST_SECONDS = 3600
FIRST_SECONDS = 0.3
"""How long a background command is watched, so that one which can't start says so at once."""
NAMED_IN_A_NOTICE = 3
UNATTENDED = {
    "GIT_EDITOR": "true",
    "GIT_SEQUENCE_EDITOR": "true",
    "GIT_TERMINAL_PROMPT": "0",
    "PAGER": "cat",
    "PYTHONUNBUFFERED": "1",
}
SANDBOX_NOTE = (
    "It runs unasked in a sandbox, with no network, and writes only the work tree and $TMPDIR. `unsandboxed` asks the "
    "user to run it outside."
)
SANDBOX_HINT = (
    "[The sandbox may be the cause: it has no network or outside sockets, hides mem's folder, and lets you write only "
    "the work tree and $TMPDIR, without git's hooks and config or agents' settings. If the command needs more, run it "
    "again with unsandboxed=true, which asks the user.]"
)


def _runnable(command: str) -> str:
    if not command.strip() or storable(command) != command:
        raise ValueError("it is empty, or has a NUL or half a surrogate pair in it")
    return command


Command = Annotated[str, AfterValidator(_runnable)]


@tool(Effect.EXECUTE, "command")
def shell(
    workspace: Workspace,
    command: Command,
    timeout: PositiveFloat = DEFAULT_SECONDS,
    folder: str = "",
    background: bool = False,
    unsandboxed: bool = False,
) -> Generator[ToolOutput | Notice, None, Output]:
    """Run a bash command in a new shell, with no input, in the repository's root or in `folder`. `timeout` is in
    seconds (default 120). With `background` it goes on as a job."""
    cwd, sandbox = _folder(workspace, folder), None if unsandboxed else workspace.sandbox
    seconds = FIRST_SECONDS if background else min(timeout, LONGEST_SECONDS)
    environment = child_environment() | UNATTENDED | (sandbox.environment if sandbox else {})
    with ExitStack() as running:
        wrapper = running.enter_context(sandbox.wrapper(cwd)) if sandbox else []
        snapshot = yield from _snapshot(workspace, command_rules.in_folder(command, folder))
        try:
            group = ProcessGroup(command, cwd, environment, wrapper)
            running.callback(group.end)
            text = yield from group.follow(seconds, workspace.cancel)
            status, failed = group.status, group.shell.returncode != 0
            if not (goes_on := background or group.lingers()):
                group.end()
        finally:
            changed, warning = _record(workspace, snapshot) if snapshot else ((), "")
        number = workspace.jobs.adopt(command, group, running.pop_all().close).number if goes_on else None
    if warning:
        yield Notice(warning)
    if background:
        output = _job_output(text, number, status or "running", failed=bool(status) and failed)
    else:
        summary = status or f"timed out after {seconds:g} s"
        note = f"; what it started in the background goes on as job {number}" if number else ""
        output = Output(with_status(text, summary + note), summary, failed=failed)
    return replace(_with_hint(output) if sandbox else output, changed=changed)


@tool(Effect.READ, "id")
def job(workspace: Workspace, id: int, stop: bool = False, wait: NonNegativeFloat = 0) -> Output:
    """A job's new output and state, after waiting up to `wait` seconds for it to end. `stop` ends it."""
    found, deadline = workspace.jobs.get(id), time.monotonic() + min(wait, LONGEST_SECONDS)
    while time.monotonic() < deadline and not found.ended.wait(POLL_SECONDS):
        workspace.cancel.check()
    if stop:
        found.stop()
        found.ended.wait()
    state, failed = found.state, found.has_failed
    output = _job_output(found.new_output(), id, state, failed=failed)
    return _with_hint(output) if found.group.is_sandboxed else output


def as_offered(offered: Tool, workspace: Workspace) -> Tool:
    """The model hears of the sandbox, and of the way out of it, only if there is one. Other tools stay as they are."""
    if offered is not shell:
        return offered
    spec = shell.spec
    if workspace.sandbox:
        return replace(shell, spec=replace(spec, description=f"{spec.description} {SANDBOX_NOTE}"))
    properties = {name: it for name, it in spec.parameters["properties"].items() if name != "unsandboxed"}
    return replace(shell, spec=replace(spec, parameters={**spec.parameters, "properties": properties}))


def _folder(workspace: Workspace, folder: str) -> Path:
    path = workspace.locate(folder).path if folder else workspace.root
    if not path.is_dir():
        raise ToolError(f"{folder or path} is not a folder. Give `folder` relative to the repository's root.")
    return path


def _job_output(text: str, number: int | None, state: str, *, failed: bool) -> Output:
    summary = f"job {number}: {state}"
    return Output(with_status(text, summary), summary, failed=failed)


def _with_hint(output: Output) -> Output:
    is_likely = seems_refused(output.text, failed=output.failed)
    return replace(output, text=f"{output.text}\n{SANDBOX_HINT}") if is_likely else output


def _snapshot(workspace: Workspace, command: str) -> Generator[Notice, None, TreeSnapshot | None]:
    try:
        return TreeSnapshot.take(workspace.root, workspace.home, command, workspace.undo_log.paths())
    except (OSError, ToolError) as error:
        yield Notice(f"Undo will not cover this command. {error}.")
        return None


def _record(workspace: Workspace, snapshot: TreeSnapshot) -> tuple[tuple[str, ...], str]:
    """The files that changed, and a warning if undo can't put them all back. The command has run, so nothing fails."""
    try:
        findings = snapshot.findings()
        lost = uncovered.record(workspace.undo_log, findings.changes, findings.loss)
    except (OSError, MemError) as error:
        return (), f"Undo will not cover this command. {error}"
    more = f" and {len(lost) - NAMED_IN_A_NOTICE} more" if len(lost) > NAMED_IN_A_NOTICE else ""
    return findings.files, f"Undo will not cover {', '.join(lost[:NAMED_IN_A_NOTICE])}{more}." if lost else ""
