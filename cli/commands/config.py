"""`mem config`"""

from typing import Annotated

from typer import Argument, Context, Option, Typer

from cli import bootstrap, settings
from cli.commands.options import Json
from cli.ui.console import note, print_json, print_text, say
from memory.system import postgres

app = Typer()
Name = Annotated[str, Argument(metavar="SETTING")]
ForRepo = Annotated[bool, Option("--repo", help="For this repository alone.")]
ForModel = Annotated[str | None, Option("--model", metavar="NAME", help="For this model alone.")]
WIDTH = max(map(len, settings.KNOWN)) + 1


@app.callback(invoke_without_command=True)
def config(context: Context, as_json: Json = False) -> None:
    """Show the settings, and where each comes from."""
    if context.invoked_subcommand:
        return
    place = bootstrap.place()
    chosen = settings.load(place)
    values = {name: _shown(getattr(chosen, name)) for name in settings.KNOWN}
    if as_json:
        print_json(values | {"models": chosen.models, "home": place.home, "store": place.store})
        return
    for name, value in values.items():
        source = f"from {chosen.sources[name]}" if name in chosen.sources else "the default"
        say((f"{name:<{WIDTH}}", "bold"), _as_text(value) or "-", ("" if value is None else f"  {source}", "dim"))
        say((settings.KNOWN[name]["meaning"], "dim"), indent=WIDTH)
    for model, own in chosen.models.items():
        say((f"{model + ' ':<{WIDTH}}", "bold"), ", ".join(f"{name} {_as_text(it)}" for name, it in own.items()))
    say((f"{'store':<{WIDTH}}", "bold"), str(place.store))


@app.command()
def get(name: Name) -> None:
    """Print a setting."""
    print_text(_as_text(_shown(getattr(settings.load(bootstrap.place()), settings.known_name(name)))))


@app.command("set")
def set_(name: Name, value: str, for_repo: ForRepo = False, model: ForModel = None) -> None:
    """Change a setting."""
    _store(name, value, for_repo, model)


@app.command()
def unset(name: Name, for_repo: ForRepo = False, model: ForModel = None) -> None:
    """Put a setting back to its default."""
    _store(name, None, for_repo, model)


def _store(name: str, value: str | None, for_repo: bool, model: str | None) -> None:
    bootstrap.require_user("change settings")
    place = bootstrap.place()
    path = settings.file_of(place, for_repo=for_repo)
    settings.store(path, name, value, model)
    source = str(path) if model else settings.load(place).sources.get(settings.known_name(name), str(path))
    note(f"Saved in {path}." + (f" Here, {source} decides." if source != str(path) else ""))


def _shown(value: object) -> object:
    return postgres.without_password(value) if isinstance(value, str) else value


def _as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value or "")
