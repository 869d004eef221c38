"""Numbers as people write them: 1,234.5, 1.234,5, 1 234,5, (12), 12-, $5, 7 %, 3 kg."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Floats
from bagging_core.tables.columns.distinct import PADDING, SAMPLE, flags, matches
from bagging_core.tables.columns.missing import MARKS
from bagging_core.tables.options import Decimal
from bagging_core.tables.table import Cells

_SIGN = "[$€£¥₹₩₽₺₪¢%‰]"
_CURRENCY = rf"[A-Z]{{0,2}}{_SIGN}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|Rs\.?|kr\.?"
_UNIT = r"[A-Za-z°μΩ][A-Za-z°μΩłč/]{0,9}[23.]?"
_LOOSE = re.compile(
    rf"[-+(]? ?(?P<before>{_CURRENCY})? ?[-+(]?(?:\d(?:[\d.,' ]{{0,40}}\d)?\.?|[.,]\d+)"
    rf"(?:[eE][-+]?\d+)? ?(?P<after>{_CURRENCY}|{_UNIT})? ?[-)]?"
)
# After some numbers only, these change a number's size and cannot just be dropped.
_MAGNITUDES = {"k", "m", "b", "mn", "bn", "mio", "mio.", "million", "thousand", "billion"}
_LOOKALIKES = {"−": "-", "–": "-", "’": "'"}
_INFINITE = r"(?i)[-+]?(?:inf|infinity|∞)"
_COMMON_MARKS = pc.SetLookupOptions(
    pa.array(sorted({*MARKS, *map(str.upper, MARKS), *map(str.title, MARKS)}))
)
_NO_TEXT = pa.scalar(None, pa.string())
_TO_NUMBERS = pc.CastOptions.safe(pa.float64())
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_FIRST_CELLS = 200
_FEW_LABELS, _MOST_UNITS = 20, 4


@dataclass(frozen=True)
class Numbers:
    # One for each text; NaN where it is no number.
    values: Floats
    unit: str
    # The decimal mark that the texts themselves show.
    shown: Decimal | None
    # A text such as 1,234, whose value depends on the decimal mark that was assumed.
    doubtful: str | None


def plain_numbers(cells: Cells, decimal: Decimal | None) -> tuple[Floats, list[str]] | None:
    """The quick way, for a column of bare numbers: its values and the missing marks in it."""
    if cells.type != pa.string():
        return cells.cast(pa.float64(), safe=False).to_numpy(), []
    # A cast that fails still visits every cell, so the first one or few are tried beforehand.
    first = (cells[0].as_py() or "").lower()
    if first[:1].isalpha() and first.strip() not in MARKS and not first.startswith("inf"):
        return None
    if len(cells) > 10 * _FIRST_CELLS and plain_numbers(cells[:_FIRST_CELLS], decimal) is None:
        return None
    if decimal != ".":
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        if decimal == ",":
            cells = pc.replace_substring(cells, ",", ".")
    if (values := _cast(cells)) is not None:
        return values, []
    cells = pc.ascii_trim_whitespace(cells)
    is_mark = pc.is_in(cells, options=_COMMON_MARKS)
    if (values := _cast(pc.if_else(is_mark, _NO_TEXT, cells))) is None:
        return None
    return values, cells.filter(is_mark).unique().to_pylist()


def _cast(cells: Cells) -> Floats | None:
    try:
        return pc.call_function("cast", [cells], _TO_NUMBERS).to_numpy()
    except pa.ArrowInvalid:
        return None


def unit_of(text: str) -> str | None:
    """The sign or unit beside a number, "" for a bare one, and None for other text."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(str.maketrans(_LOOKALIKES))
    found = _LOOSE.fullmatch(text) if len(text) < 80 else None
    return found and (found["before"] or found["after"] or "")


def mixed_units(texts: list[str]) -> list[str]:
    """The few units of measurements such as 3 kg and 450 g; none for other texts."""
    units = [unit_of(text) for text in texts]
    found = sorted({unit for unit in units if unit})
    is_measured = len(units) > _FEW_LABELS and units.count(None) <= len(units) / 10
    # Seats and house numbers end in a capital, and ranks in "th".
    is_code = "th" in found or all(len(unit) == 1 and unit.isupper() for unit in found)
    return found if is_measured and not is_code and 1 < len(found) <= _MOST_UNITS else []


def is_sign(unit: str) -> bool:
    """Whether this is a currency or percent sign, and not a word."""
    return re.fullmatch(_CURRENCY, unit) is not None


