"""A host's event as it comes, and the answer as the host wants it. Any field may be missing, or of another type."""

import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from agent.hosts.catalog import CODEX, GEMINI, Host, Moment
from memory import InputError
from memory.system.git import find_repository
from memory.text.echo import marked
from memory.text.encoding import decode, storable

# Without a terminal, Gemini CLI puts what a hook said at the start in front of the first prompt.
EARLIER_CONTEXT = re.compile(r"\A(?:<hook_context>.*?</hook_context>\s*)+", re.DOTALL)
LONGEST_HEADER = 1_000_000


class UnknownEventError(InputError):
    """The host may not read an answer to it, or may read it in another way."""


class HostEvent(NamedTuple):
    host: Host
    name: str
    moment: Moment
    session: str
    agent: str
    """The id of the subagent that it is about, if any."""
    transcript: Path | None
    cwd: Path
    project: Path
    """The folder whose memory the session uses."""
    fields: Mapping[str, Any]

    def text(self, name: str) -> str:
        return string(self.fields.get(name))

    @property
    def prompt(self) -> str:
        return EARLIER_CONTEXT.sub("", self.text("prompt"))


class Answer(NamedTuple):
    context: str = ""
    """For the model."""
    refusal: str = ""
    """Why the call must not run."""
    notice: str = ""
    """For the user."""


def string(value: object) -> str:
    return storable(value) if isinstance(value, str) else ""


def read_event(host: Host, data: bytes, environ: Mapping[str, str]) -> HostEvent:
    advice = "If this goes on, upgrade mem and run `mem doctor`."
    try:
        fields = json.loads(decode(data))
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise InputError(f"{host.title} sent an event that is not a whole JSON object. {advice}")
    name = string(fields.get("hook_event_name"))
    if name not in host.events:
        raise UnknownEventError(f"{host.title}'s event {name[:40]!r} needs no hook of mem's. Take that hook out.")
    session, moment = string(fields.get("session_id")), host.events[name]
    if not session and moment is not Moment.BEFORE_CALL:
        raise InputError(f"{host.title} sent {name} without a session_id. {advice}")
    cwd = Path(string(fields.get("cwd"))).absolute()
    transcript = cwd / os.path.expanduser(path) if (path := string(fields.get("transcript_path"))) else None  # noqa: PTH111
    started = environ.get(host.project_variable, "")
    if host is CODEX and transcript and moment in (Moment.BEFORE_CALL, Moment.AFTER_CALL):
        started = _started_in(transcript)
    agent = string(fields.get("agent_id"))
    return HostEvent(host, name, moment, session, agent, transcript, cwd, _project(cwd, started), fields)


def write_answer(event: HostEvent | None, answer: Answer) -> str:
    """Empty if there is nothing to say. A call is never allowed here: that stays with the host's own permissions."""
    fields: dict[str, object] = {"systemMessage": answer.notice} if answer.notice else {}
    if event and answer.refusal and event.host is GEMINI:
        fields |= {"decision": "deny", "reason": marked(answer.refusal)}
    elif event and answer.refusal:
        decision = {"permissionDecision": "deny", "permissionDecisionReason": marked(answer.refusal)}
        fields["hookSpecificOutput"] = {"hookEventName": event.name, **decision}
    elif event and answer.context:
        fields["hookSpecificOutput"] = {"hookEventName": event.name, "additionalContext": marked(answer.context)}
    return json.dumps(fields) if fields else ""


def _project(cwd: Path, started: str) -> Path:
    """A session keeps its memory when a command leaves the repository. It may move to another of its worktrees."""
    if not os.path.isdir(started):  # noqa: PTH112
        return cwd
    now, then = find_repository(cwd), find_repository(Path(started))
    return cwd if now and then and now[1] == then[1] else Path(started)


def _started_in(rollout: Path) -> str:
    """For a command, Codex gives the command's folder in the place of the session's."""
    with suppress(OSError, ValueError, LookupError, TypeError, RecursionError):
        if rollout.is_file():
            with rollout.open("rb") as file:
                return string(json.loads(file.readline(LONGEST_HEADER))["payload"]["cwd"])
    return ""
