import subprocess
import sys
from datetime import timedelta

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from memory.errors import InputError
from memory.recall.ranking import search
from memory.recall.request import Search
from memory.system.clock import now
from memory.types import Kind, Mode
from tests.memory.index.stores import MARCH, in_memory, put, say

CARS = "Our automobile fleet is serviced every spring."
BY_KEYWORD = {
    "parse config": "parseConfigFile swallows errors",
    "maxRetryBackoff": "max_retry_backoff is in seconds",
    "身份": "验证用户身份的逻辑在中间件里",
    "don't \"quote (NEAR *": "don't quote the glob",
    "src/auth/token.py:42": "It fails in src/auth/token.py under load",
    "МОСКВА": "Сервер: москва",
    "купонов": "Купоны действуют неделю",
    "cafe": "The café opens at nine",
    "हिन्दी": "यह हिन्दी में है",
    "to be or not to be": "To be or not to be",
}


@pytest.fixture
def index():
    return in_memory()


@pytest.fixture(scope="module")
def mixed():
    index = in_memory()
    for text in (*BY_KEYWORD.values(), CARS):
        put(index, text)
    return index


def texts(index, query, **options):
    return [hit.text for hit in search([index], Search(query, **options))]


@pytest.mark.parametrize("mode", [Mode.KEYWORD, Mode.HYBRID])
@pytest.mark.parametrize("query", BY_KEYWORD)
def test_keywords_work_for_code_punctuation_and_other_scripts(mixed, query, mode):
    assert texts(mixed, query, mode=mode)[0] == BY_KEYWORD[query]


@settings(max_examples=50)
@given(st.text(st.characters(codec=None), min_size=1).filter(str.strip))
@example("???")
@example("what did the logo look like 99 years ago \0 \ud800")
@example("word " * 20_000)
def test_no_query_is_an_error_and_hybrid_has_no_cut_off(mixed, query):
    assert len(texts(mixed, query, k=3)) == 3


@pytest.mark.parametrize("bad", [Search(" \n"), Search("a", without=frozenset({"luck"}))])
def test_a_senseless_search_is_refused(mixed, bad):
    with pytest.raises(InputError):
        search([mixed], bad)


def test_keyword_mode_returns_only_what_matches(index):
    for role, text in (("user", "Which port?"), ("assistant", "8000."), ("user", "Sort each import.")):
        say(index, "a", role, text)
    assert texts(index, "port", mode=Mode.KEYWORD) == ["Which port?"]


