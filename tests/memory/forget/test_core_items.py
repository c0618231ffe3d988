import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.forget.core_items import STAND_INS, items_of, without_items, without_phrase
from memory.forget.matching import pattern_for


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("- Lint.\n- Since Acme, never\n  push to main.\n- Test.\n", "- Lint.\n- Test.\n"),
        ("1. Never\npush to Acme.\n2. Test.\n", "2. Test.\n"),
        ("- Spare Acme.\n  [never run: git push*]\n- Test.\n", "- Test.\n"),
        ("Spare Acme.\n[never edit: a/*]\nTest.\n", "Test.\n"),
        ("- Leave it. [never edit: acme/*]\n- Test.\n", "- Test.\n"),
        ("- For Acme, never:\n  - push\n  - tag\n- Test.\n", "- Test.\n"),
        ("- Never:\n  - call Acme\n  - tag\n", "- Never:\n  - tag\n"),
        ("For Acme, never:\n- push\n\nTest.\n", "\nTest.\n"),
        ("Use tabs\nSince Acme, never\npush to main.\nTest.\n", "Use tabs\nTest.\n"),
        ("- Deploy with:\n  ```\n  ship acme\n  ```\n- Test.\n", "- Test.\n"),
        ("| a | b |\n|---|---|\n| acme | 1 |\n| c | 2 |\n", "| a | b |\n|---|---|\n| c | 2 |\n"),
        ("```acme\nship\n```\n- Test.\n", "```\nship\n```\n- Test.\n"),
        ("> ~~~~ acme\n> ship\n> ~~~~~\n", "> ~~~~\n> ship\n> ~~~~~\n"),
        ("```acme\nship acme\n```\n- Test.\n", "- Test.\n"),
        ("```acme\nship\n", "```\nship\n"),
        ("| Not at Acme | b |\n|---|---|\n| c | 2 |\n", "| Not at … | b |\n|---|---|\n| c | 2 |\n"),
        ("| Acme | b |\n|---|---|\n| acme | 2 |\n\nTest.\n", "\nTest.\n"),
        ("## Never\n- Push.\n## At Acme\n- Deploy.\n", "## Never\n- Push.\n## At …\n- Deploy.\n"),
        ("## Never do (Acme contract)\n- push to main\n", "## Never do (… contract)\n- push to main\n"),
        ("## Never\n- Push.\n## Acme\n- Deploy.\n", f"## Never\n- Push.\n## {STAND_INS[0]}\n- Deploy.\n"),
        ("At Acme\n---\n- Deploy.\n", "At …\n---\n- Deploy.\n"),
        ("## At Acme\n- Call Acme.\n## Tools\n- Lint.\n", "## Tools\n- Lint.\n"),
    ],
)
def test_an_item_goes_whole_and_what_stays_keeps_its_meaning(before, after):
    assert without_phrase(before, pattern_for("acme"))[0] == after


@pytest.mark.parametrize(
    ("block", "phrase"), [("```\nship\n```\n", "```"), ("| a | b |\n|---|---|\n| c | 2 |\n", "---")]
)
def test_a_phrase_that_is_a_blocks_own_marks_takes_the_block(block, phrase):
    assert without_phrase(f"{block}\nTest.\n", pattern_for(phrase))[0] == "\nTest.\n"


def test_removing_one_blocks_lines_leaves_the_fences_of_another():
    left, _ = without_items("```\nship\n```\n```\nlint\n```\n", lambda item: item.text in ("```", "ship"))
    assert left == "```\nlint\n```\n"


def test_an_items_words_are_without_its_patterns_in_any_letter_case():
    assert [item.words for item in items_of("- Ask first. [Never Run: git push*]\n")] == ["Ask first."]


def test_a_stand_in_heading_can_be_forgotten_too():
    assert without_phrase(f"## {STAND_INS[0]}\n- Tag.\n", pattern_for(STAND_INS[0]))[0] == "## Other\n- Tag.\n"


@pytest.mark.parametrize("phrase", ["#", "…", "… tag", "never … tag", "## never", "never tag", "-"])
def test_a_phrase_that_takes_in_a_headings_marks_or_runs_past_it_goes_too(phrase):
    pattern = pattern_for(phrase)
    assert not pattern.search(without_phrase("## Never …\n- Tag.\n- Push.\n", pattern)[0])


PIECES = ["ab", "x.", "y:", " ", "  ", "- ", "## ", "```", "> ", "|", "\n|-|\n", "\r", "\n", "\n"]


@given(st.lists(st.sampled_from(PIECES)).map("".join), st.sampled_from(["ab", "ab x", "```", "|", "-"]))
def test_every_line_belongs_to_one_item_and_no_match_is_left(text, phrase):
    lines = [number for number, line in enumerate(text.split("\n")) if line.strip()]
    assert sorted(number for item in items_of(text) for number in item.lines) == lines
    assert not pattern_for(phrase).search(without_phrase(text, pattern_for(phrase))[0])
