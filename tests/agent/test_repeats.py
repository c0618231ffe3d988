from itertools import count, cycle

import pytest

from agent.hooks import repeats
from agent.hooks.repeats import HINT, MOST_REPEATS, RepeatGuard, StuckError
from agent.llm.types import Call
from agent.tool import Output

STEPS = 40


def results_of(steps):
    """What the model is told, for pairs of a path that it reads and the text that is there."""
    guard = RepeatGuard()
    for _, (path, text) in zip(range(STEPS), steps, strict=False):
        call = Call("id", "read_file", {"path": path})
        guard.before_call(None, call)
        output = guard.after_call(call, Output(text))
        yield output.text
        list(guard.after_step([(call, output)]))


@pytest.mark.parametrize("paths", ["a", "abc"])
def test_a_model_that_goes_round_in_circles_gets_a_hint_and_is_then_stopped(paths):
    told = []
    with pytest.raises(StuckError, match="nothing new"):
        told.extend(results_of((path, "same") for path in cycle(paths)))
    assert len(told) == len(paths) + MOST_REPEATS
    assert (told[len(paths)], told[-1]) == ("same", f"same\n{HINT}")


def test_the_same_call_may_go_on_while_anything_new_comes_between():
    steps = (("a", "same") if number % 3 else ("b", str(number)) for number in count())
    assert HINT not in "".join(results_of(steps))


def test_waiting_for_something_to_change_is_no_circle(monkeypatch):
    monkeypatch.setattr(repeats, "WAITING_SECONDS", 0)
    assert list(results_of(cycle([("a", "same")]))) == ["same"] * STEPS


def fail_between_installs(errors):
    guard, run = RepeatGuard(), Call("id", "shell", {"command": "python app.py"})
    for number, error in enumerate(errors):
        install = Call("id", "shell", {"command": f"pip install package{number}"})
        step = [(run, Output(error, failed=True)), (install, Output("Installed."))]
        list(guard.after_step([(call, guard.after_call(call, output)) for call, output in step]))


def test_a_call_that_fails_in_a_new_way_each_time_is_no_circle():
    fail_between_installs(f"No module named 'package{number}'" for number in range(STEPS))


@pytest.mark.parametrize(
    "errors",
    [
        [f"<App at 0x7f{number}e>: 1 failed in {number * 3}.{number}s" for number in range(5)],
        ["No database.", "No cache."] * 5,
    ],
    ids=["other timings", "two in turn"],
)
def test_a_failure_that_keeps_coming_back_ends_the_turn(errors):
    with pytest.raises(StuckError, match="same failing shell"):
        fail_between_installs(errors)
