"""`mem sleep`"""

from contextlib import closing
from typing import Annotated

from typer import Option

from agent.upkeep import wrap_up
from cli.bootstrap import model_of, open_all
from cli.commands.options import Json
from cli.ui.console import counted, note, print_json, say


def sleep(
    dry_run: Annotated[bool, Option("--dry-run", help="Only estimate the cost.")] = False,
    budget: Annotated[
        int | None, Option(min=1, metavar="TOKENS", help="Stop before spending more than about this.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Learn facts, corrections and procedures from the sessions that are new since the last run."""
    from agent import sleep as sleeping
    from agent.events import Notice, Remembered, Replied, Retrying, Usage
    from agent.llm.model import DEFAULT_WINDOW
    from cli.ui.display import display_for
    from cli.ui.spending import spending

    with open_all() as opened:
        memory, settings = opened.memory, opened.settings
        has_model = settings.sleep_model or settings.model
        if dry_run:
            model = model_of(settings, settings.sleep_model) if has_model else None
            estimate = sleeping.estimate(memory, model.window if model else DEFAULT_WINDOW)
            cost = model.price_of(estimate.tokens) if model else None
            if as_json:
                print_json({"sessions": estimate.sessions, "tokens": estimate.tokens, "cost": cost})
            else:
                price = spending(Usage(estimate.tokens, 0, cost))
                say(f"{counted(estimate.sessions, 'session')} to sleep on: about {price}.")
            return
        usage, learned = Usage(), []
        if memory.sleep_queue().sessions(imported=True):
            model = model_of(settings, settings.sleep_model)
            with (
                display_for(is_quiet=as_json) as display,
                closing(sleeping.sleep(memory, model, budget=budget)) as events,
            ):
                for event in events:
                    if isinstance(event, Replied):
                        usage += event.usage
                        opened.spent.append(event.usage)
                    elif isinstance(event, Remembered):
                        learned.append(event)
                    if isinstance(event, Remembered | Notice | Retrying):
                        display.show(event)
            wrap_up(memory)
        if as_json:
            print_json({"learned": learned, "usage": usage})
        else:
            say(f"Slept, for {spending(usage)}." if usage.input_tokens else "Nothing new was slept on.")
        if waiting := sum(event.pending for event in learned):
            note(f"{counted(waiting, 'write')} for you to decide: `mem review`.")
