"""Whether a host's wiring would work, for `mem doctor`."""

import shlex
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from agent.hosts.catalog import CODEX
from agent.hosts.wiring import Wiring
from memory import InputError
from memory.types import Check

APPROVAL = "Codex runs a hook only after you have approved it: start it, and type /hooks."
SWITCHES = (("disableAllHooks",), True), (("hooksConfig", "enabled"), False), (("features", "hooks"), False)
"""The settings by which Claude Code, Gemini CLI and Codex turn every hook off."""


def check(wiring: Wiring) -> Check:
    """A host that is not connected is no fault."""
    title, connect = wiring.host.title, f"`mem connect {wiring.host.name}`"
    try:
        if not (commands := wiring.hook_commands()):
            return Check(title, True, f"not connected; {connect} gives it this memory")
        faults = list(dict.fromkeys(_faults(wiring, commands)))
        if switch := switched_off_by(wiring):
            return Check(title, False, switch)
    except (InputError, ValueError) as error:
        return Check(title, not wiring.hooks_file.has(f" hook {wiring.host.name}"), str(error))
    if faults:
        return Check(title, False, f"{'; '.join(faults)}. Run {connect}.")
    advice = f". {APPROVAL}" if wiring.host is CODEX and not _has_approved_hooks(wiring) else ""
    return Check(title, True, f"connected, in {wiring.hooks_file.path}{advice}")


def switched_off_by(wiring: Wiring) -> str | None:
    for file in (wiring.hooks_file, wiring.servers_file):
        document = file.read()
        for names, off in SWITCHES:
            if _at(document, *names) is off:
                return f"`{'.'.join(names)}` in {file.path} turns all hooks off. Take it out."
    return None


def _faults(wiring: Wiring, commands: Mapping[str, str]) -> Iterator[str]:
    if wiring.hooks_file.is_misencoded:
        yield f"it can't read {wiring.hooks_file.path}, which is not plain UTF-8"
    if missing := [event for event in wiring.host.events if event not in commands]:
        yield f"it has no hook for {', '.join(missing)}"
    for command in commands.values():
        *prefix, program = shlex.split(command.rpartition(" hook ")[0])
        if not shutil.which(program, path=wiring.environ.get("PATH")):
            yield f"its hooks run {program}, which is not there"
        homes = [word.removeprefix("MEM_HOME=") for word in prefix if word.startswith("MEM_HOME=")]
        if homes and Path(homes[0]).resolve() != wiring.home.resolve():
            yield f"its hooks use the memory in {homes[0]}, and this mem that in {wiring.home}"
    if (server := wiring.server()) is None:
        yield "it lacks mem's MCP server"
    elif (program := str(server.get("command", ""))) and not shutil.which(program, path=wiring.environ.get("PATH")):
        yield f"its MCP server runs {program}, which is not there"


def _has_approved_hooks(wiring: Wiring) -> bool:
    state = _at(wiring.servers_file.read(), "hooks", "state")
    return isinstance(state, Mapping) and any(wiring.hooks_file.path.name in name for name in state)


def _at(value: object, *names: str) -> object:
    for name in names:
        value = value.get(name) if isinstance(value, Mapping) else None
    return value
