"""Running the hooks of one event side by side, and reading what they answer."""

import json
import os
import selectors
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from agent.cancel import NEVER, POLL_SECONDS, CancelToken
from agent.hooks.user.config import Hook, HookEvent
from agent.workspace.environment import PROJECT_FOLDER, child_environment
from agent.workspace.process import CHUNK_BYTES, GRACE_SECONDS
from agent.workspace.process_output import OUTPUT_BYTES, plain
from agent.workspace.watchdog import Watchdog, signal_group
from memory.text.encoding import storable
from memory.text.shorten import head_and_tail, one_line

BLOCKS = 2
LONGEST_TEXT = 10_000
NO_REASON = "It gave no reason."


@dataclass(frozen=True)
class Verdict:
    """What one hook answered."""

    objection: str = ""
    """Why it blocks the prompt, the call or the turn's end; after a call, what the model is to hear."""
    context: str = ""
    permission: str = ""
    """`allow` or `ask`."""
    reason: str = ""
    updated_input: Mapping[str, Any] | None = None
    halt: str = ""
    """Why the whole turn is to end."""
    notice: str = ""
    """For the user alone."""


def run_hooks(hooks: Sequence[Hook], event: Mapping[str, Any], root: Path, cancel: CancelToken) -> list[Verdict]:
    given = json.dumps(event, default=str).encode()
    distinct = {str(hook): hook for hook in hooks}.values()
    for hook in distinct:
        if hook.is_async:
            threading.Thread(target=_run, args=(hook, given, root, NEVER), daemon=True).start()
    abandon = CancelToken()
    with ThreadPoolExecutor() as pool:
        try:
            runs = [pool.submit(_run, hook, given, root, abandon) for hook in distinct if not hook.is_async]
            while not all(run.done() for run in runs):
                cancel.check(POLL_SECONDS / 10)
            return [run.result() for run in runs]
        finally:
            abandon.cancel()


def _run(hook: Hook, given: bytes, root: Path, cancel: CancelToken) -> Verdict:
    try:
        process = subprocess.Popen(
            _words(hook, root),
            cwd=root,
            env=child_environment() | {PROJECT_FOLDER: str(root)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        return _fault(hook, f"can't be started: {error.strerror}.")
    assert process.stdout and process.stderr
    watchdog = Watchdog(process.pid)
    threading.Thread(target=_feed, args=(process.stdin, given), daemon=True).start()
    try:
        out, err = _collect(process, time.monotonic() + hook.seconds, cancel)
    finally:
        if hangs := process.poll() is None:
            signal_group(process.pid, signal.SIGKILL)
            process.wait()
        watchdog.dismiss()
        process.stdout.close()
        process.stderr.close()
    if hangs:
        return _fault(hook, f'was ended after {hook.seconds:g} s. If it needs longer, raise its "timeout".')
    return _verdict(hook, process.returncode, out, err)


def _words(hook: Hook, root: Path) -> list[str]:
    if hook.arguments is None:
        return ["/bin/sh", "-c", hook.command]
    return [word.replace(f"${{{PROJECT_FOLDER}}}", str(root)) for word in (hook.command, *hook.arguments)]


def _feed(pipe: IO[bytes], given: bytes) -> None:
    with suppress(BrokenPipeError), pipe:
        pipe.write(given)


def _collect(process: subprocess.Popen[bytes], deadline: float, cancel: CancelToken) -> tuple[str, str]:
    """Its output and its errors, until it exits or time is up. A child that holds the pipes is not waited for."""
    assert process.stdout and process.stderr
    out, err = bytearray(), bytearray()
    with selectors.DefaultSelector() as selector:
        selector.register(process.stdout, selectors.EVENT_READ, out)
        selector.register(process.stderr, selectors.EVENT_READ, err)
        while time.monotonic() < deadline:
            cancel.check()
            if process.poll() is not None:
                deadline = min(deadline, time.monotonic() + GRACE_SECONDS) if selector.get_map() else 0
            for key, _ in selector.select(POLL_SECONDS / 10):
                data = os.read(key.fd, CHUNK_BYTES)
                key.data.extend(data[: OUTPUT_BYTES - len(key.data)])
                if not data:
                    selector.unregister(key.fileobj)
    return plain(bytes(out)).strip(), plain(bytes(err)).strip()


def _verdict(hook: Hook, status: int, out: str, err: str) -> Verdict:
    objection = (_text(err) or NO_REASON) if status == BLOCKS else ""
    takes_plain_text = hook.event in (HookEvent.SESSION_START, HookEvent.PROMPT)
    if out.startswith("{"):
        with suppress(ValueError, RecursionError):
            return _from_json(json.loads(out), objection)
        if not (status or takes_plain_text):
            return _fault(hook, "answered with text that is not valid JSON, which was ignored.")
    if status not in (0, BLOCKS):
        return _fault(hook, f"failed with status {status}. {one_line(err, 300)}".rstrip())
    return Verdict(objection, context=_text(out) if takes_plain_text and not status else "")


def _from_json(answer: Mapping[str, Any], objection: str) -> Verdict:
    specific = answer.get("hookSpecificOutput")
    specific = specific if isinstance(specific, dict) else {}
    decision = _text(specific.get("permissionDecision") or answer.get("decision"))
    reason = _text(specific.get("permissionDecisionReason") or answer.get("reason"))
    updated = specific.get("updatedInput")
    return Verdict(
        objection=(reason or objection or NO_REASON) if decision in ("deny", "block") else objection,
        context=_text(specific.get("additionalContext")),
        permission={"allow": "allow", "approve": "allow", "ask": "ask", "defer": "ask"}.get(decision, ""),
        reason=reason,
        updated_input=updated if isinstance(updated, dict) else None,
        halt=(_text(answer.get("stopReason")) or NO_REASON) if answer.get("continue") is False else "",
        notice=_text(answer.get("systemMessage")),
    )


def _text(value: object) -> str:
    return head_and_tail(storable(value).strip(), LONGEST_TEXT) if isinstance(value, str) else ""


def _fault(hook: Hook, what: str) -> Verdict:
    return Verdict(notice=f"The {hook.event} hook `{one_line(str(hook), 80)}` {what}")
