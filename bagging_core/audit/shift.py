"""How new rows differ from the training rows, judged from a summary of those."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Bools, Floats
from bagging_core.datasets.dataset import Dataset, Feature, is_level, units
from bagging_core.engine.sampling import at_most
from bagging_core.tables.columns.display import value_text
from bagging_core.tables.columns.labels import HIDDEN
from bagging_core.wording import quoted

QUANTILES = np.linspace(0, 1, 21)
MAX_PROFILED_ROWS, MAX_PROFILED_CELLS = 200_000, 10_000_000
# The chance that rows from the same source raise any warning, shared out among all the tests.
FALSE_ALARMS, TESTS_PER_COLUMN = 0.02, 3
# Differences below these shares of the rows are not worth a warning, however certain they are.
LEAST_ODD, LEAST_SHIFT = 0.05, 0.2
# A value that this share of the training rows have may be a placeholder, as 0 is.
COMMON = 0.05
# A leak is not filled in yet if one value has taken this share of the rows from the others.
PILED_UP = 0.5


@dataclass(frozen=True)
class ShiftWarning:
    column: str
    message: str


@dataclass(frozen=True, eq=False)
class Distribution:
    """Of one feature. Numbers are summed up by their quantiles, and a category by its levels."""

    blank: float
    # Ascending values, and the share of the known cells that equal each, and that are no larger.
    values: Floats
    equal: Floats
    up_to: Floats


@dataclass(frozen=True, eq=False)
class Profile:
    # For each column, that of its first feature: a date is judged as a whole.
    columns: dict[str, Distribution]
    # How many independent things training saw, and their share of its rows.
    n_cases: int
    cases_per_row: float
    # Later dates are no surprise in this column.
    time: str | None


def profile_of(data: Dataset, time: str | None) -> Profile:
    sample = data.thinned(MAX_PROFILED_ROWS, MAX_PROFILED_CELLS)
    n_cases = int(units(sample, "groups" if data.split == "groups" else "rows").max()) + 1
    columns = {
        name: _distribution(sample.X[:, own[0]], data.features[own[0]])
        for name, own in data.positions.items()
    }
    return Profile(columns, n_cases, n_cases / sample.n_rows, time)


def compare(
    profile: Profile, features: Sequence[Feature], X: Floats, used: Collection[str]
) -> list[ShiftWarning]:
    """At most one warning for each used column."""
    firsts = {feature.column: place for place, feature in reversed(list(enumerate(features)))}
    names = [name for name in profile.columns if name in used and name != profile.time]
    level = FALSE_ALARMS / TESTS_PER_COLUMN / max(1, len(names))
    X = X[at_most(np.arange(len(X)), MAX_PROFILED_ROWS)]
    found = (
        (name, _difference(profile, features[firsts[name]], X[:, firsts[name]], level))
        for name in names
    )
    return [ShiftWarning(name, f"{quoted(name)} {text}") for name, text in found if text]


def filled_rows(profile: Profile, column: str, cells: Floats) -> Bools:
    """The rows in which a leak is filled as in training, and holds no mere placeholder."""
    training, is_blank = profile.columns[column], np.isnan(cells)
    filled = ~is_blank | (training.blank >= COMMON)
    values, counts = np.unique(cells, return_counts=True)
    commonest, count = values[counts.argmax()], int(counts.max())
    holds_it = is_blank if np.isnan(commonest) else cells == commonest
    share = (1 - training.blank) * training.equal[training.values == commonest].sum()
    share = training.blank if np.isnan(commonest) else share
    # Among amounts, blanks or zeros alone show nothing, however few the rows are.
    is_placeholder = np.isnan(commonest) or (share >= COMMON and training.equal.sum() < 0.999)
    is_piled_up = (
        count > 2
        and count / len(cells) > share + PILED_UP * (1 - share)
        and _chance_of(count / len(cells), len(cells), share, profile) < FALSE_ALARMS / 4
    )
    return filled & ~holds_it if is_piled_up or (is_placeholder and holds_it.all()) else filled


def _distribution(cells: Floats, feature: Feature) -> Distribution:
    # Of a text, only the share of blanks is kept.
    known = np.sort(cells[~np.isnan(cells) & (not feature.is_text)])
    values = np.unique(known)
    if feature.levels is None and len(values) > len(QUANTILES):
        values = np.unique(np.quantile(known, QUANTILES, method="nearest"))
    below, up_to = (
        np.searchsorted(known, values, side) / max(1, len(known)) for side in ("left", "right")
    )
    return Distribution(float(np.isnan(cells).mean()), values, up_to - below, up_to)


def _difference(profile: Profile, feature: Feature, cells: Floats, level: float) -> str:
    training, is_number = profile.columns[feature.column], feature.levels is None
    known = np.sort(cells[~np.isnan(cells) if is_number else is_level(cells)])
    blank, shares = 1 - len(known) / len(cells), (1 - training.blank) * training.equal
    # As many new rows have an unseen label as training had labels of one case (Good and Turing).
    unseen = 0 if is_number else shares[shares * profile.n_cases < 1.5].sum()
    expected = training.blank + unseen
    if (
        len(cells) - len(known) > 1
        and blank >= expected + LEAST_ODD
        and _chance_of(blank, len(cells), expected, profile) < level
    ):
        what = "blank or unreadable" if is_number else "blank or an unseen label"
        usual = "expected from training" if unseen else "in training"
        return f"is {what} in {blank:.0%} of the new rows, against {expected:.0%} {usual}."
    if not len(known) or not len(training.values):
        return ""
    if is_number:
        low, high = training.values[[0, -1]]
        outside = np.count_nonzero((known < low) | (known > high)) / len(known)
        # Even one row tells, if it lies farther out than the whole range is wide.
        is_far = (
            outside > 0.5
            and np.mean((known / 2 < low - high / 2) | (known / 2 > high - low / 2)) > 0.5
        )
        if is_far or (
            outside >= LEAST_ODD and _chance_of(outside, len(known), 0, profile, 2) < level
        ):
            ends = " to ".join(value_text(feature, end, high / 2 - low / 2) for end in (low, high))
            where = f" in {outside * (1 - blank):.0%} of the new rows" * (len(cells) > 1)
            return f"lies outside the training range ({ends}){where}."
    return _shift(profile, feature, known, level) if len(cells) > 1 else ""


def _shift(profile: Profile, feature: Feature, known: Floats, level: float) -> str:
    """The largest gap in the share of rows up to some number, or with some label."""
    training = profile.columns[feature.column]
    below, up_to = (
        np.searchsorted(known, training.values, side) / len(known) for side in ("left", "right")
    )
    before, now = (
        (training.up_to, up_to) if feature.levels is None else (training.equal, up_to - below)
    )
    place = int(np.abs(now - before).argmax())
    before, now, value = before[place], now[place], value_text(feature, training.values[place])
    if feature.levels is not None:
        where = f"is {quoted(value)}" if value != HIDDEN else "has one particular label"
    elif now > before:
        where = f"is {value} or less"
    else:
        where, before, now = f"is above {value}", 1 - before, 1 - now
    larger, smaller = (now, before) if now > before else (1 - now, 1 - before)
    level /= 2 * len(training.values)
    if abs(now - before) < LEAST_SHIFT or _chance_of(larger, len(known), smaller, profile) >= level:
        return ""
    return (
        f"has shifted: it {where} in {now:.0%} of the new rows, against {before:.0%} in training."
    )


def _chance_of(
    share: float, n_rows: int, trained: float, profile: Profile, unseen: int = 1
) -> float:
    """Of at least this share among new rows of the same source, where training had `trained`."""
    n_cases = max(1, round(n_rows * profile.cases_per_row))
    seen = trained * profile.n_cases
    hits, misses = seen + unseen, max(0, profile.n_cases - seen) + 1
    # The beta-binomial distribution, from the ratio of each count's chance to the last one's.
    counts = np.arange(n_cases)
    ratios = (n_cases - counts) * (counts + hits) / (counts + 1) / (n_cases - counts - 1 + misses)
    logs = np.append(0, np.log(ratios).cumsum())
    chances = np.exp(logs - logs.max())
    return float(chances[round(share * n_cases) :].sum() / chances.sum())