def test_keyword_mode_loads_nothing_heavy(pytestconfig):
    code = """
import sys
from memory.recall.request import Search
from memory.recall.ranking import search
from tests.memory.index.stores import *
index = in_memory()
put(index, "The port is 8000.")
assert search([index], Search("port", mode="keyword"))
assert not {"numpy", "chromadb", "huggingface_hub"} & set(sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", code], cwd=pytestconfig.rootpath, check=False).returncode == 0


def test_the_end_of_a_long_message_is_found_by_meaning_and_once(index):
    say(index, "a", "user", "The linter was run over the module and had nothing to report. " * 60 + CARS)
    say(index, "a", "user", "The logo should be teal.")
    first, _ = texts(index, "when do cars get maintenance?")
    assert first.endswith(CARS) and len(first) < 1200


def test_filters_apply_before_the_cut_off(index):
    put(index, "An old parcel.", Kind.COMMIT, time=MARCH - timedelta(9), files=("src/depot/van.py",), id="m_old")
    for number in range(200):
        put(index, f"Parcel {number}, parcel.", files=("src/depot.py",))
    for options in ({"kinds": (Kind.COMMIT,)}, {"until": MARCH}, {"file": "src/depot/"}, {"file": "src/depot/van.py"}):
        assert texts(index, "parcel", mode=Mode.KEYWORD, **options) == ["An old parcel."]
    for options in ({"since": MARCH}, {"exclude": frozenset({"m_old"})}):
        assert len(texts(index, "old parcel", mode=Mode.KEYWORD, k=5000, **options)) == 200


def test_one_long_session_does_not_hide_the_others(index):
    for _ in range(100):
        say(index, "long", "user", "Parcel.")
    say(index, "short", "user", "One parcel was left out in the rain.")
    hits = search([index], Search("parcel", mode=Mode.KEYWORD, by_session=True))
    assert [hit.session_ref for hit in hits] == ["long", "short"]


def test_a_small_store_neither_wins_nor_loses_by_its_size(index, mixed):
    put(index, "I prefer tabs.")
    put(index, "The car park closes at six.")
    assert search([mixed, index], Search("when do cars get maintenance?"))[0].text == CARS
    assert search([mixed, index], Search("tabs or spaces?"))[0].text == "I prefer tabs."


def test_a_users_short_statement_beats_long_replies_and_tool_output(index):
    say(index, "a", "user", "We use Postgres for invoices.")
    say(index, "a", "assistant", "Noted.")
    for number in range(6):
        say(index, f"s{number}", "user", f"Look at ticket {number}.")
        say(index, f"s{number}", "result", f"invoices/database.py:{number}: database = use(invoices)")
        essay = "The invoices module opens a database session, and we use it to load each row before it is checked. "
        say(index, f"s{number}", "assistant", essay * 7)
    assert texts(index, "which database do we use for invoices?")[0] == "We use Postgres for invoices."


def test_the_middle_of_tool_output_is_found_by_keyword(index):
    say(index, "a", "user", "The build fails with some error.")
    say(index, "a", "result", "compiling one more file\n" * 300 + "error E0502\n" + "linking one more file\n" * 300)
    assert "E0502" in texts(index, "E0502")[0]


def test_output_without_a_vector_beats_a_lesser_match_that_has_one(index):
    say(index, "a", "result", "1234 5678\n" * 300 + "segfault in libssl during handshake\n" + "1234 5678\n" * 300)
    say(index, "a", "result", "libssl handshake finished")
    say(index, "a", "result", "segfault in the parser")
    assert "segfault in libssl" in texts(index, "libssl handshake segfault")[0]


def test_the_answer_to_an_earlier_question_beats_that_question(index):
    say(index, "a", "user", "Which port does the admin panel use?")
    say(index, "a", "assistant", "It listens on 9000.")
    say(index, "b", "user", "The panel needs a dark theme.")
    assert texts(index, "which port does the admin panel use")[0] == "It listens on 9000."


def test_a_named_speaker_and_a_named_date_count(index):
    for name, days in (("Ada", 0), ("Grace", 0), ("Grace", 90), ("Ada", 90)):
        say(index, str(days), "user", "I changed the port.", speaker=name, time=MARCH + timedelta(days))
    for name, month in (("Ada", "March"), ("Grace", "March"), ("Ada", "May")):
        hit = search([index], Search(f"What did {name} change in {month} 2026?"))[0]
        assert (hit.speaker, f"{hit.time:%B}") == (name, month)


def test_a_commit_brings_its_follow_up(index):
    for hours, text in ((-99, "Fix a lint warning"), (0, "Add CSV export"), (1, "Fix a lint error"), (99, "Fix lint")):
        put(index, text, Kind.COMMIT, time=MARCH + timedelta(hours=hours))
    assert texts(index, "CSV export")[:2] == ["Add CSV export", "Fix a lint error"]


def test_what_the_user_stated_while_asking_beats_a_long_reply_on_the_subject(index):
    stated = "I've set the API's limit to 100 requests per minute, can you help me write the error page for that?"
    say(index, "a", "user", stated)
    advice = "Return a friendly page with a link to the status site, and log who was turned away. " * 60
    say(index, "a", "assistant", f"API limit of requests per minute\n{advice}")
    assert texts(index, "What is the API's limit of requests per minute?")[0] == stated


@pytest.mark.parametrize(
    ("query", "is_bounded"),
    [
        ("What changed last week?", True),
        ("changes in the past 10 days", True),
        ("what did we change today", True),
        ("change it today", False),
        ("why did the change fail last week?", False),
        ("what changes on Friday?", False),
    ],
)
def test_a_query_about_a_recent_time_gets_nothing_from_years_before(index, query, is_bounded):
    put(index, "What changed in the changelog", Kind.COMMIT, time=now() - timedelta(1100))
    put(index, "Round refunds down", Kind.COMMIT, time=now())
    assert (texts(index, query) == ["Round refunds down"]) == is_bounded


def test_text_that_the_embedder_cannot_read_is_ranked_by_keywords_in_every_mode(index):
    for text in ("发布只在周五进行。", "优惠券一周后过期。", "什么？", "日志保留三十天。"):
        put(index, text)
    for mode in (Mode.HYBRID, Mode.VECTOR):
        assert texts(index, "优惠券什么时候过期？", mode=mode)[0] == "优惠券一周后过期。"


def test_by_session_leaves_out_what_has_no_session_and_still_fills_its_places(index):
    for number in range(70):
        put(index, f"Parcel {number}.")
    say(index, "a", "user", "One parcel was left out in the rain.")
    hits = search([index], Search("parcel", k=1, mode=Mode.KEYWORD, by_session=True))
    assert [hit.session_ref for hit in hits] == ["a"]
