"""The common units and multipliers, their conversions, and amounts in several: 5 ft 10 in."""

import re
from collections.abc import Collection
from itertools import pairwise
from typing import Literal, NamedTuple

_DAY = 86_400
_DAYS = {"d": _DAY, "w": 7 * _DAY}
_CLOCK = {"ns": 1e-9, "μs": 1e-6, "ms": 1e-3, "s": 1, "min": 60, "h": 3600} | _DAYS
_CALENDAR = {"mo": 365.25 * _DAY / 12, "y": 365.25 * _DAY} | _DAYS
MULTIPLIERS = {"": 1, "k": 1e3, "lakh": 1e5, "m": 1e6, "mn": 1e6, "crore": 1e7, "b": 1e9, "bn": 1e9}
# Each unit's size within its family. "m" is in four of them: its company shows which is meant.
_FAMILIES: tuple[dict[str, float], ...] = (
    MULTIPLIERS,
    {"%": 10, "‰": 1},
    _CLOCK | _CALENDAR,
    _CLOCK | {"m": 60},
    _CALENDAR | {"m": _CALENDAR["mo"]},
    {"μm": 1e-6, "mm": 1e-3, "cm": 0.01, "m": 1, "km": 1e3}
    | {"in": 0.0254, "ft": 0.3048, "yd": 0.9144, "mi": 1609.344},
    {"μg": 1e-6, "mg": 1e-3, "g": 1, "kg": 1e3, "t": 1e6}
    | {"oz": 28.349523125, "lb": 453.59237, "stone": 6350.29318},
    {"μl": 1e-6, "ml": 1e-3, "cl": 0.01, "dl": 0.1, "l": 1, "hl": 100, "m3": 1e3},
    {"cm2": 1e-4, "m2": 1, "ha": 1e4, "km2": 1e6, "sqft": 0.09290304, "acre": 4046.8564224},
    {"km/h": 1, "m/s": 3.6, "mph": 1.609344},
    {"b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12}
    | {"kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40},
    {"milliwatt": 1e-3, "w": 1, "kw": 1e3, "mw": 1e6, "gw": 1e9},
    {"wh": 1, "kwh": 1e3, "mwh": 1e6, "gwh": 1e9},
    {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9},
    {"°c": 9, "°f": 5},
)
_FREEZING = {"°f": 32}
_SPELLINGS = {
    "k": "thousand tsd",
    "mn": "million mio mill",
    "bn": "billion mrd",
    "crore": "cr",
    "%": "percent pct",
    "s": "sec second",
    "min": "minute",
    "h": "hr hour std",
    "d": "day",
    "w": "wk week",
    "mo": "mth month",
    "y": "yr year",
    "m": "meter metre",
    "cm": "centimeter centimetre",
    "km": "kilometer kilometre",
    "in": "inch inches",
    "ft": "foot feet",
    "mi": "mile",
    "g": "gr gram",
    "kg": "kilo kilogram",
    "t": "tonne",
    "oz": "ounce",
    "lb": "pound",
    "μg": "ug mcg",
    "l": "liter litre ltr",
    "m2": "sqm qm",
    "sqft": "ft2",
    "km/h": "kmh kph",
}
_KEYS = {key: key for family in _FAMILIES for key in family} | {
    word: key for key, words in _SPELLINGS.items() for word in words.split()
}
_CURRENCY_SIGNS = {
    "USD": "$",
    "US$": "$",
    "EUR": "€",
    "GBP": "£",
    "JPY": "¥",
    "INR": "₹",
    "Rs": "₹",
}
# What statistical offices put after a number: provisional, estimated, a break in the series ...
_FLAG = re.compile("[bcdefimnprsuvz]{1,3}|[A-FPR]")


class Conversion(NamedTuple):
    scale: float = 1.0
    shift: float = 0.0


SAME = Conversion()


def key_of(unit: str) -> str:
    """The same for "kg", "KG", "kgs" and "kilograms"."""
    word = "milliwatt" if unit == "mW" else unit.lower().removesuffix(".").replace(" ", "")
    singular = word.removesuffix("s") if len(word) > 2 else word
    return _KEYS.get(word) or _KEYS.get(singular, singular)


def currency_of(sign: str) -> str:
    return _CURRENCY_SIGNS.get(sign.removesuffix("."), sign.removesuffix("."))


def is_known(key: str) -> bool:
    return key in _KEYS


def is_flag(unit: str) -> bool:
    return _FLAG.fullmatch(unit) is not None and not (unit[1:] and is_known(key_of(unit)))


def _families_with(keys: Collection[str]) -> list[dict[str, float]]:
    return [family for family in _FAMILIES if all(key in family for key in keys)]


def conversion(key: str, base: str, company: Collection[str] = ()) -> Conversion | None:
    """From one unit to another. None if there is none, or `company` leaves several open."""
    if key == base:
        return SAME
    families = _families_with((key, base))
    n_shared = [len(family.keys() & company) for family in families]
    scales = {
        family[key] / family[base]
        for family, count in zip(families, n_shared, strict=True)
        if count == max(n_shared)
    }
    if len(scales) != 1:
        return None
    scale = scales.pop()
    return Conversion(scale, _FREEZING.get(base, 0) - scale * _FREEZING.get(key, 0))


# The unit of the 2 in 2:50.
Pair = Literal["h", "min"]

_AMOUNT = r"\d{1,9}(?:[.,]\d{1,9})?"
_WORD = "[A-Za-z]{1,10}"
_LEADING_DAYS = r"(?:(\d{1,9}) ?d(?:ays?)?,? )?"
# Also for Arrow, which picks the few texts that are worth a closer look.
MAY_BE_COMPOUND = rf"-?(?:P[T\d]|{_AMOUNT}(?: ?(?:{_WORD}\.?|['’])[, ]*(?:and )?|:)\d).{{0,60}}"
_MAY_BE_COMPOUND = re.compile(MAY_BE_COMPOUND)
_PART = re.compile(rf"({_AMOUNT}) ?({_WORD})\.?[, ]*(?:and )?")
PAIR = r"(\d{1,6}):([0-5]\d)"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (
            r"^P(?=[T\d])([\dYMWD]*)(?:T([\d.,HMS]+))?$",
            lambda x: f"{x[1].replace('M', 'mo')}{x[2] or ''}",
        ),
        (
            rf"^{_LEADING_DAYS}(\d{{1,6}}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$",
            lambda x: f"{x[1] or 0}d{x[2]}h{x[3]}min{x[4]}s",
        ),
        (r"^(\d{1,6}):([0-5]\d[.,]\d+)$", r"\1min\2s"),
        (r"(\d) ?h ?([0-5]\d)$", r"\1h\2min"),
        (rf"^(\d)['’] ?({_AMOUNT})(?:\"|''|”)?$", r"\1ft\2in"),
        (r"(\d) ?st (?=\d)", r"\1stone"),
    )
]


