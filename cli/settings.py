"""Settings: a flag, else the environment, else this repository's file, else the user's, else the default.

Both files are under MEM_HOME. Nothing in a repository can set anything.
"""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent.llm.providers import EFFORTS, choose_model
from memory import DEFAULT_EMBEDDER, InputError, Team
from memory.core.file import DEFAULT_LIMIT
from memory.home.location import Place
from memory.system.disk import locked, write_atomically
from memory.text.encoding import decode

if TYPE_CHECKING:
    from memory.sync import SyncSettings

FILE_NAME = "config.toml"
FROM_A_KEY = "the provider's key"
DEFAULT_EFFORT = "default"
SERVER_SETTINGS = ("api_base", "context_window", "text_tools")
"""These describe one model's server, and another provider's model must not get them."""
MODEL_SETTINGS = (*SERVER_SETTINGS, "effort", "max_output_tokens", "page_at")
"""What a model can have of its own, in a file's table `[models."NAME"]`."""
FOLDER_VALUES = {"sync_url": re.compile(r"[^/:=]+(/.*)?"), "embedder": re.compile(r"\..*")}
"""The values that name a folder relative to where they were typed. A URL or `password=…` is not taken for one."""


def _count(text: str) -> int:
    digits = text.replace("_", "").replace(",", "")
    if not digits.isdecimal() or int(digits) < 1:
        raise ValueError("a whole number above 0")
    return int(digits)


def _switch(text: str) -> bool:
    if text.lower() not in ("true", "false", "1", "0", "yes", "no", "on", "off"):
        raise ValueError("true or false")
    return text.lower() in ("true", "1", "yes", "on")


def _sleep_mode(text: str) -> str:
    if text.lower() not in ("auto", "off"):
        raise ValueError("auto or off")
    return text.lower()


def _effort(text: str) -> str:
    if text.lower() not in (*EFFORTS, DEFAULT_EFFORT):
        raise ValueError(f"{', '.join(EFFORTS)} or {DEFAULT_EFFORT}")
    return text.lower()


def _team_url(text: str) -> str:
    return Team(text).url


def _setting(default: object, meaning: str, parse: Callable[[str], object] = str) -> Any:
    return field(default=default, metadata={"meaning": meaning, "parse": parse})


@dataclass(frozen=True)
class Settings:
    """Each has a variable too: its name in capitals, after `MEM_`."""

    model: str | None = _setting(None, "any litellm model name")
    api_base: str | None = _setting(None, "the URL of an OpenAI-compatible endpoint")
    context_window: int | None = _setting(None, "tokens, for a model that litellm doesn't know", _count)
    text_tools: bool = _setting(False, "call tools in plain text, for a model without native calls", _switch)
    effort: str | None = _setting(None, f"how hard the model thinks: {', '.join(EFFORTS)}", _effort)
    max_output_tokens: int | None = _setting(None, "the tokens that one reply may have", _count)
    page_at: int | None = _setting(None, "the tokens of the window to use before older steps are paged out", _count)
    sandbox: bool = _setting(False, "run commands unasked, in a sandbox", _switch)
    sleep: str = _setting("auto", "auto or off: sleep in an idle REPL", _sleep_mode)
    sleep_model: str | None = _setting(None, "a cheaper model for sleep and for paging summaries")
    sleep_api_base: str | None = _setting(None, "the URL of the sleep model's endpoint")
    embedder: str = _setting(DEFAULT_EMBEDDER, "a Hugging Face id, a folder, or none")
    core_limit: int = _setting(DEFAULT_LIMIT, "the characters that a core file may have", _count)
    team_url: str | None = _setting(None, "the URL of the team's Postgres or Chroma server", _team_url)
    team_repo: str | None = _setting(None, "what the team knows this repository by; by default its root commit")
    sync_url: str | None = _setting(None, "the folder or the Postgres database through which your machines sync")
    sources: Mapping[str, str] = field(default_factory=dict)
    """Where each setting that is not at its default came from."""
    models: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Each model's own settings, by its name."""
    meant_for: Mapping[str, str] = field(default_factory=dict)
    """The model that each of `SERVER_SETTINGS` was given with."""
    store: Path | None = None
    """Of the repository that these are for."""

    def changed(self, name: str, text: str, source: str) -> "Settings":
        """With one setting changed for the rest of this run."""
        value = _parse(name, text, source)
        # A server that was given with no model belongs to the first one that is named.
        claimed = dict.fromkeys(SERVER_SETTINGS, value) if name == "model" else {}
        sources = {**self.sources, name: source}
        return replace(self, **{name: value}, sources=sources, meant_for={**claimed, **self.meant_for})

    def is_from_a_file(self, name: str) -> bool:
        return self.sources.get(name, "").endswith(FILE_NAME)

    @property
    def team(self) -> Team | None:
        """The token is no setting, so that it is in no file and no listing."""
        token = os.environ.get("MEM_TEAM_TOKEN", "").strip() or None
        return Team(self.team_url, token, self.team_repo) if self.team_url else None

    @property
    def sync(self) -> "SyncSettings | None":
        """The key is no setting either."""
        from memory.sync import SyncSettings

        return SyncSettings(self.sync_url, os.environ.get("MEM_SYNC_KEY"), self._name_of) if self.sync_url else None

    def _name_of(self, place: Place) -> str | None:
        """A variable names the repository that mem runs in, not the others."""
        if place.store == self.store:
            return self.team_repo
        return str(_read(file_of(place, for_repo=True)).get("team_repo", "")).strip() or None


