import pytest

from agent.inbox import Inbox
from cli.repl.backlog import Backlog
from cli.repl.lines import Meaning, as_pasted, meaning_of
from cli.repl.questions import ALONE_SECONDS, PAUSE_SECONDS, wait_after_a_key

COMMANDS = {"recall", "compact", "model", "forget", "clear"}


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("/recall the port", Meaning.SLASH),
        (" /forget my password", Meaning.SLASH),
        ("/recal the port", Meaning.SLASH),
        ("/nonsense", Meaning.SLASH),
        ("/checkout returns 500", Meaning.MESSAGE),
        (" /models returns 404", Meaning.MESSAGE),
        ("/usr/bin/env fails", Meaning.MESSAGE),
        ("!ls", Meaning.SHELL),
        ("![ -f x ] && ls", Meaning.SHELL),
        ("![shot](shot.png) is wrong", Meaning.MESSAGE),
        ("!", Meaning.MESSAGE),
    ],
)
def test_a_line_is_a_command_only_if_it_was_meant_as_one(line, meaning):
    assert meaning_of(line, COMMANDS) is meaning


def test_of_pasted_text_only_a_known_slash_command_runs():
    texts = ("!important wins", "/models returns 404", "/health", "/model openai/other")
    meanings = [meaning_of(as_pasted(text, COMMANDS), COMMANDS) for text in texts]
    assert meanings == [Meaning.MESSAGE, Meaning.MESSAGE, Meaning.MESSAGE, Meaning.SLASH]


@pytest.fixture
def backlog():
    backlog = Backlog(Inbox(), lambda line: meaning_of(line, COMMANDS) is Meaning.MESSAGE)
    backlog.start_steering()
    return backlog


def test_a_message_that_came_too_late_for_a_turn_starts_the_next(backlog):
    backlog.add("/compact")
    backlog.add("late")
    assert [backlog.next(), backlog.next()] == ["late", "/compact"]


def test_a_message_after_clear_waits_for_the_new_session(backlog):
    for line in ("now", "/clear", "afresh"):
        backlog.add(line)
    assert (backlog.for_the_next_step, backlog.for_after_the_turn) == (("now",), ("/clear", "afresh"))


@pytest.mark.parametrize(
    ("seen_for", "quiet_for", "has_draft", "wait"),
    [
        (5, 5, False, ALONE_SECONDS),
        (0.1, 5, False, PAUSE_SECONDS),
        (5, 5, True, PAUSE_SECONDS),
        (5, 0.4, True, None),
        (0.1, 5, True, None),
    ],
)
def test_a_key_answers_only_with_a_pause_around_it(seen_for, quiet_for, has_draft, wait):
    assert wait_after_a_key(seen_for, quiet_for, has_draft=has_draft) == wait
