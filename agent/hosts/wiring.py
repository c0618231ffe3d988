"""Adding mem's hooks and its MCP server to a host's user settings, reading them back, and taking them out."""

import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping, MutableMapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agent.hosts import CONNECTED_AS
from agent.hosts.catalog import CLAUDE, CODEX, GEMINI, SECONDS, Host, Moment
from agent.hosts.settings_file import Change, Document, LayoutError, SettingsFile, table
from memory.text.echo import SERVER

SECRETS = ("MEM_KEY", "MEM_TEAM_TOKEN")
PASSED_ON = (
    *SECRETS,
    *("MEM_AGENT_SHELL", "MEM_CORE_LIMIT", "MEM_EMBEDDER", "MEM_TEAM_REPO", "MEM_TEAM_URL"),
    *("DBUS_SESSION_BUS_ADDRESS", "HF_HOME", "XDG_CACHE_HOME"),
)
"""Codex gives a server only the variables that its entry names."""


@dataclass(frozen=True)
class Wiring:
    host: Host
    program: Path
    """The full path of the `mem` program, since a host may have another PATH."""
    home: Path
    """The folder in which memory is kept."""
    environ: Mapping[str, str]

    @property
    def folder(self) -> Path:
        """The folder of the host's user settings."""
        if self.host is GEMINI:
            return self._named("GEMINI_CLI_HOME", self._user_folder) / ".gemini"
        variable = "CODEX_HOME" if self.host is CODEX else "CLAUDE_CONFIG_DIR"
        return self._named(variable, self._user_folder / f".{self.host.name}")

    @property
    def hooks_file(self) -> SettingsFile:
        return SettingsFile(self.folder / ("hooks.json" if self.host is CODEX else "settings.json"), self.host)

    @property
    def servers_file(self) -> SettingsFile:
        if self.host is CLAUDE:
            return SettingsFile(self._named("CLAUDE_CONFIG_DIR", self._user_folder) / ".claude.json", self.host)
        return SettingsFile(self.folder / "config.toml", self.host) if self.host is CODEX else self.hooks_file

    @property
    def is_installed(self) -> bool:
        return self.folder.is_dir() or bool(shutil.which(self.host.name, path=self.environ.get("PATH")))

    def connecting(self) -> list[Change]:
        return self._changes(self._add_hooks, self._add_server, fixes_encoding=True)

    def disconnecting(self) -> list[Change]:
        return self._changes(self._remove_hooks, self._remove_server, fixes_encoding=False)

    def hook_commands(self) -> dict[str, str]:
        """The commands of mem's hooks in the host's settings, by event."""
        hooks = self.hooks_file.read().get("hooks")
        events = hooks.items() if isinstance(hooks, dict) else ()
        return {event: own["command"] for event, groups in events for _, own in self._own_handlers(groups)}

    def server(self) -> Mapping[str, Any] | None:
        """The entry under mem's name, whoever added it."""
        servers = self.servers_file.read().get(self._servers_key)
        entry = servers.get(SERVER) if isinstance(servers, Mapping) else None
        return entry if isinstance(entry, Mapping) else None

    @property
    def _user_folder(self) -> Path:
        return self._named("HOME", Path.home())

    @property
    def _servers_key(self) -> str:
        return "mcp_servers" if self.host is CODEX else "mcpServers"

    @property
    def _variables(self) -> dict[str, str]:
        """The variables that mem's entries set, since a host started from a desktop reads no shell profile."""
        is_moved = self.environ.get("MEM_HOME") or self.environ.get("XDG_DATA_HOME")
        return {"MEM_HOME": str(self.home)} if is_moved else {}

    def _named(self, variable: str, default: Path) -> Path:
        return Path(self.environ.get(variable) or default).expanduser().absolute()

    def _changes(
        self, of_hooks: Callable[[Document], None], of_server: Callable[[Document], None], *, fixes_encoding: bool
    ) -> list[Change]:
        def of_both(document: Document) -> None:
            of_hooks(document)
            of_server(document)

        hooks, servers = self.hooks_file, self.servers_file
        edits = [(hooks, of_both)] if hooks == servers else [(hooks, of_hooks), (servers, of_server)]
        return [change for file, edit in edits if (change := file.change(edit, fixes_encoding=fixes_encoding))]

    def _add_hooks(self, document: Document) -> None:
        hooks = table(document, "hooks")
        for event, moment in self.host.events.items():
            groups = hooks.setdefault(event, [])
            if not isinstance(groups, list):
                raise LayoutError(f"`hooks.{event}` must be a list")
            # Codex knows an approved hook by its position, so mem's keeps the one that it has.
            position = next((groups.index(group) for group, _ in self._own_handlers(groups)), len(groups))
            self._remove_from(groups)
            groups.insert(position, self._group(moment))

    def _remove_hooks(self, document: Document) -> None:
        if self.hook_commands():
            hooks = document["hooks"]
            for event in [event for event, groups in hooks.items() if self._remove_from(groups) and not groups]:
                del hooks[event]
            if not hooks:
                del document["hooks"]

    def _remove_from(self, groups: Any) -> bool:
        """Remove mem's hooks from these groups, and return whether there were any."""
        own = list(self._own_handlers(groups))
        for group, handler in own:
            group["hooks"].remove(handler)
            if not group["hooks"]:
                groups.remove(group)
        return bool(own)

    def _own_handlers(self, groups: object) -> Iterator[tuple[Document, Document]]:
        """Each of mem's hooks in these groups, as a pair of its group and itself."""
        own = re.compile(rf"(?:env )?(?:'?MEM_HOME=.* )?(?:'.*/mem'|(?:\S*/)?mem) hook {self.host.name}(?: --quiet)?")
        for group in _objects(groups):
            yield from (
                (group, each) for each in _objects(group.get("hooks")) if own.fullmatch(str(each.get("command")))
            )

    def _group(self, moment: Moment) -> dict[str, object]:
        assignments = [f"{name}={value}" for name, value in self._variables.items()]
        words = [*(["env", *assignments] if assignments else []), str(self.program), "hook", self.host.name]
        if self.host is GEMINI and moment is Moment.START:
            # It drops a start's context after /clear, and on resuming drops the whole prompt that it was joined to.
            words.append("--quiet")
        handler: dict[str, object] = {"type": "command", "command": shlex.join(words), "timeout": SECONDS[moment]}
        if self.host is GEMINI:
            handler |= {"timeout": SECONDS[moment] * 1000, "name": SERVER}
        writers = (self.host.shell, *self.host.editors)
        tools = {Moment.BEFORE_CALL: writers, Moment.AFTER_CALL: (*writers, *self.host.readers, f"mcp_+{SERVER}_.*")}
        return {**({"matcher": f"^({'|'.join(tools[moment])})$"} if moment in tools else {}), "hooks": [handler]}

    def _add_server(self, document: Document) -> None:
        """An entry that the user wrote stays as it is, and so does whatever they have added to mem's."""
        servers = table(document, self._servers_key)
        if SERVER in servers and not _is_own(servers[SERVER]):
            return
        variables = {CONNECTED_AS: self.host.name, **self._variables}
        if self.host is GEMINI:  # It holds back whatever is named like a secret, unless the entry asks for it.
            variables |= {name: f"${name}" for name in SECRETS if self.environ.get(name)}
        entry = servers.setdefault(SERVER, {"type": "stdio"} if self.host is CLAUDE else {})
        entry.update({"command": str(self.program), "args": ["mcp", "serve"]})
        if self.host is CODEX:
            entry.setdefault("env_vars", list(PASSED_ON))
        entry.setdefault("env", {}).pop("MEM_HOME", None)
        entry["env"].update(variables)

    def _remove_server(self, document: Document) -> None:
        if _is_own(self.server()):
            del document[self._servers_key][SERVER]
            if not document[self._servers_key]:
                del document[self._servers_key]


def _is_own(entry: object) -> bool:
    return isinstance(entry, Mapping) and isinstance(env := entry.get("env"), Mapping) and CONNECTED_AS in env


def _objects(value: object) -> list[Document]:
    return [item for item in value if isinstance(item, MutableMapping)] if isinstance(value, list) else []
