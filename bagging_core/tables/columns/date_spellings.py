"""How dates and times of day are written: which texts look like one, and their fields."""

import datetime
import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.tables.columns.distinct import matches

# Not Croatian, whose "listopad" is a month before the Czech and the Polish one.
LANGUAGES = (
    *("de", "de_AT", "nl", "fr", "es", "ca", "pt", "it", "ro", "da", "nb", "sv", "fi"),
    *("pl", "cs", "sk", "sl", "hu", "el", "tr", "ru", "uk", "bg"),
)
_WIDTHS: tuple[Literal["wide", "abbreviated"], ...] = ("wide", "abbreviated")
_CONTEXTS: tuple[Literal["format", "stand-alone"], ...] = ("format", "stand-alone")
# The German spreadsheet's own short form of März.
_OTHERS = {"mrz": 3}
# Letters that share a capital with another: the Greek final sigma, and the Turkish dotless i.
_SAME_CAPITAL = {"ς": "σ", "\u0131": "i"}

_QUARTER = "q|qtr|quarter|quartal|kwartaal|kvartal|kv|k|trimestre|trim|t"
_WEEK = "w|wk|week|kw|cw|woche|semaine|semana|sem"
_STEP = rf"(?:(?P<quarter>{_QUARTER})|(?P<week>{_WEEK})|(?P<half>h)|(?P<month>m))\.?[- ]?"
_YEAR = r"(?:fy ?)?(?P<year>(?:1[6-9]|2[01])\d\d)"
_SHORT_YEAR = r"(?:fy ?)?(?P<year>\d\d)"
_NTH_STEP = r"(?P<number>[1-4])(?:st|nd|rd|th|er|e|o|\.)? ?"
_GAP = r"[-/.,_:' ]{0,3}"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        rf"{_YEAR}{_GAP}{_STEP}(?P<number>\d\d?)(?:-(?P<day>[1-7]))?",
        rf"{_STEP}(?P<number>\d\d?){_GAP}{_YEAR}",
        rf"{_NTH_STEP}{_STEP}{_GAP}{_YEAR}",
        rf"{_YEAR}{_GAP}{_NTH_STEP}{_STEP}",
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

_LETTER = "[a-z\u00df-\u00ff\u0142\u02bc\u03b1-\u03c9\u0430-\u045f]"
_MINUTES = (
    r"[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d(?:\.\d+)?))? ?(?:(?P<half>[ap])\.?m\.?)?"
)
# Hours go on past a day where they are a duration.
_CLOCK = rf"(?P<hour>\d{{1,4}}){_MINUTES}"
_NTH = "(?:st|nd|rd|th|er|o)?"
_WORD = rf"{_LETTER}{{2,15}}"
_DATE, _DATE_IN_DIGITS = (
    rf"{weekday}(?P<a>{field}){_NTH}(?P<mark>[-/., ])[- ]?(?P<b>{field}){_NTH}"
    r"(?:[-/., ][-, ]? ?(?P<c>\d{1,4}))?\.?"
    rf"(?:(?:t|,? +|,? at )(?P<hour>\d{{1,2}}){_MINUTES} ?(?P<utc>z|utc|gmt)?"
    r"(?:(?P<zone>[-+]\d\d):?(?P<zone_minute>\d\d)?)?)?"
    for weekday, field in (
        (rf"(?:(?P<weekday>{_WORD})(?:-feira)?[., ]+)??", rf"\d{{1,4}}|{_WORD}"),
        # This takes half the time.
        ("(?P<weekday>)", r"\d{1,4}"),
    )
)
# For dates with words: "31 de enero de 2024", "31JAN2024", "Jan'15", and the Slavic "year".
_REWRITES = {
    r"(^|[- ])(?:del? |of |d['’])": r"\1",
    rf"^(\d\d?)({_LETTER}{{3,}})(\d)": r"\1-\2-\3",
    rf"^({_LETTER}{{3,}}) ?['’]?(\d{{2,4}})$": r"\1 \2",
    "(\\d{4}) ?[r\u0433\u0440]\\.$": r"\1",
    # pandas writes a week as its first and its last day.
    r"^(\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$": r"\1",
}
_IS_DATE, _IS_CLOCK = re.compile(_DATE), re.compile(_CLOCK)
_IS_ISO = re.compile(r"\d{4}-\d\d-\d\d")
# Two numbers, or a word and a number.
_MAY_BE_DATE = re.compile(r"\d\D{1,25}\d|[^\W\d]{2}\W{0,3}\d\d|\d{5}|\d\d\W+\w{2}")


