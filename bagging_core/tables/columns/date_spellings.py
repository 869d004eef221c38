"""How dates and times of day are written: which texts look like one, and their fields."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.tables.columns import month_names, periods
from bagging_core.tables.columns.distinct import matches

_LETTER = "[a-z\u00df-\u00ff\u0131\u0142\u02bc\u03b1-\u03c9\u0430-\u045f]"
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


def is_date_like(text: str) -> bool:
    if _IS_ISO.fullmatch(text):
        return True
    if not 4 <= len(text) <= 80 or not _MAY_BE_DATE.search(text):
        return False
    text = month_names.folded(text)
    if periods.first_day(text):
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
    return has_year and all(map(month_names.month_of, words))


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
        texts = pc.replace_substring(texts, "ς", "σ")
    if (is_chosen := matches(texts, periods.MAY_BE_PERIOD)).any():
        days = [periods.first_day(x) or x for x in texts.filter(is_chosen).to_pylist()]
        texts = pc.replace_with_mask(texts, is_chosen, pa.array(days, pa.string()))
    for pattern, replacement in _REWRITES.items():
        if pc.any(pc.match_substring_regex(texts, pattern)).as_py():
            texts = pc.replace_substring_regex(texts, pattern, replacement)
    return texts
