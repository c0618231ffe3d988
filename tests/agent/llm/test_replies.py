import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.events import Text, Thinking, Usage
from agent.llm.deltas import ReplyBuilder
from agent.llm.loading import loaded_litellm
from agent.llm.messages import Dialect, messages_of
from agent.llm.routing import ModelSettings, route_to
from agent.llm.types import Prompt, Request, Result, ToolSpec
from memory.text.encoding import storable
from tests.agent.llm.asking import HELLO, answered, ask, joined, model_at
from tests.scripted import PIECE, Endpoint, Received, call, deltas, only_done, raw_call, say, think


def drafted(*deltas):
    builder = ReplyBuilder(Dialect("m"))
    events = [event for delta in deltas for event in builder.add(delta)]
    return [*events, *builder.end()], builder.reply(Usage(), truncated=False)


@given(st.lists(st.text("a\0\ud83d\ude00é", max_size=3)))
def test_text_is_storable_however_it_is_split(pieces):
    events, reply = drafted(*({"content": piece} for piece in pieces))
    assert joined(events, Text) == reply.text == storable("".join(pieces))


def test_an_emoji_split_between_chunks_is_joined(endpoint):
    start = "x" * (PIECE - 1)
    endpoint.script.append(say(f"{start}\ud83d\ude00 \ud83d") + call("shell", command="echo \udc00"))
    reply = ask(model_at(endpoint))
    assert (reply.text, reply.calls[0].arguments) == (f"{start}😀 \ufffd", {"command": "echo \ufffd"})


@pytest.mark.parametrize("arguments", ['{"path": ', "[1]", '"a.py"', '{"n": NaN}', "{}{}", "[" * 2000], ids=len)
def test_unreadable_arguments_are_a_fault_and_the_session_goes_on(endpoint, arguments):
    endpoint.script.extend([raw_call("read_file", arguments), say("Sorry.")])
    reply = ask(model := model_at(endpoint))
    assert (reply.calls[0].arguments, "JSON" in reply.calls[0].fault) == ({}, True)
    assert ask(model, HELLO, *answered(reply)).text == "Sorry."


@pytest.mark.parametrize(("arguments", "read"), [("", {}), ("null", {}), ('{"command": "a\nb"}', {"command": "a\nb"})])
def test_harmless_slips_in_arguments_are_forgiven(endpoint, arguments, read):
    endpoint.script.append(raw_call("shell", arguments))
    (made,) = ask(model_at(endpoint)).calls
    assert (made.arguments, made.fault) == (read, None)


@pytest.mark.parametrize("call_id", ["", None, "call_0"])
def test_missing_and_repeated_call_ids_are_made_unique(endpoint, call_id):
    endpoint.call_id = lambda: call_id
    endpoint.script.extend([call("shell", command="a") + call("shell", command="b")] * 3)
    model, parts = model_at(endpoint), [HELLO]
    for _ in range(3):
        parts += answered(ask(model, *parts))
    assert len({part.call_id for part in parts if isinstance(part, Result)}) == 6


def test_calls_that_share_an_index_are_told_apart_by_id():
    deltas = [{"index": 0, "id": name, "function": {"name": name, "arguments": "{}"}} for name in ("a", "b")]
    _, reply = drafted({"tool_calls": deltas})
    assert [(made.name, made.fault) for made in reply.calls] == [("a", None), ("b", None)]


def piece(name=None, arguments="", **fields):
    return {"tool_calls": [{"index": 0, "function": {"name": name, "arguments": arguments}, **fields}]}


@pytest.mark.parametrize(
    ("sent", "commands"),
    [
        ([piece("shell", '{"command": "a"}', id=""), piece("shell", '{"command": "b"}', id="")], ["a", "b"]),
        (
            [piece("shell"), piece(None, '{"command": "a"}'), piece("shell"), piece(None, '{"command": "a"}')],
            ["a", "a"],
        ),
        ([piece("shell", '{"command": "a"}', id="0"), piece("shell", '{"command": "b"}', id="0")], ["a", "b"]),
        ([piece("shell", '{"command": "}'), piece("shell", '"}')], ["}"]),
        ([piece("shell", '{"command": "a"}', id="0"), piece("shell", "", id="0")], ["a"]),
    ],
)
def test_calls_with_one_index_and_no_ids_of_their_own_are_told_apart_by_their_arguments(endpoint, sent, commands):
    endpoint.script.append(deltas(*sent))
    assert [made.arguments for made in ask(model_at(endpoint)).calls] == [{"command": it} for it in commands]


def test_a_list_that_comes_as_json_text_is_read_where_the_tool_takes_a_list(endpoint):
    types = {"files": "array", "options": "object", "text": "string", "tags": "array"}
    tool = ToolSpec("save", "Save.", {"type": "object", "properties": {n: {"type": t} for n, t in types.items()}})
    endpoint.script.append(call("save", files='["a.py"]', options='{"n": 1}', text='["b"]', tags="[oops"))
    (made,) = ask(model_at(endpoint), tools=(tool,)).calls
    assert made.arguments == {"files": ["a.py"], "options": {"n": 1}, "text": '["b"]', "tags": "[oops"}


