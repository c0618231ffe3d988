import pytest

from tests.conversations import text_of
from tests.repos import git


def test_the_model_hears_of_a_change_at_the_end_of_the_request_and_only_once(start, repo):
    chat = start()
    first = chat.turn("one")[0]
    assert "branch main, with nothing uncommitted" in text_of(first)
    git(repo, "switch", "-c", "coupons")
    (repo / "calc.py").write_text("")
    (repo / "größe.py").write_text("")
    second, third = chat.turn("two")[0], chat.turn("three")[0]
    assert (second.system, second.parts[: len(first.parts)]) == (first.system, first.parts)
    assert all(word in second.parts[-1].text for word in ("coupons", "M calc.py", "?? größe.py"))
    assert third.parts[-1].text == "three"


def test_a_long_list_is_cut_and_a_detached_head_is_named(start, repo):
    git(repo, "switch", "--detach")
    for number in range(40):
        (repo / f"{number}.txt").touch()
    note = start().turn("go")[0].parts[-1].text
    assert "detached" in note and "25 more" in note


def test_it_is_never_a_sessions_title(start, memory):
    with pytest.raises(KeyboardInterrupt):
        start().turn("again", KeyboardInterrupt())
    assert memory.sessions()[0].title == "again"