def shown_decimal(texts: pa.StringArray) -> Decimal | None:
    """The decimal mark of most of the texts that can be read in one way only."""
    texts = _normalised(pc.utf8_trim(texts, PADDING))
    point, comma = (matches(texts, _pattern(mark, _CURRENCY)) for mark in ".,")
    return _majority(point & ~comma, comma & ~point)


def read_numbers(
    texts: pa.StringArray, assumed: Decimal, *, insist: bool = False, unit: str = ""
) -> Numbers:
    """1,234 follows the other texts, or `assumed` if they show nothing or the caller insists."""
    texts = _normalised(texts)
    unit = unit or _usual_unit(texts)
    unit_pattern = re.escape(unit.removesuffix("s")) + "s?" if len(unit) > 2 else re.escape(unit)
    point, comma = (matches(texts, _pattern(mark, unit_pattern)) for mark in ".,")
    shown = _majority(point & ~comma, comma & ~point)
    decimal = assumed if insist else shown or assumed

    bare = pc.replace_substring_regex(texts, unit_pattern, "") if len(unit) > 2 else texts
    for extra in filter(None, (unit, " ", "'")):
        bare = pc.replace_substring(bare, extra, "")
    digits = pc.ascii_trim(bare, "+-()")
    values = np.full(len(texts), np.nan)
    uses_comma = comma & (~point | (decimal == ","))
    for chosen, thousands in ((point & ~uses_comma, ","), (uses_comma, ".")):
        plain = pc.replace_substring(digits.filter(chosen), thousands, "")
        values[chosen] = pc.replace_substring(plain, ",", ".").cast(pa.float64())
    values[matches(texts, _INFINITE)] = np.inf
    values[flags(pc.match_substring_regex(bare, r"^[-(]|-$"))] *= -1

    either = digits.filter(point & comma)
    doubtful = either.filter(pc.match_substring_regex(either, "[.,]"))
    is_open = len(doubtful) > 0 and not (insist or shown)
    return Numbers(values, unit, shown, doubtful[0].as_py() if is_open else None)


def number_label(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")


def without_float_noise(values: Floats) -> Floats:
    """0.30000000000000004 as 0.3: rounded to 15 digits."""
    with np.errstate(all="ignore"):
        digits = 14 - np.floor(np.log10(np.abs(values)))
        # Only these powers of ten are exact.
        scale = 10.0 ** np.where((digits >= 0) & (digits <= 22), digits, np.nan)
        rounded = np.rint(values * scale) / scale
    return np.where(np.isnan(rounded), values, rounded)


def unmistakable(number: str) -> str:
    """A stored number's text, with one more zero if its point could pass for a thousands mark."""
    return f"{number}0" if _LIKE_THOUSANDS.fullmatch(number) else number


def _normalised(texts: pa.StringArray) -> pa.StringArray:
    if pc.all(pc.string_is_ascii(texts)).as_py():
        return texts
    texts = pc.utf8_normalize(texts, "NFKC")
    for lookalike, plain in _LOOKALIKES.items():
        texts = pc.replace_substring(texts, lookalike, plain)
    return texts


def _pattern(decimal: str, unit: str) -> str:
    point, thousands = (r"\.", "[,' ]") if decimal == "." else (",", "[.' ]")
    # Groups of two digits are Indian: 1,23,456.
    groups = rf"(?:{thousands}\d{{3}})+" + (r"|(?:,\d\d)+,\d{3}" if decimal == "." else "")
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{groups}))"
    digits = rf"(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"
    unit = f"(?: ?(?:{unit}) ?)?"
    amount = f"{unit}{digits}{unit}"
    signed = rf"[-+] ?{amount}|{unit}[-+]{digits}|{amount}-|\({amount}\)|{unit}\({digits}\){unit}"
    return f"{amount}|{signed}"


def _majority(point: np.ndarray, comma: np.ndarray) -> Decimal | None:
    if not point.any() and not comma.any():
        return None
    return "." if point.sum() >= comma.sum() else ","


def _usual_unit(texts: pa.StringArray) -> str:
    is_bare = matches(texts, r"[-+()\d.,' ]*|[-+\d.,]+[eE][-+]?\d+")
    units = Counter(filter(None, map(unit_of, texts.filter(~is_bare)[:SAMPLE].to_pylist())))
    unit = max(sorted(units), key=units.__getitem__, default="")
    has_bare = (is_bare & flags(pc.match_substring_regex(texts, r"\d"))).any()
    return "" if unit in ("e", "E") or (has_bare and unit.lower() in _MAGNITUDES) else unit
