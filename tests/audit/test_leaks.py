import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from bagging_core import analyze
from bagging_core.audit.leaks import find_leaks
from bagging_core.audit.preparing import prepare
from bagging_core.tables import TableSetup, read_table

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


def in_bands(frame, random):
    marks = frame.d
    frame["d"] = pd.qcut(marks, 6, labels=list("FEDCBA"))
    return marks


def twice_over(frame, random):
    frame["e"] = np.log(frame.d).round(2)
    return frame.d**2


def mostly_refunded(frame, random):
    label = random.random(ROWS) < 0.5
    frame["d"] *= label & (random.random(ROWS) < 0.94)
    return label


def by_dose(frame, random):
    frame["d"] = random.integers(40, size=ROWS)
    return 10 * frame.d + random.normal(size=ROWS)


def by_shop(frame, random):
    shop = random.integers(7, size=ROWS)
    frame["d"] = np.array(list("pqrstuv"))[shop]
    return 100 * shop + random.normal(size=ROWS)


def by_hour(frame, random):
    frame["d"] = pd.Timestamp("2024") + pd.to_timedelta(random.integers(9000, size=ROWS), "h")
    return frame.d.dt.hour + random.normal(0, 0.1, ROWS)


def among_others_as_good(frame, random):
    label = frame.a + frame.b > 120
    frame["d"] = np.where(label, "foul", "sweet")
    frame["c"] = np.where(label == (frame.e > 60), "red", "white")
    frame["e"] = frame.e > 60
    return label


def rare_event(frame, random):
    label = random.random(ROWS) < 0.05
    frame["d"] *= label
    return np.where(label, "fraud", "fine")


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize(
    ("target_of", "expected"),
    [
        (lambda x, _: x.a + x.c, ("formula", "a", "c")),
        (lambda x, _: (x.a + x.b + x.c + x.e).round(), ("formula", "a", "b", "c", "e")),
        (lambda x, _: x.b - x.f, ("formula", "b", "f")),
        (lambda x, _: (x.a * x.b).round(2), ("formula", "a", "b")),
        (lambda x, _: (0.3 * x.a + 0.7 * x.b).round(2), ("formula", "a", "b")),
        (with_slips, ("formula", "a", "c")),
        (with_blanks, ("formula", "a", "c")),
        (lambda x, _: (x.d * 1.8 + 32).round(), ("formula", "d")),
        (lambda x, _: np.log(x.d).round(3), ("transform", "d")),
        (lambda x, _: np.exp(x.d / 12).round(), ("transform", "d")),
        (lambda x, _: (1000 / x.d).round(2), ("formula", "d")),
        (lambda x, r: x.d.where(r.random(ROWS) > 0.02, x.a) ** 3, ("transform", "d")),
        (in_bands, ("transform", "d")),
        (lambda x, r: np.exp(x.d / 12 + r.normal(0, 0.1, ROWS)), ("alone", "d")),
        (lambda x, r: x.d + r.exponential(11, ROWS).round(1), ("part", "d")),
        (known_when_present, ("filled", "d")),
        (recoded, ("alone", "d")),
        (nearly_always, ("alone", "d")),
        (rare_event, ("filled", "d")),
        (mostly_refunded, ("filled", "d")),
    ],
)
def test_a_leak_is_named(seed, target_of, expected):
    assert leaks_in(seed, target_of) == {expected}


@pytest.mark.parametrize("seed", [0, 1])
def test_one_leak_does_not_excuse_another(seed):
    assert leaks_in(seed, twice_over) == {("formula", "d"), ("transform", "e")}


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
        lambda x, r: x.a + r.normal(0, 7, ROWS),
        lambda x, r: np.sin(x.a / 20) + r.normal(0, 0.02, ROWS),
        by_dose,
        by_shop,
        by_hour,
        among_others_as_good,
        lambda _, r: np.where(r.random(ROWS) < 0.02, "yes", "no"),
    ],
)
def test_a_strong_ordinary_signal_is_not(seed, target_of):
    assert not leaks_in(seed, target_of)


def test_no_measure_of_an_iris_leaks_its_species():
    assert not analyze(load_iris(as_frame=True).frame, "target", members=2).leaking


@pytest.mark.parametrize("n_years", [3, 30])
def test_earlier_years_stay(n_years):
    random = np.random.default_rng(0)
    years = random.normal(65, 9, (200, 1)) + random.normal(0.2, 0.4, (200, n_years)).cumsum(axis=1)
    result = analyze(
        pd.DataFrame(years).add_prefix("y").assign(x=random.random(200)), n_years, members=2
    )
    assert len(result.used) == n_years


def test_yesterdays_value_and_a_shared_trend_stay_but_a_copy_of_todays_goes():
    random = np.random.default_rng(0)
    price = random.normal(0.2, 1, 601).cumsum()
    frame = pd.DataFrame({"day": pd.date_range("2020", periods=600), "before": price[:-1]})
    frame["x"], frame["y"] = random.random(600), price[1:]
    assert not analyze(frame, "y", members=2).leaking
    growing = frame.assign(x=frame.x.cumsum(), y=random.random(600).cumsum())
    assert not analyze(growing, "y", members=2).leaking
    copied = frame.assign(before=frame.y + random.normal(0, 0.1, 600))
    assert analyze(copied, "y", members=2).used == ("day", "x")


def test_a_transform_that_the_others_make_needless_is_named_but_stays():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)), columns=list("abce"))
    y = 9 + frame.a + frame.b + frame.c + frame.pop("e") / 5
    result = analyze(frame.assign(log=np.log(y), y=y), "y", members=5)
    assert result.leaking == ("log",) and "log" in result.used
    assert "The verdict keeps it" in result.notes[0]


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
