import pytest

from memory import InputError, Kind, Scope, Target
from tests.memory.living import again, facts_about, files_holding, talking


def test_later_writes_build_on_earlier_ones_and_nothing_shows_or_locks_until_the_commit(memory):
    batch = memory.batch()
    batch.append_to_core("User", "Answer in French.", Scope.GLOBAL)
    batch.replace_in_core("French", "Dutch")
    batch.save("The port is 9000.", replaces=batch.save("The port is 8000.").id)
    with again(memory) as other:
        other.remember_in_core("Be brief.", "User", Scope.GLOBAL)
        assert facts_about(other, "port") == []
    batch.commit()
    assert memory.core(Scope.GLOBAL).path.read_text() == "## User\n- Be brief.\n- Answer in Dutch.\n"
    assert facts_about(memory, "port") == ["The port is 9000.", "The port is 8000."]


def test_one_write_that_no_longer_fits_stops_them_all(memory):
    memory.remember_in_core("Use tabs.")
    batch = memory.batch()
    batch.save("The port is 8000.")
    batch.append_to_core("User", "Be brief.", Scope.GLOBAL)
    batch.replace_in_core("tabs", "spaces")
    memory.core().path.write_text("By hand.\n")
    with pytest.raises(InputError, match="not in core"):
        batch.commit()
    assert facts_about(memory, "port") == []
    assert [memory.core(scope).read().text for scope in Scope] == ["By hand.\n", ""]


def test_words_that_are_forgotten_during_a_step_do_not_come_back_with_its_writes(memory, home):
    with talking(memory) as talk:
        talk.say("The staging host is zebrafinch.\nReleases are on Fridays.")
        batch = talk.batch()
        batch.save("Staging host: zebrafinch.")
        batch.append_to_core("Project", "The staging host is zebrafinch.")
        batch.save("Releases are on Fridays.")
        memory.forget("zebrafinch")
        assert [written.text for written in batch.commit()] == ["Releases are on Fridays."]
    assert files_holding(home, "zebrafinch") == []


def test_a_fact_can_be_saved_when_its_session_is_gone(memory):
    with talking(memory) as talk:
        talk.say("Hello.")
        batch = talk.batch()
        batch.save("Lunch is at noon.")
        memory.forget(Target(session=talk.id))
        assert memory.show(batch.commit()[0].id).hit.session is None


WRAPPED = "## Project\n- Run the tests first\n- Never push to main\n  unless Ana agrees.\n"


def test_the_end_of_a_wrapped_rule_is_never_left_to_the_rule_before(memory):
    memory.core().path.write_text(WRAPPED)
    batch = memory.batch()
    with pytest.raises(InputError, match="all of its lines"):
        batch.replace_in_core("- Never push to main", "")
    batch.replace_in_core("- Never push to main\n  unless Ana agrees.", "")
    batch.commit()
    assert memory.read_core() == "## Project\n- Run the tests first\n"


def test_the_first_line_of_a_wrapped_rule_is_another_rule(memory):
    memory.core().path.write_text(WRAPPED)
    assert not memory.remember_in_core("Never push to main unless Ana agrees.").is_new
    assert memory.remember_in_core("Never push to main").is_new


def test_the_user_can_reword_a_proposal_by_replacing_it(memory):
    with talking(memory) as talk:
        talk.run("cat README.md", "To release, tag and push.")
        proposal = talk.save("To release, tag and push.", kind=Kind.PROCEDURE)
    saved = memory.remember("To release, run make release.", replaces=proposal.id)
    assert (saved.text, memory.pending()) == ("To release, run make release.", [])
