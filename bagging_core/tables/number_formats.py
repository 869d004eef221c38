"""A spreadsheet's number formats, such as 0.0% or h:mm, and what each says about its cells."""

import re
from functools import lru_cache
from typing import Literal

Meaning = Literal["general", "number", "percent", "date", "time of day", "duration"]

# These dates are shown in the reader's own order, but only if a workbook names them by number.
LOCAL_DATES = {"mm-dd-yy": 14, "m/d/yy h:mm": 22}

# Text, colours and currencies, which are only shown: "%" does not multiply, and [Red] has no day.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[(?!(?:h+|m+|s+)\])[^\]]*\]|am/pm')


@lru_cache(256)
def meaning_of(code: str) -> Meaning:
    if code.lower() in ("", "general"):
        return "general"
    letters = set(_LITERALS.sub("", code.lower()))
    if "[" in letters:
        return "duration"
    if letters & set("dy") or letters & set("hms") == {"m"}:
        return "date"
    if letters & set("hs"):
        return "time of day"
    return "percent" if "%" in letters else "number"


def padded_digits(code: str) -> int:
    """To how many digits a format such as 00000 or 000-00 fills a code with zeros; else 0."""
    return code.count("0") if re.fullmatch(r'0[-0 \\"]{0,28}0', code) else 0
