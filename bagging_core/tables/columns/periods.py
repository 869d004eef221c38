"""Half years, quarters, numbered months and weeks, each as its first day."""

import datetime
import re

_QUARTER = "q|qtr|quarter|quartal|kwartaal|kvartal|kv|k|trimestre|trim|t"
_WEEK = "w|wk|week|kw|cw|woche|semaine|semana|sem"
_STEP = rf"(?:(?P<quarter>{_QUARTER})|(?P<week>{_WEEK})|(?P<half>h)|(?P<month>m))\.?[- ]?"
_YEAR = r"(?:fy ?)?(?P<year>(?:1[6-9]|2[01])\d\d)"
_SHORT_YEAR = r"(?:fy ?)?(?P<year>\d\d)"
_NTH = r"(?P<number>[1-4])(?:st|nd|rd|th|er|e|o|\.)? ?"
_GAP = r"[-/.,_:' ]{0,3}"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}{_GAP}{_STEP}(?P<number>\d\d?)(?:-(?P<day>[1-7]))?",
        rf"{_STEP}(?P<number>\d\d?){_GAP}{_YEAR}",
        rf"{_NTH}{_STEP}{_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}{_NTH}{_STEP}",
        # With two digits for the year, other letters are more often a product's code.
        rf"(?P<quarter>q)(?P<number>[1-4])[-/' ]{{1,2}}{_SHORT_YEAR}",
        rf"(?P<number>[1-4])(?P<quarter>q)[-/' ]?{_SHORT_YEAR}",
        rf"{_SHORT_YEAR}[- ]?(?P<quarter>q)(?P<number>[1-4])",
    )
]
# Also for Arrow, which picks the texts that are worth a closer look.
MAY_BE_PERIOD = r"(?:fy ?)?\d{0,4}[-/.,_:' ]{0,3}(?:\d\.? ?)?[a-z][a-z\d/.,_:' -]{0,24}"
_MAY_BE_PERIOD = re.compile(MAY_BE_PERIOD)
_MONTHS_IN = {"half": 6, "quarter": 3, "month": 1}
_QUARTER_STARTS = ("jan", "apr", "jul", "oct")


def first_day(text: str) -> str | None:
    """For 1960-Q2, "1960-04-01"; and "apr 1 60" for Q2-60. `text` is in lower case."""
    found = _MAY_BE_PERIOD.fullmatch(text) and next(
        filter(None, (spelling.fullmatch(text) for spelling in _SPELLINGS)), None
    )
    if not found:
        return None
    parts = found.groupdict()
    year, number = parts["year"], int(parts["number"])
    if parts.get("week"):
        # Counted on from ISO week 1, so that other calendars' weeks 0 and 53 have a place too.
        start = datetime.date.fromisocalendar(int(year), 1, int(parts.get("day") or 1))
        return str(start + datetime.timedelta(weeks=number - 1)) if number <= 53 else None
    month = 1 + (number - 1) * next(size for step, size in _MONTHS_IN.items() if parts.get(step))
    if not 1 <= month <= 12 or parts.get("day"):
        return None
    return f"{year}-{month:02}-01" if year[2:] else f"{_QUARTER_STARTS[number - 1]} 1 {year}"
