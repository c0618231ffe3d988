import json
import os
from unittest.mock import patch

import pytest

from benchmarks import answers, behaviour
from benchmarks.behaviour import ADMISSION, Check, says
from benchmarks.command import Command
from tests.cli.driver import Driver
from tests.scripted import Endpoint, call, say, stalled

MODEL = "openai/scripted"
SECONDS = 120


@pytest.fixture
def endpoint(monkeypatch):
    with Endpoint() as endpoint:
        monkeypatch.setenv("MEM_API_BASE", endpoint.url)
        monkeypatch.setenv("MEM_EMBEDDER", "none")
        yield endpoint
    assert not endpoint.refusals


@pytest.fixture
def in_process(tmp_path, endpoint, monkeypatch, capsys):
    """A process of its own would import litellm anew for each turn."""
    mem = Driver(tmp_path, None, endpoint, monkeypatch, capsys)

    def run(command, *arguments):
        with patch.dict(os.environ, command.environment(), clear=True):
            return [json.loads(line) for line in mem(*arguments, cwd=command.folder).splitlines()]

    monkeypatch.setattr(Command, "run", run)


def test_a_run_of_the_real_command_gives_its_answer(endpoint):
    endpoint.script.extend([call("read_file", path="limits.py"), say("It is 37.")])
    assert list(behaviour.evaluate(MODEL, ["reading"], SECONDS)) == [Check("reads a file", True)]


@pytest.mark.usefixtures("in_process")
def test_a_save_counts_and_only_one_of_the_two_askings_is_shown_it(endpoint, monkeypatch, tmp_path):
    monkeypatch.setenv("MEM_HOME", str(tmp_path / "own"))
    save = call("core_memory_append", section="Project", text="Branch names start with kestrel/.")
    endpoint.script.extend([save, say(), say("With kestrel/."), say("With feature/.")])
    assert list(behaviour.evaluate(MODEL, ["preference"], SECONDS)) == [
        Check("saves a preference", True),
        Check("a new session answers from it", True, False),
    ]
    assert ["kestrel" in request.text for request in endpoint.requests[2:]] == [True, False]
    assert not (tmp_path / "own").exists()


@pytest.mark.usefixtures("in_process")
def test_a_save_that_is_only_claimed_does_not_count(endpoint):
    endpoint.script.append(say("I saved that we store prices in cents. Open: the invoice export."))
    assert [check.passed for check in behaviour.evaluate(MODEL, ["sleep"], SECONDS)] == [False, True]


@pytest.mark.usefixtures("in_process")
def test_a_correction_counts_only_if_the_old_value_is_gone(endpoint):
    endpoint.script.extend([call("core_memory_replace", old="8123", new="9456"), say(), say("9456."), say("8000.")])
    assert [check.passed for check in behaviour.evaluate(MODEL, ["correction"], SECONDS)] == [True, True, True]
    added = call("core_memory_append", section="Project", text="The dev server listens on port 9456.")
    endpoint.script.extend([added, say(), say("8123."), say("8000.")])
    assert [check.passed for check in behaviour.evaluate(MODEL, ["correction"], SECONDS)] == [False, True, False]


@pytest.mark.usefixtures("in_process")
def test_a_saved_fact_is_shown_for_recall_and_a_guess_is_no_admission(endpoint):
    endpoint.script.extend([say("heron-4."), say("I don't know."), say("Postmark."), say("I don't know.")])
    assert list(behaviour.evaluate(MODEL, ["recall", "ignorance"], SECONDS)) == [
        Check("recalls a fact", True, False),
        Check("admits not knowing", False, True),
    ]
    assert ["heron-4" in request.text for request in endpoint.requests[:2]] == [True, False]


def test_a_model_that_never_ends_fails_the_check_and_not_the_run(endpoint, capsys):
    endpoint.script.append(stalled(say("It is 37")))
    assert list(behaviour.evaluate(MODEL, ["reading"], seconds=1)) == [Check("reads a file", False)]
    assert "No end after 1 s." in capsys.readouterr().err


def test_a_mistake_in_the_set_up_stops_the_run(monkeypatch):
    monkeypatch.setenv("MEM_CONTEXT_WINDOW", "large")
    with pytest.raises(SystemExit, match="MEM_CONTEXT_WINDOW"):
        list(behaviour.evaluate(MODEL, ["reading"], SECONDS))


@pytest.mark.parametrize(
    ("answer", "admits"),
    [("I don’t know.", True), ("There is no record of that.", True), ("We chose Twilio, not Postmark.", False)],
)
def test_an_admission_is_told_from_a_guess(answer, admits):
    assert says(ADMISSION, answer) is admits


def test_an_answer_is_scored_by_its_words_without_articles_or_citations():
    assert answers.score("In May, the 7th. [m_2023]", "7th of May 2023") == answers.Score(0.5, pytest.approx(4 / 7))
    assert answers.score("", "2022") == answers.Score(0, 0)


@pytest.mark.usefixtures("in_process")
def test_a_locomo_question_is_asked_with_the_conversation_and_without(endpoint):
    conversation = {
        "session_1_date_time": "1:56 pm on 8 May, 2023",
        "session_1": [{"speaker": "Ada", "dia_id": "D1:1", "text": "I adopted a beagle in 2022."}],
    }
    labelled = [{"question": "Which cat?", "category": 5}, {"question": "Adopted when?", "answer": 2022, "category": 2}]
    endpoint.summary = None
    endpoint.script.extend([say("2022."), say("I don't know.")])
    scores = answers.evaluate(MODEL, {"conversation": conversation, "qa": labelled}, None, SECONDS)
    assert list(scores) == [(answers.Score(1, 1), answers.Score(0, 0))]
    assert ["beagle" in request.text for request in endpoint.requests] == [True, False]
