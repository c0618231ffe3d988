"""The periods that a query names: "last week", "in March", "on 7 May 2023"."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from memory.system.clock import DAYS_IN

MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
NUMERALS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
NUMBERS = {"a": 1} | {word: number for number, word in enumerate(NUMERALS, 1)}
YEARS_BACK = 20
"""How many years a date without one is looked for in."""


@dataclass(frozen=True)
class Period:
    first: date
    last: date
    is_relative: bool = False
    """Whether it is counted back from today, as "last week" is."""

    @property
    def days(self) -> int:
        return (self.last - self.first).days + 1

    def moments(self, days_before: int = 0, days_after: int = 0) -> tuple[datetime, datetime]:
        """Its first and its last moment, where the user is."""
        first = datetime.combine(self.first - timedelta(days_before), time.min)
        last = datetime.combine(self.last + timedelta(days_after), time.max)
        return first.astimezone(), last.astimezone()


def periods_in(query: str, today: date) -> tuple[list[Period], str]:
    """The periods that the query names, and the query with spaces in their place.

    A year on its own is left in it, since "in 2000 rows" can't be told from "in 2000".
    """
    periods: list[Period] = []
    lowered = query.lower()
    if not any(cue in lowered for cue in _CUES):
        return periods, query
    for pattern, read in _FORMS:
        for match in re.finditer(rf"(?<![\w./-])(?:{pattern})(?![\w/-]|\.\w)", query, re.IGNORECASE | re.ASCII):
            parts = {name: text.lower() for name, text in match.groupdict().items() if text}
            try:
                periods += read(parts, today)
            except (ValueError, OverflowError):
                continue
            if parts.keys() != {"year"}:
                query = query[: match.start()] + " " * len(match[0]) + query[match.end() :]
    return periods, query


def _calendar(parts: dict[str, str], today: date) -> list[Period]:
    if "year" in parts:
        if int(parts["year"]) > today.year:
            raise ValueError("Nothing was written in a year that is still to come.")
        return [_period(int(parts["year"]), parts)]
    # Leap years come round, so a day that this year lacks is skipped, not refused.
    years = range(today.year - YEARS_BACK, today.year + 1)
    return [_period(year, parts) for year in years if year % 4 == 0 or parts.get("day") != "29" or _month(parts) != 2]


def _period(year: int, parts: dict[str, str]) -> Period:
    if "month" not in parts:
        return Period(date(year, 1, 1), date(year, 12, 31))
    month = _month(parts)
    if "day" in parts:
        day = date(year, month, int(parts["day"]))
        return Period(day, day)
    return Period(date(year, month, 1), date(year + month // 12, month % 12 + 1, 1) - timedelta(1))


def _month(parts: dict[str, str]) -> int:
    month = parts["month"]
    return int(month) if month.isdigit() else [name[:3] for name in MONTHS].index(month[:3]) + 1


def _near_day(parts: dict[str, str], today: date) -> list[Period]:
    if "weekday" in parts:
        back = (today.weekday() - WEEKDAYS.index(parts["weekday"]) - 1) % 7 + 1
    else:
        back = ("yesterday" in parts) + ("day_before" in parts)
    day = today - timedelta(back)
    # "On Friday" may mean any Friday, or the next one.
    return [Period(day, day, is_relative="on" not in parts)]


def _this_or_last(parts: dict[str, str], today: date) -> list[Period]:
    def start_of(day: date) -> date:
        starts = {"week": day - timedelta(day.weekday()), "month": day.replace(day=1), "year": date(day.year, 1, 1)}
        return starts[parts["unit"]]

    last = start_of(today) - timedelta(1) if parts["which"] == "last" else today
    return [Period(start_of(last), last, is_relative=True)]


def _ago(parts: dict[str, str], today: date) -> list[Period]:
    unit = DAYS_IN[parts["unit"]]
    day, slack = today - timedelta(_count(parts) * unit), timedelta(unit // 2)
    return [Period(day - slack, day + slack, is_relative=True)]


def _past(parts: dict[str, str], today: date) -> list[Period]:
    return [Period(today - timedelta(_count(parts) * DAYS_IN[parts["unit"]]), today, is_relative=True)]


def _count(parts: dict[str, str]) -> int:
    count = parts.get("count", "one")
    return NUMBERS.get(count) or int(count)


_MONTH = rf"(?P<month>{'|'.join(MONTHS)}|{'|'.join(name[:3] for name in MONTHS)}|sept)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_COUNT = rf"(?P<count>\d\d?|{'|'.join(NUMBERS)})"
_PART_OF_YEAR = "(?:spring|summer|autumn|fall|winter|start|beginning|middle|end|half|quarter)"
_UNIT = r"(?P<unit>day|week|month|year)s?"
_CUES = (*"0123456789", *(name[:3] for name in MONTHS), "day", "week", "month", "year", "morning", "night")
"""Every form has one of these. Most queries have none, and are spared compiling the forms."""
# Longer forms come first. A bare month or year needs a preposition: "may" is also a verb, and 2048 a size.
_FORMS: tuple[tuple[str, Callable[[dict[str, str], date], list[Period]]], ...] = (
    (rf"{_YEAR}-(?P<month>\d\d)(?:-(?P<day>\d\d))?", _calendar),
    (rf"{_DAY} (?:of )?{_MONTH},? ?{_YEAR}", _calendar),
    (rf"{_MONTH}\.? {_DAY}(?:, ?| ){_YEAR}", _calendar),
    (rf"{_MONTH},? (?:of )?{_YEAR}", _calendar),
    (rf"{_MONTH}\.? {_DAY}", _calendar),
    (rf"(?:on|the) {_DAY} (?:of )?{_MONTH}", _calendar),
    (rf"(?:in|during|of|last|early|late|mid)[ -]{_MONTH}", _calendar),
    (rf"(?:in|during|{_PART_OF_YEAR}(?: of)?) {_YEAR}", _calendar),
    (rf"{_COUNT} {_UNIT} ago", _ago),
    (rf"(?:last|past) {_COUNT} {_UNIT}", _past),
    (rf"past {_UNIT}", _past),
    (r"(?P<which>this|last) (?P<unit>week|month|year)", _this_or_last),
    (r"today|this morning|(?P<day_before>(?:the )?day before )?(?P<yesterday>yesterday|last night)", _near_day),
    (rf"(?:(?P<on>on)|last) (?P<weekday>{'|'.join(WEEKDAYS)})", _near_day),
)
