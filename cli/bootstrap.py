"""From the folder that mem runs in, and its settings, to its memory and its models."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from agent import AGENT_SHELL
from agent.llm.providers import ENDPOINT_KEY, NO_MODEL_ADVICE, SLEEP_ENDPOINT_KEY
from cli import settings
from cli.settings import DEFAULT_EFFORT, MODEL_SETTINGS, SERVER_SETTINGS, Settings
from cli.ui.console import warn
from cli.ui.progress import Meter
from memory import InputError, Memory
from memory.errors import NotTheUserError
from memory.home.location import Place, default_home, locate
from memory.types import Progress, Warn

if TYPE_CHECKING:
    from agent.events import Usage
    from agent.llm.model import LanguageModel


@dataclass(frozen=True)
class Opened:
    memory: Memory
    settings: Settings
    spent: "list[Usage]" = field(default_factory=list)
    """What each reply of a model has used since this was opened. Any thread may append to it."""


shared: ContextVar[Opened | None] = ContextVar("shared", default=None)
"""Set by the REPL, so that a command which it runs as a slash command uses what is open already."""


def working_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise InputError("The current folder no longer exists. Change to one that does.") from None


def place() -> Place:
    return locate(working_folder(), default_home(), warn)


def is_user() -> bool:
    """False in a mem that the agent's own shell started."""
    return AGENT_SHELL not in os.environ


def require_user(action: str) -> None:
    if not is_user():
        raise NotTheUserError(action)


@contextmanager
def open_all(flags: Mapping[str, object] | None = None, progress: Progress | None = None) -> Iterator[Opened]:
    if opened := shared.get():
        yield opened
        return
    with open_in(working_folder(), warn, flags, progress) as opened:
        yield opened


@contextmanager
def open_in(
    folder: Path, warn: Warn, flags: Mapping[str, object] | None = None, progress: Progress | None = None
) -> Iterator[Opened]:
    """The memory and the settings of any folder."""
    here = locate(folder, default_home(), warn)
    chosen = settings.load(here, flags)
    with closing(Meter()) as meter, memory_at(here, chosen, warn, progress or meter) as memory:
        yield Opened(memory, chosen)


def memory_at(here: Place, chosen: Settings, warn: Warn, progress: Progress | None = None) -> Memory:
    return Memory.open(
        here.root,
        home=here.home,
        embedder=chosen.embedder,
        core_limit=chosen.core_limit,
        team=chosen.team,
        is_user=is_user(),
        warn=warn,
        progress=progress,
    )


@contextmanager
def open_memory() -> Iterator[Memory]:
    with open_all() as opened:
        yield opened.memory


def model_of(chosen: Settings, sleep_model: str | None = None) -> "LanguageModel":
    """The sleep model if its name is given, or else the main one. Making it sends nothing."""
    from agent.llm.catalog import provider_in
    from agent.llm.model import LanguageModel, ModelSettings

    name = sleep_model or chosen.model
    if name is None:
        raise InputError(f"No model is set.\n{NO_MODEL_ADVICE}")
    values = settings_of(chosen, name, is_for_sleep=bool(sleep_model))
    if values.get("effort") == DEFAULT_EFFORT:
        del values["effort"]
    # A key goes only to the address that it was given with.
    key = ENDPOINT_KEY if values.get("api_base") == chosen.api_base else None
    key = SLEEP_ENDPOINT_KEY if sleep_model and chosen.sleep_api_base else key
    owner = chosen.meant_for.get("api_base", name)
    provider = provider_in(owner) if key == ENDPOINT_KEY and _may_inherit(name, owner) else None
    return LanguageModel(ModelSettings(name, **values, endpoint_key=key, provider=provider))


def settings_of(chosen: Settings, model: str, *, is_for_sleep: bool = False) -> dict[str, Any]:
    """A flag or a variable that is meant for this model comes first, then its own table, then what it inherits."""
    general = {name: getattr(chosen, name) for name in MODEL_SETTINGS if getattr(chosen, name)}
    own = dict(chosen.models.get(model, {}))
    if is_for_sleep:
        general.pop("effort", None)
        own |= {"api_base": chosen.sleep_api_base} if chosen.sleep_api_base else {}
    has_own_server = own.get("api_base", chosen.api_base) != chosen.api_base
    values = dict(own)
    for name, value in general.items():
        owner = chosen.meant_for.get(name, model)
        if owner == model and not is_for_sleep and not chosen.is_from_a_file(name):
            values[name] = value
        elif name not in SERVER_SETTINGS or (not has_own_server and (owner == model or _may_inherit(model, owner))):
            values.setdefault(name, value)
    return values


def _may_inherit(model: str, owner: str) -> bool:
    from agent.llm.catalog import providers_of

    return not providers_of(model).isdisjoint(providers_of(owner))


def models_of(chosen: Settings) -> "tuple[LanguageModel, LanguageModel | None]":
    """The main model, and the cheaper one if there is one."""
    return model_of(chosen), model_of(chosen, chosen.sleep_model) if chosen.sleep_model else None
