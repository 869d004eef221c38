"""Numbers as people write them: 1,234.5, 1.234,5, 1 234,5, (12), 12-, $5, 7 %, 3 kg, 12.3 p."""

import re
import unicodedata
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from bagging_core.arrays import Bools, Floats
from bagging_core.tables.columns.distinct import MARKS, PADDING, Distinct, flags, matches
from bagging_core.tables.columns.units import (
    MAY_BE_COMPOUND,
    SAME,
    Conversion,
    Pair,
    currency_of,
    in_last_unit,
    key_of,
)
from bagging_core.tables.options import Decimal
from bagging_core.tables.table import Cells

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|MX|[ACRS])?\$|[€£¥₹₩₽₺₪¢]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK"
    r"|PLN|Rs\.?|kr\.?"
)
_UNIT = r"[%‰]|sq ?ft|[A-Za-z°μΩ][A-Za-z°μΩłč/]{0,10}[23.]?"
_PARTS = (
    rf"(?P<lead>[-+(]?) ?(?P<percent>%)?(?P<before>{_CURRENCY})? ?"
    r"(?P<digits>[-+(]?(?:\d(?:[\d.,' ]{0,40}\d)?[.,]?|[.,]\d+)(?:[eE][-+]?\d+)?\)?) ?"
    rf"(?:(?P<unit>{_UNIT}) ?)??(?P<after>{_CURRENCY})? ?(?P<tail>[-)]?)"
    r" ?(?P<note>\*{1,3}|[†‡]|\([a-z]{1,3}\)|\[\w{1,3}\])?"
)
_LOOSE = re.compile(_PARTS)
_AROUND_DIGITS = r"^(?P<start>\D*)(?P<digits>\d[\d.,' ]*)(?P<end>[^\d.,' ].*)?$"
_BARE = r"[-+()\d.,' ]*|[-+\d.,]+[eE][-+]?\d+"
# A raised digit is a footnote, which Unicode's normal form would turn into one more digit.
_REWRITES = {r"(\d)[¹²³⁴⁵⁶⁷⁸⁹]+\)?$": r"\1*", "[−–]": "-", "’": "'", "º": "°"}
_MARK_BY_DIGIT = "[0-9\uff10-\uff19][.,\uff0c\uff0e]|[.,\uff0c\uff0e][0-9\uff10-\uff19]"
_INFINITE = r"(?i)[-+]?(?:inf|infinity|∞)"
_COMMON_MARKS = pc.SetLookupOptions(
    pa.array(sorted({*MARKS, *map(str.upper, MARKS), *map(str.title, MARKS)}))
)
_NO_TEXT = pa.scalar(None, pa.string())
_TO_NUMBERS = pc.CastOptions.safe(pa.float64())
_LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")
_FIRST_CELLS = 200


@dataclass(frozen=True)
class Numbers:
    # One for each text, as it is written; NaN where it is no number.
    values: Floats
    # What stands beside each, or "".
    units: Distinct
    currencies: Distinct
    # Whether some have a footnote's mark, such as an asterisk.
    has_notes: bool
    # The decimal mark that the texts themselves show.
    shown: Decimal | None
    # A text such as 1,234, whose value depends on the decimal mark that was assumed.
    doubtful: str | None

    @cached_property
    def keys(self) -> list[str]:
        return list(map(key_of, self.units.texts.to_pylist()))

    @cached_property
    def uses(self) -> Counter[str]:
        """How many numbers have each unit."""
        return self._uses(self.units, self.keys)

    @cached_property
    def currency(self) -> str:
        """That of most numbers that have one."""
        uses = self._uses(
            self.currencies, list(map(currency_of, self.currencies.texts.to_pylist()))
        )
        return max(sorted(filter(None, uses)), key=uses.__getitem__, default="")

    def written(self, key: str) -> str:
        """A unit in the spelling of most of its numbers."""
        counts = np.where(np.array(self.keys) == key, self.units.counts, -1)
        return self.units.texts[counts.argmax()].as_py() if key in self.keys else key

    def with_unit(self, key: str) -> Bools:
        return (np.array(self.keys) == key)[self.units.index] & ~np.isnan(self.values)

    def in_currency(self, currency: str) -> Bools:
        signs = self.currencies.texts.to_pylist()
        return np.array([currency_of(x) in ("", currency) for x in signs])[self.currencies.index]

    def converted(self, conversions: Mapping[str, Conversion]) -> Floats:
        """NaN for a unit that has no conversion."""
        found = [conversions.get(key, (np.nan, 0)) for key in self.keys]
        scales, shifts = np.array(found, dtype=float).reshape(-1, 2)[self.units.index].T
        with np.errstate(over="ignore"):
            values = self.values * scales + shifts
        is_converted = any(x != SAME for x in conversions.values())
        return (
            np.where(scales == 1, values, without_float_noise(values)) if is_converted else values
        )

    def _uses(self, beside: Distinct, names: list[str]) -> Counter[str]:
        counts = np.bincount(beside.index[~np.isnan(self.values)], minlength=len(names))
        uses: Counter[str] = Counter()
        for name, count in zip(names, counts.tolist(), strict=True):
            uses[name] += count
        return +uses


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
    if len(text) >= 80:
        return None
    if not text.isascii():
        for pattern, replacement in _REWRITES.items():
            text = re.sub(pattern, replacement, text)
        text = unicodedata.normalize("NFKC", text)
    found = _LOOSE.fullmatch(in_last_unit(text) or text)
    names = ("unit", "percent", "before", "after", "note")
    return found and next(filter(None, found.group(*names)), "")


