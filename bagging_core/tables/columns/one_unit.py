"""What the words beside a column's numbers are: one unit, several, multipliers or flags."""

from dataclasses import dataclass

import numpy as np

from bagging_core.tables.columns import units
from bagging_core.tables.columns.numbers import Numbers, unit_of
from bagging_core.tables.columns.units import SAME, Conversion
from bagging_core.wording import listed, quoted

_FEW_VALUES, _FEW_LABELS, _MOST_UNITS = 10, 20, 4
# Beside bare numbers of this size, 1.2M is no length and 3B no seat.
_LARGE = 10_000


@dataclass(frozen=True)
class OneUnit:
    # The unit that all are converted to, or "" for none.
    base: str
    # A number whose unit is not here is no number.
    conversions: dict[str, Conversion]
    has_flags: bool = False

    def notes(self, found: Numbers) -> tuple[str, ...]:
        beside = [found.written(key) for key in self.conversions if key and key in found.uses]
        notes = ["footnote marks after the numbers are passed over"] if found.has_notes else []
        if self.has_flags:
            notes.append(f"flags after the numbers are passed over: {listed(beside)}")
        elif set(self.conversions.values()) != {SAME}:
            way = (
                f"converted to {quoted(found.written(self.base))}"
                if self.base
                else "multiplied out"
            )
            notes.append(f"numbers with {listed(beside)} are {way}")
        elif beside:
            notes.append(f"the numbers are in {quoted(beside[0])}")
        if found.currency:
            notes.append(f"the numbers are read without their {quoted(found.currency)}")
        return tuple(notes)


def one_unit(found: Numbers) -> OneUnit:
    uses = found.uses
    keys = sorted(filter(None, uses), key=lambda key: (-uses[key], key))
    if not keys:
        return OneUnit("", {"": SAME})
    if _are_multipliers(found, keys):
        return OneUnit("", _conversions(["", *keys], ""))
    if _are_flags(found, keys):
        return OneUnit("", dict.fromkeys(["", *keys], SAME), has_flags=True)
    alike = _conversions(keys, keys[0])
    if len(alike) > 1 and not _are_codes([found.written(key) for key in keys]):
        # A rare unit must not set the scale of the whole column.
        frequent = [key for key in alike if uses[key] >= uses[keys[0]] / 5]
        base = min(frequent, key=lambda key: alike[key].scale)
        return OneUnit(base, _conversions(keys, base))
    # Beside 1 and 2, 1a is another stage, and 1.2M beside 175 is anybody's guess.
    is_unit = units.is_known(keys[0]) or keys[0][1:]
    is_in_doubt = keys[0] in units.MULTIPLIERS and "" in uses and not _is_like_bare(found, keys[0])
    if "" in uses and (is_in_doubt or not is_unit):
        return OneUnit("", {"": SAME})
    return OneUnit(keys[0], {"": SAME, keys[0]: SAME})


def mixed_units(texts: list[str]) -> list[str]:
    """The few units of amounts that cannot be converted, such as $3 and €4."""
    beside = [unit_of(text) for text in texts]
    found = sorted({unit for unit in beside if unit})
    is_measured = len(beside) > _FEW_LABELS and beside.count(None) <= len(beside) / 10
    return found if is_measured and not _are_codes(found) and 1 < len(found) <= _MOST_UNITS else []


def _conversions(keys: list[str], base: str) -> dict[str, Conversion]:
    company = set(keys)
    return {key: found for key in keys if (found := units.conversion(key, base, company))}


def _are_codes(written: list[str]) -> bool:
    """Seats and house numbers end in a capital, and ranks in "th"."""
    return "th" in written or all(len(unit) == 1 and unit.isupper() for unit in written)


def _are_multipliers(found: Numbers, keys: list[str]) -> bool:
    known = [key for key in keys if key in units.MULTIPLIERS]
    if sum(found.uses[key] for key in known) <= 0.8 * sum(found.uses[key] for key in keys):
        return False
    if "" not in found.uses:
        return len(known) > 1
    if any(key[1:] or found.written(key) == "k" for key in known) or found.currency:
        return True
    if "k" in known:
        # 300 K beside 295 is a temperature.
        return len(known) > 1 or not _is_like_bare(found, "k")
    return _size(found, "") >= _LARGE and all(_size(found, key) < 1000 for key in known)


def _are_flags(found: Numbers, keys: list[str]) -> bool:
    written = [found.written(key) for key in keys]
    values = found.values[np.isfinite(found.values)]
    has_fractions = bool((values % 1).any())
    is_measured = has_fractions or (len(set(values)) > _FEW_VALUES and "".join(written).islower())
    if not is_measured or not all(map(units.is_flag, written)):
        return False
    if not all(map(units.is_known, keys)):
        return "" in found.uses or (has_fractions and "".join(written).islower())
    # These may be seconds, days or metres.
    return found.uses[""] > found.uses.total() / 2 and (
        keys != ["m"] or _is_like_bare(found, "m") or _size(found, "m") >= 1000
    )


def _size(found: Numbers, key: str) -> float:
    return float(np.median(np.abs(found.values[found.with_unit(key)])))


def _is_like_bare(found: Numbers, key: str) -> bool:
    return _size(found, "") / 2 <= _size(found, key) <= 2 * _size(found, "")
