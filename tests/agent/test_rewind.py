import pytest

from memory import MemError, Target
from tests.conversations import call, text_of


def writing(name, content="x"):
    return call("write_file", path=name, content=content), "Done."


@pytest.fixture
def user(front):
    user = front(allow="all")
    user.turn("Start with the heron.", *writing("heron"))
    user.turn("Always use walrus names.", *writing("walrus"))
    user.turn("Then the wombat.", call("task", prompt="Do it."), *writing("wombat"), "Done.")
    return user


def rewind(user, number, *, files):
    return user.assistant.rewind(user.assistant.rewind_points()[number], files=files)


def animals(repo):
    return sorted(path.name for path in repo.glob("[hw]*"))


@pytest.mark.parametrize(("files", "left"), [(True, ["heron"]), (False, ["heron", "walrus", "wombat"])])
def test_the_conversation_goes_back_with_or_without_the_files(user, repo, memory, files, left):
    rewind(user, 1, files=files)
    assert animals(repo) == left
    text = text_of(user.turn("Go on.")[0])
    assert "Start with the heron." in text and "walrus names" not in text and "the wombat" not in text
    assert [message.text for message in user.assistant.rewind_points()] == ["Start with the heron.", "Go on."]


def test_what_was_taken_back_is_not_recalled_nor_the_users_word_but_can_be_forgotten(user, memory):
    session, rule = user.assistant.journal.id, "Always use walrus names."
    rewind(user, 1, files=True)
    assert not any(rule in hit.text for hit in memory.recall("walrus names"))
    user.assistant.switch_to(None)
    save = call("core_memory_append", section="Style", text=rule, quote=rule)
    user.turn("Go on.", call("read_file", path="calc.py"), save, "Done.")
    assert rule not in memory.read_core() and any(rule in hit.text for hit in memory.transcript(session))
    assert memory.forget(Target.of("walrus names")).verified
    assert not any(rule in hit.text for hit in memory.transcript(session))


def test_steps_that_a_later_recap_stood_in_for_come_back(user):
    list(user.assistant.session.compact())
    rewind(user, 1, files=False)
    assert any(part.text.startswith("Created heron") for part in user.turn("Go on.")[0].parts)


def test_a_file_that_was_changed_since_stops_it_and_is_not_lost(user, repo):
    (repo / "walrus").write_text("mine")
    with pytest.raises(MemError, match=r"wombat were undone.*walrus changed"):
        rewind(user, 0, files=True)
    assert (repo / "walrus").read_text() == "mine" and len(user.assistant.rewind_points()) == 3


def test_another_sessions_changes_are_not_taken_back(user, front, repo):
    front(allow="all").turn("Add a wren.", *writing("wren"))
    with pytest.raises(MemError, match="another session"):
        rewind(user, 1, files=True)
    assert animals(repo) == ["heron", "walrus", "wombat", "wren"]


def test_a_message_in_mid_turn_is_a_point_of_its_own(front, repo):
    user = front(allow="all")
    user.turn("Go.", lambda: user.assistant.inbox.put("Also a wren.") or writing("heron")[0], *writing("wren"))
    rewind(user, 1, files=True)
    assert animals(repo) == ["heron"]


def test_the_model_must_read_again_what_it_wrote_in_the_part_that_went(user, repo):
    rewind(user, 1, files=False)
    user.turn("Go on.", *writing("walrus", "blind"))
    assert (repo / "walrus").read_text() == "x"


def planned(*steps):
    return call("todo", items=[{"text": step} for step in steps]), "Noted."


@pytest.mark.parametrize(("point", "left"), [(0, "heron"), (1, "walrus"), (2, "wombat")])
def test_the_to_do_list_goes_back_and_the_model_is_shown_it(front, memory, point, left):
    user = front()
    user.turn("Earlier.", *planned("Feed the heron"))
    user.assistant.switch_to(None)
    user.turn("One.", *planned("Feed the walrus"))
    user.turn("Two.", *planned("Feed the wombat"))
    user.turn("Three.")
    rewind(user, point, files=False)
    assert [note.text for note in memory.notes().open()] == [f"- [ ] Feed the {left}"]
    assert f"Feed the {left}" in text_of(user.turn("Go on.")[0])


def test_a_to_do_list_that_another_session_wrote_since_stays(front, memory):
    user = front()
    user.turn("One.", *planned("Feed the walrus"))
    front().turn("Elsewhere.", *planned("Feed the heron"))
    rewind(user, 0, files=False)
    assert [note.text for note in memory.notes().open()] == ["- [ ] Feed the heron"]


def test_the_model_cannot_read_what_was_taken_back_in_its_session(user):
    rewind(user, 1, files=False)
    result = user.turn("Look.", call("memory_read", id=user.assistant.journal.id), "Done.")[1].parts[-1].text
    assert "Start with the heron." in result and "walrus names" not in result
