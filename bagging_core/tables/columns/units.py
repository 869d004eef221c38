"""The common units and multipliers, and how to convert between them."""

import re
from collections.abc import Collection
from typing import NamedTuple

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


def families_with(keys: Collection[str]) -> list[dict[str, float]]:
    return [family for family in _FAMILIES if all(key in family for key in keys)]


def conversion(key: str, base: str, company: Collection[str] = ()) -> Conversion | None:
    """From one unit to another. None if there is none, or `company` leaves several open."""
    if key == base:
        return SAME
    families = families_with((key, base))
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
