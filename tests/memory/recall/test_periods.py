from datetime import date

import pytest

from memory.recall.periods import Period, periods_in

WEDNESDAY = date(2026, 3, 11)


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("2025-12-31", "2025-12-31", "2025-12-31"),
        ("7th of May, 2023", "2023-05-07", "2023-05-07"),
        ("Sept 7, 2023", "2023-09-07", "2023-09-07"),
        ("December 2025", "2025-12-01", "2025-12-31"),
        ("in February", "2026-02-01", "2026-02-28"),
        ("February 29", "2024-02-29", "2024-02-29"),
        ("yesterday", "2026-03-10", "2026-03-10"),
        ("last night", "2026-03-10", "2026-03-10"),
        ("This Morning", "2026-03-11", "2026-03-11"),
        ("the day before yesterday", "2026-03-09", "2026-03-09"),
        ("eight days ago", "2026-03-03", "2026-03-03"),
        ("last Wednesday", "2026-03-04", "2026-03-04"),
        ("last week", "2026-03-02", "2026-03-08"),
        ("this month", "2026-03-01", "2026-03-11"),
        ("last year", "2025-01-01", "2025-12-31"),
        ("two weeks ago", "2026-02-22", "2026-02-28"),
        ("past 3 days", "2026-03-08", "2026-03-11"),
    ],
)
def test_a_date_is_read_as_people_write_it(words, first, last):
    periods, rest = periods_in(f"What broke {words}?", WEDNESDAY)
    assert (str(periods[-1].first), str(periods[-1].last)) == (first, last)
    assert rest.split() == ["What", "broke", "?"]


@pytest.mark.parametrize("text", ["What broke in 2024?", "at the end of 2024", "it fails in 2024 rows"])
def test_a_year_on_its_own_is_a_period_and_stays_a_word(text):
    assert periods_in(text, WEDNESDAY) == ([Period(date(2024, 1, 1), date(2024, 12, 31))], text)


@pytest.mark.parametrize(
    "text",
    [
        *("it may fail", "2026-13-45", "logs/2026-03-02.txt", "date.today()"),
        *("a 2048 bit key", "a batch size of 2048", "a limit of 2000", "read in 2048 byte chunks"),
    ],
)
def test_what_only_looks_like_a_date_is_left_alone(text):
    assert periods_in(text, WEDNESDAY) == ([], text)