def is_sign(unit: str) -> bool:
    """Whether this is a currency or percent sign, and not a word."""
    return re.fullmatch(f"[%‰]|{_CURRENCY}", unit) is not None


def shown_decimal(texts: pa.StringArray) -> Decimal | None:
    """The decimal mark of most of the texts that can be read in one way only."""
    if not pc.any(pc.match_substring_regex(texts, _MARK_BY_DIGIT)).as_py():
        return None
    texts = _normalised(pc.utf8_trim(texts, PADDING))
    sign = f"(?: ?(?:[%‰]|{_CURRENCY}) ?)?"
    point, comma = (matches(texts, _pattern(mark, sign)) for mark in ".,")
    return _majority(point & ~comma, comma & ~point)


def read_numbers(
    texts: pa.StringArray, assumed: Decimal, *, insist: bool = False, pair: Pair = "min"
) -> Numbers:
    """1,234 follows the other texts, or `assumed` if they show nothing or the caller insists."""
    texts = _normalised(texts)
    bare, units, currencies, has_notes = _taken_apart(texts, pair)
    point, comma = (matches(bare, _pattern(mark)) for mark in ".,")
    shown = _majority(point & ~comma, comma & ~point)
    decimal = assumed if insist else shown or assumed

    for extra in " '":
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
    example = doubtful[0].as_py() if is_open else None
    return Numbers(values, units, currencies, has_notes, shown, example)


def _taken_apart(
    texts: pa.StringArray, pair: Pair
) -> tuple[pa.StringArray, Distinct, Distinct, bool]:
    """The bare numbers, their units and currencies, and whether any has a footnote."""
    has_more = ~matches(texts, _BARE)
    chosen = texts.filter(has_more)
    is_compound = matches(chosen, MAY_BE_COMPOUND)
    whole = [in_last_unit(x, pair) or x for x in chosen.filter(is_compound).to_pylist()]
    chosen = pc.replace_with_mask(chosen, is_compound, pa.array(whole, pa.string()))
    # With 0 for its digits, each text has one of a few forms, which are worked out once.
    pieces = pc.extract_regex(chosen, _AROUND_DIGITS)
    start, digits, end = (pc.struct_field(pieces, place).fill_null("") for place in range(3))
    forms = pc.binary_join_element_wise(start, end, "0").dictionary_encode()
    found = [_LOOSE.fullmatch(form[:80]) for form in forms.dictionary.to_pylist()]

    def joined(*names: str) -> list[str]:
        return ["".join(x[name] or "" for name in names) if x else "" for x in found]

    def beside(*names: str) -> Distinct:
        index = np.zeros(len(texts), np.intp)
        index[has_more] = forms.indices.to_numpy() + 1
        return Distinct(pa.array(["", *joined(*names)]), index)

    signs = [(form or "?").partition("0") for form in joined("lead", "digits", "tail")]
    before, after = (
        pa.array([x[side] for x in signs], pa.string()).take(forms.indices) for side in (0, 2)
    )
    numbers = pc.binary_join_element_wise(before, pc.ascii_rtrim(digits, " "), after, "")
    bare = pc.replace_with_mask(texts, has_more, numbers)
    return bare, beside("percent", "unit"), beside("before", "after"), any(joined("note"))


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
    for pattern, replacement in _REWRITES.items():
        texts = pc.replace_substring_regex(texts, pattern, replacement)
    return pc.utf8_normalize(texts, "NFKC")


def _pattern(decimal: str, sign: str = "") -> str:
    point, thousands = (r"\.", "[,' ]") if decimal == "." else (",", "[.' ]")
    # Groups of two digits are Indian: 1,23,456.
    groups = rf"(?:{thousands}\d{{3}})+" + (r"|(?:,\d\d)+,\d{3}" if decimal == "." else "")
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{groups}))"
    digits = rf"(?:{whole}(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?"
    amount = f"{sign}{digits}{sign}"
    signed = rf"[-+] ?{amount}|{sign}[-+]{digits}|{amount}-|\({amount}\)|{sign}\({digits}\){sign}"
    return f"{amount}|{signed}"


def _majority(point: np.ndarray, comma: np.ndarray) -> Decimal | None:
    if not point.any() and not comma.any():
        return None
    return "." if point.sum() >= comma.sum() else ","