def in_last_unit(text: str, pair: Pair | None = None) -> str | None:
    """Such as "170 min" for 2h 50m. None for other text, and for 2:50 unless `pair` tells."""
    if not _MAY_BE_COMPOUND.fullmatch(text):
        return None
    sign, text = ("-", text[1:]) if text[0] == "-" else ("", text)
    if pair and (found := re.fullmatch(PAIR, text)):
        text = f"{found[1]}{pair}{found[2]}{'min' if pair == 'h' else 's'}"
    is_iso = text[0] == "P"
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    parts = [(float(x.replace(",", ".")), key_of(unit)) for x, unit in _PART.findall(text)]
    if len(parts) < 2 - is_iso or _PART.sub("", text):
        return None
    keys = [key for _, key in parts]
    for family in _families_with(keys):
        is_descending = all(family[high] > family[low] for high, low in pairwise(keys))
        if is_descending and (not is_iso or "s" in family):
            # The other name of "m", where it has one, is plain without its company.
            last = next(key for key, size in family.items() if size == family[keys[-1]])
            total = sum(amount * family[key] for amount, key in parts) / family[last]
            # Four decimals at least, so that the point cannot pass for a thousands mark.
            return (
                f"{sign}{total:.0f} {last}" if total.is_integer() else f"{sign}{total:.9f} {last}"
            )
    return None