def month_of(word: str) -> int | None:
    """`word` is in lower case, without accents. Other languages load only where English fails."""
    return _months(("en",)).get(word) or _months(LANGUAGES).get(word) or _OTHERS.get(word)


def is_english_month(word: str) -> bool:
    return word in _months(("en",))


def is_weekday(word: str) -> bool:
    return word[:3] in _weekdays(("en",)) or word in _weekdays(LANGUAGES)


def folded(text: str) -> str:
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.lower().translate(str.maketrans(_SAME_CAPITAL)))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def _months(languages: tuple[str, ...]) -> dict[str, int]:
    """Each name, and its first three or four letters where no other month starts with them."""
    import babel.dates

    names = {
        re.split("[ ’]", folded(name))[-1].removesuffix("."): number
        for language in languages
        for width in _WIDTHS
        for context in _CONTEXTS
        for number, name in babel.dates.get_month_names(width, context, language).items()
    }
    starts = defaultdict(set)
    for name, number in names.items():
        starts[name[:3]].add(number)
        starts[name[:4]].add(number)
    return {start: found.pop() for start, found in starts.items() if len(found) == 1} | names


@cache
def _weekdays(languages: tuple[str, ...]) -> set[str]:
    import babel.dates

    return {
        folded(name).removesuffix(".").removesuffix("-feira")
        for language in languages
        for width in _WIDTHS
        for name in babel.dates.get_day_names(width, "format", language).values()
    }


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


def is_date_like(text: str) -> bool:
    if _IS_ISO.fullmatch(text):
        return True
    if not 4 <= len(text) <= 80 or not _MAY_BE_DATE.search(text):
        return False
    text = folded(text)
    if first_day(text):
        return True
    for pattern, replacement in _REWRITES.items():
        text = re.sub(pattern, replacement, text)
    found = _IS_DATE.fullmatch(text)
    # 1,234.56 fits the pattern too.
    if found is None or (found["b"].isdigit() and len(found["b"]) == 3):
        return False
    words, digits = (
        [x for x in found.group("a", "b") if x.isdigit() == is_number]
        for is_number in (False, True)
    )
    has_year = bool(found["c"]) or any(len(x) == 4 or (words and len(x) == 2) for x in digits)
    return has_year and all(map(month_of, words))


def is_clock_like(text: str) -> bool:
    return _IS_CLOCK.fullmatch(text.lower()) is not None


def clock_fields(texts: pa.StringArray) -> pa.StructArray:
    return pc.extract_regex(pc.ascii_lower(texts), f"^{_CLOCK}$")


def date_fields(texts: pa.StringArray) -> pa.StructArray:
    """`a`, `b` and `c` are the day, the month and the year in the order of the text."""
    texts = pc.utf8_lower(texts)
    if matches(texts.drop_null(), _DATE_IN_DIGITS).all():
        return pc.extract_regex(texts, f"^{_DATE_IN_DIGITS}$")
    return pc.extract_regex(_plainly(texts), f"^{_DATE}$")


def _plainly(texts: pa.StringArray) -> pa.StringArray:
    """Without accents or small words, and each period as its first day."""
    if not pc.all(pc.string_is_ascii(texts)).as_py():
        texts = pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKD"), r"\p{Mn}", "")
        for letter, usual in _SAME_CAPITAL.items():
            texts = pc.replace_substring(texts, letter, usual)
    if (is_chosen := matches(texts, MAY_BE_PERIOD)).any():
        days = [first_day(x) or x for x in texts.filter(is_chosen).to_pylist()]
        texts = pc.replace_with_mask(texts, is_chosen, pa.array(days, pa.string()))
    for pattern, replacement in _REWRITES.items():
        if pc.any(pc.match_substring_regex(texts, pattern)).as_py():
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts
