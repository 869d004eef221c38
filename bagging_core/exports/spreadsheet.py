"""Tables as CSV that is safe to open in a spreadsheet."""

import codecs

import pandas as pd

_STARTS_A_FORMULA = r"[\t\r]|\s*[=+\-@]"
# A signed number as people write it, or a lone dash for "missing". Neither runs as a formula.
_HARMLESS = r" *(?:-+|[+\-] ?[$€£¥]? ?[.,]?\d[\d.,' ]*(?:[eE][+\-]?\d+)? ?[%$€£¥]?) *"


def to_csv(frame: pd.DataFrame) -> bytes:
    """The frame without its index. Text that would run as a formula gets a leading apostrophe."""
    safe = frame.copy(deep=False)
    for position, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(position, _defused(frame.iloc[:, position]))
    header = list(_defused(pd.Series(frame.columns)))
    # With both characters in the line end, a cell that holds either one is quoted.
    text = safe.to_csv(index=False, header=header, lineterminator="\r\n", float_format="%.15g")
    # Excel needs the mark to read anything but ASCII as UTF-8.
    return (b"" if text.isascii() else codecs.BOM_UTF8) + text.encode()


def _defused(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    risky = text.str.match(f"(?:{_STARTS_A_FORMULA})") & ~text.str.fullmatch(_HARMLESS)
    return text.mask(risky, "'" + text) if risky.any() else text
