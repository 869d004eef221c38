import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.analysis.leaks import find_leaks
from bagging_core.tables import TableSetup, prepare, read_table

ROWS = 400


def leaks_in(seed, target_of):
    """`target_of` gets positive columns a to f and a generator, and may change the columns."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.gamma(3, 20, (ROWS, 6)).round(1), columns=list("abcdef"))
    frame["y"] = target_of(frame, random)
    data = prepare(read_table(frame), TableSetup("y")).dataset
    return {(leak.kind, *sorted(leak.columns)) for leak in find_leaks(data)}


def with_slips(frame, random):
    return (frame.a + frame.c).where(random.random(ROWS) > 0.03, 500)


def with_blanks(frame, random):
    total = frame.a + frame.c
    frame.loc[::7, "c"] = np.nan
    return total


def known_when_present(frame, random):
    frame.loc[random.random(ROWS) < 0.6, "d"] = np.nan
    return np.where(frame.d.isna(), "stayed", "left")


def recoded(frame, random):
    label = random.integers(3, size=ROWS)
    frame["d"] = np.array(["p", "q", "r", "s", "t", "u"])[2 * label + random.integers(2, size=ROWS)]
    return np.array(["low", "mid", "high"])[label]


def nearly_always(frame, random):
    label = random.random(ROWS) < 0.5
    frame["d"] = np.where(label == (random.random(ROWS) < 0.975), "called", "not called")
    return np.where(label, "yes", "no")


def rare_event(frame, random):
    label = random.random(ROWS) < 0.05
    frame["d"] *= label
    return np.where(label, "fraud", "fine")


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    ("target_of", "expected"),
    [
        (lambda x, _: x.a + x.c, ("sum", "a", "c")),
        (lambda x, _: (x.a + x.b + x.c + x.e).round(), ("sum", "a", "b", "c", "e")),
        (lambda x, _: x.b - x.f, ("sum", "b", "f")),
        (lambda x, _: (x.a * x.b).round(2), ("product", "a", "b")),
        (lambda x, _: (0.3 * x.a + 0.7 * x.b).round(2), ("weighted sum", "a", "b")),
        (with_slips, ("sum", "a", "c")),
        (with_blanks, ("sum", "a", "c")),
        (lambda x, _: (x.d * 1.8 + 32).round(), ("alone", "d")),
        (lambda x, _: np.log(x.d).round(3), ("alone", "d")),
        (lambda x, r: x.d + r.exponential(11, ROWS).round(1), ("part", "d")),
        (known_when_present, ("alone", "d")),
        (recoded, ("alone", "d")),
        (nearly_always, ("alone", "d")),
        (rare_event, ("alone", "d")),
    ],
)
def test_a_give_away_is_named(seed, target_of, expected):
    assert leaks_in(seed, target_of) == {expected}


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    "target_of",
    [
        lambda x, r: x.a + x.b + r.normal(0, 5, ROWS),
        lambda x, r: 2 * x.a + r.normal(0, 25, ROWS),
        lambda x, r: 100 + x.a + r.normal(0, 12, ROWS),
        lambda x, r: x.a * x.b * r.lognormal(0, 0.2, ROWS),
        lambda x, _: np.where(x.a + x.b > 120, "yes", "no"),
        lambda x, r: np.where(x.a + r.normal(0, 12, ROWS) > 55, "yes", "no"),
        lambda _, r: np.where(r.random(ROWS) < 0.02, "yes", "no"),
    ],
)
def test_a_strong_ordinary_signal_is_not(seed, target_of):
    assert not leaks_in(seed, target_of)


def test_a_sum_of_every_column_leaves_nothing_to_compare_with():
    frame = pd.DataFrame(np.random.default_rng(0).integers(100, size=(200, 2)), columns=["a", "b"])
    result = analyze(frame.assign(y=frame.a + frame.b), "y", members=5)
    assert result.leaking == ("a", "b") and len(result.scores) == 1
    assert "no column is left" in result.notes[0]


def test_among_very_many_columns_and_few_rows_a_lucky_one_is_not_named():
    X = np.random.default_rng(0).normal(size=(22, 1500))
    X[:, 0] += 9 * (np.arange(22) % 2)
    frame = pd.DataFrame(X).assign(y=["p", "q"] * 11)
    assert not find_leaks(prepare(read_table(frame)).dataset)
    assert find_leaks(prepare(read_table(frame[[0, 1, "y"]])).dataset)
