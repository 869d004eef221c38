"""Amounts in several units at once, such as 2h 50m, 26:03:00 or 5 ft 10 in."""

import re
from itertools import pairwise
from typing import Literal

from bagging_core.tables.columns import units

# The unit of the 2 in 2:50.
Pair = Literal["h", "min"]

_AMOUNT = r"\d{1,9}(?:[.,]\d{1,9})?"
_WORD = "[A-Za-z]{1,10}"
_DAYS = r"(?:(\d{1,9}) ?d(?:ays?)?,? )?"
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
            rf"^{_DAYS}(\d{{1,6}}):([0-5]\d):([0-5]\d(?:[.,]\d+)?)$",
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
    parts = [(float(x.replace(",", ".")), units.key_of(unit)) for x, unit in _PART.findall(text)]
    if len(parts) < 2 - is_iso or _PART.sub("", text):
        return None
    keys = [key for _, key in parts]
    for family in units.families_with(keys):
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