@pytest.mark.parametrize("name", ["openai/coder", "deepseek/coder", "openrouter/maker/coder"])
def test_a_stream_that_ends_in_done_needs_no_finish_reason(endpoint, name):
    endpoint.script.append(only_done(say("Listing.") + call("shell", command="ls")))
    reply = ask(model_at(endpoint, name))
    assert (reply.text, len(reply.calls), len(endpoint.requests)) == ("Listing.", 1, 1)


@pytest.mark.parametrize(
    ("text", "thinking", "answer"),
    [
        ("\n<think>\nA guess.\n</think>\n\nIt is <b>add</b>.", "\nA guess.\n", "It is <b>add</b>."),
        ("<think></think><thought>Hm.</thought> Yes.", "Hm.", "Yes."),
        ("<think>It never ends", "It never ends", ""),
        ("Models write <think>so</think>.", "", "Models write <think>so</think>."),
        ("  <thin", "", "  <thin"),
    ],
)
@pytest.mark.parametrize("size", [1, 3, 100])
def test_thinking_in_tags_is_parted_from_the_answer_however_it_is_split(text, thinking, answer, size):
    events, reply = drafted(*({"content": text[at : at + size]} for at in range(0, len(text), size)))
    assert (joined(events, Thinking), joined(events, Text), reply.text) == (thinking, answer, answer)


@pytest.mark.parametrize("text_tools", [False, True])
def test_thinking_whose_tag_the_template_opened_is_not_the_answer(endpoint, text_tools):
    quoted = "It ends with:\n```\n</think>\n```"
    endpoint.summary = None
    endpoint.script.extend([say("A guess.\n</think>\n\nIt is add."), say(quoted)])
    model = model_at(endpoint, text_tools=text_tools)
    assert [ask(model).text, ask(model).text] == ["It is add.", quoted]


def test_an_answer_that_mentions_the_closing_tag_keeps_its_start(endpoint):
    in_a_sentence, on_its_own_line = "Split it at </think>\nand keep the rest.", "The tag is:\n</think>\nSplit there."
    endpoint.summary = None
    endpoint.script.extend([say(in_a_sentence), think("Hm.") + say(on_its_own_line)])
    model = model_at(endpoint)
    assert [ask(model).text, ask(model).text] == [in_a_sentence, on_its_own_line]


@pytest.mark.parametrize(
    ("name", "base", "variable", "expected"),
    [
        ("openai/coder", None, "", False),
        ("coder", "https://api.openai.com/v1", "", False),
        ("openrouter/anthropic/claude-sonnet-4.5", None, "", False),
        ("openai/coder", None, "http://127.0.0.1:9/v1", True),
        ("coder", "http://127.0.0.1:9/v1", "", True),
    ],
)
def test_only_a_server_of_open_models_may_leave_a_think_tag_unopened(monkeypatch, name, base, variable, expected):
    monkeypatch.setenv("OPENAI_API_KEY", "key")
    monkeypatch.setenv("OPENROUTER_API_KEY", "key")
    monkeypatch.setenv("OPENAI_BASE_URL", variable)
    assert route_to(loaded_litellm(), ModelSettings(name, base), 8000).dialect.may_open_think_tag == expected


def test_usage_is_estimated_where_the_endpoint_gives_none(endpoint):
    endpoint.reports_usage = False
    endpoint.script.append(say("Some words in reply."))
    usage = ask(model_at(endpoint)).usage
    assert usage.input_tokens == pytest.approx(endpoint.requests[0].tokens, rel=0.25)
    assert usage.output_tokens > 0
    assert usage.cost is None


TEXTS = st.sampled_from(["", " ", "text", "\ud83d"])


@st.composite
def steps(draw):
    ids = draw(st.lists(st.sampled_from(["", "call_0", "call_1"]), max_size=3))
    calls = [{"index": index, "id": call_id, "function": {"name": draw(TEXTS)}} for index, call_id in enumerate(ids)]
    _, reply = drafted({"content": draw(TEXTS), "tool_calls": calls})
    return [reply, *(Result(made.id, draw(TEXTS)) for made in reply.calls)]


@given(st.lists(steps() | TEXTS.map(lambda text: [Prompt(text)])), st.sampled_from(["m", "another"]), st.booleans())
def test_any_history_is_accepted_and_keeps_its_start(history, model, replies_to_results):
    dialect, parts, earlier = Dialect(model, replies_to_results=replies_to_results), [], []
    for step in history:
        parts += step
        messages = messages_of(Request(("system",), tuple(parts)), dialect)
        json.dumps(messages, ensure_ascii=False).encode()
        Endpoint.check(Endpoint, Received({"messages": messages, "stream": True}, "/v1/chat/completions", {}))
        # The last message may be one that a further prompt is added to.
        assert messages[: len(earlier[:-1])] == earlier[:-1]
        earlier = messages
