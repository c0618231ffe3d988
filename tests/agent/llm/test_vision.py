import json
from base64 import b64encode

import pytest

from agent.events import Notice
from agent.llm.types import Call, ModelError, Prompt, Reply, Result
from agent.llm.vision import NOT_SEEN
from memory.types import Image
from tests.agent.llm.asking import HELLO, ask, joined, model_at
from tests.agent.llm.formats import Anthropic, Gemini, Ollama, OpenAI, Responses
from tests.agent.llm.test_formats import history, unmarked
from tests.pictures import picture
from tests.scripted import fail, say

SHOT, PLOT = picture(1), picture(2)
ATTACHED = Prompt("shot.png", (SHOT,))
STEP = (
    Reply("", (Call("1", "read_file", {"path": "plot.png"}), Call("2", "shell", {"command": "ls"}))),
    Result("1", "plot.png", (PLOT,)),
    Result("2", "calc.py"),
)


def encoded(image):
    return b64encode(image.data).decode()


def place_of(image, value, path=""):
    """The roles, types and keys that lead to it."""
    if isinstance(value, dict):
        path += "".join(f"{value[key]} " for key in ("role", "type") if key in value)
        return "".join(place_of(image, item, f"{path}.{key} ") for key, item in value.items())
    if isinstance(value, list):
        return "".join(place_of(image, item, path) for item in value)
    return path.strip() if isinstance(value, str) and value.endswith(encoded(image)) else ""


@pytest.mark.parametrize(
    ("kind", "attached", "from_a_tool"),
    [
        (OpenAI, "user .content image_url .image_url .url", None),
        (
            Responses,
            "user message .content input_image .image_url",
            "function_call_output .output input_image .image_url",
        ),
        (
            Anthropic,
            "user .content image .source base64 .data",
            "user .content tool_result .content image .source base64 .data",
        ),
        (Gemini, "user .parts .inline_data .data", None),
        (Ollama, "user .images", None),
    ],
)
def test_each_provider_gets_images_where_it_takes_them_and_the_request_only_grows(serve, kind, attached, from_a_tool):
    endpoint = serve(kind)
    endpoint.script.extend([say()] * 3)
    model = model_at(endpoint)
    for later in ((), STEP, (*STEP, Reply("A plot."), Prompt("Thanks"))):
        ask(model, HELLO, ATTACHED, *later)
    sent = [unmarked(history(request)) for request in endpoint.requests]
    assert (place_of(SHOT, sent[-1]), place_of(PLOT, sent[-1])) == (attached, from_a_tool or attached)
    assert all(json.dumps(sent[step + 1]).startswith(json.dumps(sent[step])[:-1]) for step in range(2))


def test_anthropic_caches_through_an_image(serve):
    anthropic = serve(Anthropic)
    anthropic.script.append(say())
    ask(model_at(anthropic), ATTACHED, *STEP[:2], Result("2", "again", (SHOT,)))
    prompt, _, results = anthropic.requests[0].body["messages"]
    assert "cache_control" in prompt["content"][-1] and "cache_control" in results["content"][-1]


def test_a_model_with_tools_in_text_gets_a_results_image(endpoint):
    endpoint.script.append(say())
    ask(model_at(endpoint, text_tools=True), HELLO, *STEP)
    assert place_of(PLOT, history(endpoint.requests[0])).startswith("user")


def test_a_model_known_to_be_blind_is_sent_no_image_and_the_user_is_told_once(endpoint):
    endpoint.script.extend([say(), say()])
    model, events = model_at(endpoint, "deepseek/deepseek-v4-pro"), []
    for _ in range(2):
        ask(model, ATTACHED, events=events)
    assert joined(events, Notice).count("can't see images") == 1
    assert all(NOT_SEEN in request.text and "base64" not in str(request.body) for request in endpoint.requests)


@pytest.mark.parametrize(
    "refusal", [fail(400, "content must be a string"), fail(500, "image input is not supported - hint: mmproj")]
)
def test_refused_images_are_left_out_from_then_on_but_new_ones_are_tried(endpoint, refusal):
    endpoint.script.extend([refusal, say(), say()])
    model, events = model_at(endpoint), []
    ask(model, ATTACHED, events=events)
    ask(model, ATTACHED, *STEP, events=events)
    assert joined(events, Notice).count(refusal.text) == 1
    sent = [[encoded(image) in str(request.body) for image in (SHOT, PLOT)] for request in endpoint.requests]
    assert sent == [[True, False], [False, False], [False, True]]


def test_a_refusal_for_another_reason_costs_no_image(endpoint):
    endpoint.script.extend([fail(404, "No such model"), fail(404, "No such model"), say()])
    model = model_at(endpoint)
    with pytest.raises(ModelError, match="MEM_MODEL"):
        ask(model, ATTACHED)
    ask(model, ATTACHED)
    assert encoded(SHOT) in str(endpoint.requests[-1].body)


def test_an_images_bytes_are_not_counted_as_text_when_the_server_gives_no_count(endpoint):
    endpoint.reports_usage = False
    endpoint.script.append(say())
    padded = Image(SHOT.media_type, SHOT.data + bytes(100_000))
    assert 260 < ask(model_at(endpoint), Prompt("see", (padded,))).usage.input_tokens < 1000
