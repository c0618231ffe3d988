import pytest

from memory.text.words import gist_of, restates, stem_of


@pytest.mark.parametrize(
    "forms",
    [
        "setting settings",
        "warn warning warnings",
        "status statuses",
        "alias aliases",
        "class classes",
        "family families",
        "retry retries retried",
        "migrate migrated migrating migration migrations",
        "configure configuration",
        "release releases released",
    ],
)
def test_the_forms_of_a_word_have_one_stem(forms):
    assert len({stem_of(word) for word in forms.split()}) == 1


def test_words_that_only_mark_a_rule_are_not_its_subject_in_any_form():
    assert gist_of("The user prefers using tabs") == gist_of("I prefer to use tabs.") == {"tab"}
    assert not restates("Uses pnpm", "The CI uses Redis.")