KNOWN = {setting.name: setting.metadata for setting in fields(Settings) if setting.metadata}


def load(place: Place, flags: Mapping[str, object] | None = None) -> Settings:
    files = {str(path): _read(path) for path in (file_of(place, for_repo=False), file_of(place, for_repo=True))}
    layers: list[tuple[str, Mapping[str, object]]] = [
        *files.items(),
        *((f"MEM_{name.upper()}", {name: os.environ.get(f"MEM_{name.upper()}")}) for name in KNOWN),
        *((f"--{name.replace('_', '-')}", {name: value}) for name, value in (flags or {}).items()),
    ]
    given = {
        name: (str(value).strip(), source)
        for source, layer in layers
        for name, value in layer.items()
        if name in KNOWN and value is not None and str(value).strip()
    }
    if "model" not in given and "api_base" not in given and (model := choose_model(os.environ)):
        given["model"] = model, FROM_A_KEY
    values = {name: _parse(name, text, source) for name, (text, source) in given.items()}
    sources = {name: source for name, (_, source) in given.items()}
    owners = {
        name: files.get(sources.get(name, ""), {}).get("model") or values.get("model") for name in SERVER_SETTINGS
    }
    meant_for = {name: str(model).strip() for name, model in owners.items() if model}
    return Settings(**values, sources=sources, models=_models_in(files), meant_for=meant_for, store=place.store)


def file_of(place: Place, *, for_repo: bool) -> Path:
    return (place.store if for_repo else place.home) / FILE_NAME


def store(path: Path, name: str, text: str | None, model: str | None = None) -> None:
    """Set a setting in a file, for one model or for all, or with no text unset it. Comments and layout stay."""
    import tomlkit

    name = known_name(name)
    if model is not None:
        _require_model_setting(name, "--model")
    value = None if text is None else _parse(name, _with_full_path(name, text.strip()), "the value")
    with locked(path.parent):
        _tables_in(_read(path), str(path))
        document = tomlkit.parse(decode(path.read_bytes()) if path.exists() else "")
        table: Any = document
        if model is not None:
            table = document.setdefault("models", tomlkit.table(is_super_table=True)).setdefault(model, tomlkit.table())
        if value is None:
            table.pop(name, None)
        else:
            table[name] = value
        if model is not None and not table:
            document.setdefault("models", {}).pop(model)
        write_atomically(path, tomlkit.dumps(document).encode(), 0o600)


def known_name(name: str) -> str:
    known = name.lower().replace("-", "_").removeprefix("mem_")
    if known not in KNOWN:
        raise InputError(f"There is no setting {name!r}. The settings are: {', '.join(KNOWN)}.")
    return known


def _with_full_path(name: str, text: str) -> str:
    is_folder = name in FOLDER_VALUES and FOLDER_VALUES[name].fullmatch(text)
    return os.path.abspath(os.path.expanduser(text)) if is_folder else text  # noqa: PTH100, PTH111


def _models_in(files: Mapping[str, Mapping[str, object]]) -> dict[str, dict[str, Any]]:
    models: dict[str, dict[str, Any]] = {}
    for path, content in files.items():
        for model, table in _tables_in(content, path).items():
            for name, value in table.items():
                source = f'[models."{model}"] in {path}'
                _require_model_setting(name, source)
                models.setdefault(model, {})[name] = _parse(name, str(value).strip(), source)
    return models


def _tables_in(content: Mapping[str, object], path: str) -> dict[str, dict[str, object]]:
    tables = content.get("models", {})
    if not (isinstance(tables, dict) and all(isinstance(table, dict) for table in tables.values())):
        raise InputError(f'`models` in {path} must be tables such as [models."openai/coder"]. Change it there.')
    return tables


def _require_model_setting(name: str, source: str) -> None:
    if name not in MODEL_SETTINGS:
        raise InputError(f"{source} can't have {name!r}. A model's own settings are: {', '.join(MODEL_SETTINGS)}.")


def _read(path: Path) -> Mapping[str, object]:
    if not path.exists():
        return {}
    import tomllib

    try:
        return tomllib.loads(decode(path.read_bytes()))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Fix the file, or delete it.") from error


def _parse(name: str, text: str, source: str) -> Any:
    try:
        return KNOWN[name]["parse"](text)
    except ValueError as wanted:
        raise InputError(f"{name} is {text!r} (from {source}), and must be {wanted}. Change it there.") from None
