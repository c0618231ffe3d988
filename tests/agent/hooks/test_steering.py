import pytest

from agent.events import Recalled, Steered
from agent.inbox import Inbox
from memory import Origin
from tests.conversations import ScriptedModel, call, text_of


@pytest.fixture
def inbox():
    return Inbox()


def typing(inbox, text, then):
    """The user types while the model is writing this reply."""
    return lambda: (inbox.put(text), then)[1]


def test_what_is_typed_reaches_the_next_step_as_the_users_words(start, inbox, memory):
    chat = start(inbox=inbox)
    first, second = chat.turn("go", typing(inbox, "update the walrus docs", call("glob", pattern="*")), "Done.")
    assert second.parts[: len(first.parts)] == first.parts and second.parts[-1].text == "update the walrus docs"
    assert chat.events(Steered) == [Steered("update the walrus docs")]
    assert memory.recall("walrus docs")[0].origin is Origin.USER


def test_a_turn_does_not_end_while_something_waits(start, inbox):
    requests = start(inbox=inbox).turn("go", typing(inbox, "and @calc.py?", "Done."), "It subtracts.")
    assert "return a - b" in text_of(requests[1]) and not inbox.waiting


def test_it_brings_memories_as_any_message_does(start, inbox, memory):
    memory.remember("The staging host is zebrafinch-04.")
    chat = start(inbox=inbox)
    chat.turn("hello", typing(inbox, "Is zebrafinch-04 the staging host?", "Hello."), "Yes.")
    assert "zebrafinch" in chat.events(Recalled)[0].hits[0].text


def test_the_words_that_began_the_turn_still_count_as_this_turns(start, inbox, memory):
    rule = "In all my repositories, write commit subjects in the imperative."
    save = call("core_memory_append", section="Style", text=rule, quote=rule, scope="global")
    start(inbox=inbox).turn(rule, typing(inbox, "be quick", call("read_file", path="calc.py")), save, "Saved.")
    assert "imperative" in memory.read_core("global")


def test_what_a_stopped_turn_had_not_stored_is_still_waiting(start, inbox):
    inbox.put("one")
    inbox.put("two")
    events = start(inbox=inbox).session.turn("go")
    next(event for event in events if isinstance(event, Steered))
    events.close()
    assert inbox.waiting == ("two",)


def test_what_is_typed_during_paging_is_in_the_very_next_request(start, inbox):
    class Summariser(ScriptedModel):
        def stream(self, request, cancel=None):
            inbox.put("leave the walrus alone")
            return super().stream(request, cancel)

    chat = start(ScriptedModel(8000), inbox=inbox, recap_model=Summariser())
    chat.turn("go", "Many words. " * 1500)
    assert chat.turn("go on")[0].parts[-1].text == "leave the walrus alone"
