"""A spreadsheet's number formats, such as 0.0% or h:mm, and what each says about its cells."""

import re
from functools import lru_cache
from typing import Literal

Meaning = Literal["general", "number", "percent", "date", "time of day", "duration"]

# The formats that a workbook names by number, without spelling them out.
BUILT_IN_FORMATS = {
    1: "0",
    2: "0.00",
    3: "#,##0",
    4: "#,##0.00",
    5: '"$"#,##0_);("$"#,##0)',
    6: '"$"#,##0_);[Red]("$"#,##0)',
    7: '"$"#,##0.00_);("$"#,##0.00)',
    8: '"$"#,##0.00_);[Red]("$"#,##0.00)',
    9: "0%",
    10: "0.00%",
    11: "0.00E+00",
    12: "# ?/?",
    13: "# ??/??",
    14: "mm-dd-yy",
    15: "d-mmm-yy",
    16: "d-mmm",
    17: "mmm-yy",
    18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM",
    20: "h:mm",
    21: "h:mm:ss",
    22: "m/d/yy h:mm",
    37: "#,##0_);(#,##0)",
    38: "#,##0_);[Red](#,##0)",
    39: "#,##0.00_);(#,##0.00)",
    40: "#,##0.00_);[Red](#,##0.00)",
    41: r'_(* #,##0_);_(* \(#,##0\);_(* "-"_);_(@_)',
    42: r'_("$"* #,##0_);_("$"* \(#,##0\);_("$"* "-"_);_(@_)',
    43: r'_(* #,##0.00_);_(* \(#,##0.00\);_(* "-"??_);_(@_)',
    44: r'_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)',
    45: "mm:ss",
    46: "[h]:mm:ss",
    47: "mm:ss.0",
    48: "##0.0E+0",
}
# These two dates are shown in the reader's own order, but only if they are named by number.
LOCAL_DATES = {BUILT_IN_FORMATS[number]: number for number in (14, 22)}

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
