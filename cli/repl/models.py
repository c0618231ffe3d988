"""`/model` and `/effort`"""

import os
from difflib import get_close_matches

from agent.llm.providers import EFFORTS, NO_MODEL_ADVICE
from cli.bootstrap import settings_of
from cli.repl.completer import Choices
from cli.repl.protocol import Repl
from cli.settings import DEFAULT_EFFORT, Settings
from cli.ui.console import note, say, warn

LISTED_FOR_A_KEY = 8
SOURCE = "the REPL"


def model(repl: Repl, argument: str) -> None:
    """List the models that your keys reach, or switch to one"""
    if not argument:
        _list(repl.opened.settings)
        return
    repl.use_settings(repl.opened.settings.changed("model", argument, SOURCE))
    chosen = repl.opened.settings
    address = settings_of(chosen, argument).get("api_base")
    say(argument, (f" at {_host_of(address)}" if address else "", "dim"))
    _warn_if_unknown(chosen, argument)
    # Kept beside the new name, the old address would become this model's.
    unset = ", and unset api_base" if chosen.api_base not in (None, address) else ""
    note(f"That holds until mem exits. To keep it: mem config set model {argument}{unset}")


def effort(repl: Repl, argument: str) -> None:
    """Show or set how hard the model thinks"""
    if argument:
        repl.use_settings(repl.opened.settings.changed("effort", argument, SOURCE))
    chosen = repl.opened.settings
    level = settings_of(chosen, chosen.model or "").get("effort", DEFAULT_EFFORT)
    say(f"Effort: {level}")
    if argument:
        note(f"That holds until mem exits. To keep it: mem config set effort {level}")
    else:
        note(f"/effort takes {', '.join(EFFORTS)} or {DEFAULT_EFFORT}. Not every model has every level.")


def choices(command: str) -> Choices:
    if command == "effort":
        return [(level, "") for level in (*EFFORTS, DEFAULT_EFFORT)]
    return [(name, variable) for variable, names in _reachable().items() for name in names]


def _list(chosen: Settings) -> None:
    say(("Now: ", "dim"), chosen.model or "no model")
    offered = _reachable() | ({"Your settings": own} if (own := _configured(chosen)) else {})
    for source, names in offered.items():
        more = f" and {len(names) - LISTED_FOR_A_KEY} more" if len(names) > LISTED_FOR_A_KEY else ""
        say((source, "bold"))
        say(", ".join(names[:LISTED_FOR_A_KEY]), (more, "dim"), indent=2)
    note(
        "Name one: /model NAME. Tab completes it." if _reachable() else f"No provider's key is set.\n{NO_MODEL_ADVICE}"
    )


def _warn_if_unknown(chosen: Settings, name: str) -> None:
    from agent.llm.catalog import listing_of

    known = [*_configured(chosen), *(name for names in _reachable().values() for name in names)]
    if name not in known and listing_of(name).name is None:
        hint = "".join(f" Did you mean {near}?" for near in get_close_matches(name, known, 1, cutoff=0.8))
        warn(f"mem does not know the model {name}, so the first request will show whether it exists.{hint}")


def _configured(chosen: Settings) -> list[str]:
    names = (*chosen.meant_for.values(), chosen.sleep_model, *chosen.models)
    return list(dict.fromkeys(name for name in names if name))


def _reachable() -> dict[str, list[str]]:
    from agent.llm.catalog import reachable

    return reachable(os.environ)


def _host_of(address: str) -> str:
    """Without the password that an address may have."""
    return address.rpartition("@")[2].split("//")[-1].partition("/")[0]
