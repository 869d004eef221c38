"""Tables as CSV that is safe to open in a spreadsheet."""

import codecs

import pandas as pd

from bagging_core.jobs import Progress, chunks, silent, steps

_STARTS_A_FORMULA = r"[\t\r]|\s*[=+\-@]"
# A signed number as people write it, or a lone dash for "missing". Neither runs as a formula.
_HARMLESS = r" *(?:-+|[+\-] ?[$€£¥]? ?[.,]?\d[\d.,' ]*(?:[eE][+\-]?\d+)? ?[%$€£¥]?) *"
BATCH_ROWS = 20_000


def to_csv(frame: pd.DataFrame, progress: Progress = silent) -> bytes:
    """The frame without its index. Text that would run as a formula gets a leading apostrophe."""
    batches = chunks(range(len(frame)), BATCH_ROWS)
    parts = [_text(pd.DataFrame([_defused(pd.Series(frame.columns)).tolist()]))]
    parts += [_lines(frame.iloc[rows.start : rows.stop]) for rows, _ in steps(batches, progress)]
    # Excel needs the mark to read anything but ASCII as UTF-8.
    mark = b"" if all(part.isascii() for part in parts) else codecs.BOM_UTF8
    return b"".join([mark, *parts])


def _lines(frame: pd.DataFrame) -> bytes:
    safe = frame.copy(deep=False)
    for position, kind in enumerate(frame.dtypes):
        if not pd.api.types.is_numeric_dtype(kind):
            safe.isetitem(position, _defused(frame.iloc[:, position]))
    return _text(safe)


def _text(safe: pd.DataFrame) -> bytes:
    # With both characters in the line end, a cell that holds either one is quoted.
    text = safe.to_csv(index=False, header=False, lineterminator="\r\n", float_format="%.15g")
    return text.encode()


def _defused(cells: pd.Series) -> pd.Series:
    text = cells.astype("str")
    risky = text.str.match(f"(?:{_STARTS_A_FORMULA})") & ~text.str.fullmatch(_HARMLESS)
    return text.mask(risky, "'" + text) if risky.any() else text
