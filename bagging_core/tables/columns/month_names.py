"""The names of months and weekdays in the common European languages, from Babel's locale data."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from typing import Literal

import babel.dates

# Not Croatian, whose "listopad" is a month before the Czech and the Polish one.
LANGUAGES = (
    *("de", "de_AT", "nl", "fr", "es", "ca", "pt", "it", "ro", "da", "nb", "sv", "fi"),
    *("pl", "cs", "sk", "sl", "hu", "el", "tr", "ru", "uk", "bg"),
)
_WIDTHS: tuple[Literal["wide", "abbreviated"], ...] = ("wide", "abbreviated")
_CONTEXTS: tuple[Literal["format", "stand-alone"], ...] = ("format", "stand-alone")
# The German spreadsheet's own short form of März.
_OTHERS = {"mrz": 3}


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
    letters = unicodedata.normalize("NFKD", text.lower().replace("ς", "σ"))
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


@cache
def _months(languages: tuple[str, ...]) -> dict[str, int]:
    """Each name, and its first three or four letters where no other month starts with them."""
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
    return {
        folded(name).removesuffix(".").removesuffix("-feira")
        for language in languages
        for width in _WIDTHS
        for name in babel.dates.get_day_names(width, "format", language).values()
    }
