from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris

from bagging_core import analyze
from bagging_core.analysis.scenarios import screen
from bagging_core.audit.copies import find_padding
from bagging_core.audit.leaks import find_leaks
from bagging_core.audit.preparing import prepare
from bagging_core.models.mix.fitting import validate_mix
from bagging_core.tables import TableSetup, read_table
from bagging_core.wording import score_text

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


def reason_of_most_leavers(frame, random):
    label = random.random(ROWS) < 0.3
    reasons = random.choice(["moved", "price"], ROWS)
    frame["d"] = np.where(label & (random.random(ROWS) < 0.6), reasons, None)
    return label


def flag_of_half_the_leavers(frame, random):
    label = random.random(ROWS) < 0.3
    frame["d"] = 1 * (label & (random.random(ROWS) < 0.5))
    return label


def any_flag(frame, random):
    frame[["b", "c", "d", "e"]] = 1 * (random.random((ROWS, 4)) < 0.08)
    return frame[["b", "c", "d", "e"]].any(axis=1)


def who_won(frame, random):
    frame[["b", "e"]] = random.poisson(20, (ROWS, 2))
    return np.sign(frame.b - frame.e).map({-1: "guest", 0: "draw", 1: "host"})


def invoiced_in_part(frame, random):
    cost = frame.d
    frame["d"] = np.log(cost).round(3).where(random.random(ROWS) < 0.3, 0)
    return cost


def of_age_and_lucky(frame, random):
    return (frame.a > 30) & (frame.b + random.normal(0, 40, ROWS) > 40)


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
        (lambda x, _: (x.a * x.b + x.e).round(2), ("formula", "a", "b", "e")),
        (lambda x, _: (1e4 * x.a / x.b**2).round(1), ("formula", "a", "b")),
        (reason_of_most_leavers, ("filled", "d")),
        (flag_of_half_the_leavers, ("some rows", "d")),
        (any_flag, ("together", "b", "c", "d", "e")),
        (who_won, ("together", "b", "e")),
        (invoiced_in_part, ("transform", "d")),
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
        of_age_and_lucky,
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


@pytest.mark.parametrize("seed", range(6))
def test_nor_in_some_of_the_irises_with_a_measure_missing(seed):
    frame = load_iris(as_frame=True).frame.sample(105, random_state=seed)
    assert not find_leaks(prepare(read_table(frame.drop(columns=frame.columns[seed % 2]))).dataset)


def test_flags_that_leave_a_few_rows_unexplained_are_all_found():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(1 * (random.random((3000, 3)) < [0.04, 0.02, 0.01]), columns=list("abc"))
    stopped = frame.any(axis=1) | (random.random(3000) < 0.005)
    leaks = find_leaks(prepare(read_table(frame.assign(x=random.random(3000), y=stopped))).dataset)
    assert [leak.columns for leak in leaks] == [("a",), ("b",), ("c",)]


@pytest.mark.parametrize(("stated", "hinted", "leaks"), [(1, 0, 1), (0.75, 0, 1), (0, 0.9, 0)])
def test_a_text_that_states_the_outcome_leaks_and_one_that_hints_does_not(stated, hinted, leaks):
    frame, left = members(random := np.random.default_rng(0))
    words = np.array([f"{a}{b}{c}" for a in "bdfgkl" for b in "aeiou" for c in "mnpst"])
    notes = pd.Series([" ".join(row) for row in random.choice(words, (ROWS, 8))])
    notes += np.where(left & (random.random(ROWS) < stated), " account closed", "")
    notes += np.where(left == (random.random(ROWS) < (hinted or 0.5)), " unhappy", "")
    data = prepare(read_table(frame.assign(notes=notes, left=left))).dataset
    assert data.features[-1].is_text
    assert [leak.columns for leak in find_leaks(data)] == [("notes",)] * leaks


def test_a_leak_that_another_hides_is_found_next():
    def flags_and_a_copy(frame, random):
        stopped = any_flag(frame, random)
        frame["f"] = np.where(stopped, "called", "not called")
        return stopped

    assert leaks_in(0, flags_and_a_copy) == {("alone", "f"), ("together", "b", "c", "d", "e")}


@pytest.mark.parametrize(
    ("target_of", "statement"),
    [
        (lambda x: x.c - x.a - x.b, '"y" = "c" − "a" − "b"'),
        (lambda x: 3 * x.a + 7 - x.c, '"y" = 3 × "a" − "c" + 7'),
        (lambda x: (100 * x.a / x.b).round(1), '"y" = 100 × "a" / "b", up to rounding'),
        (lambda x: x.a * x.b - x.c, '"y" = "a" × "b" − "c"'),
        (lambda x: (x.a + x.b).where(x.index % 10 > 0, 500), '"y" = "a" + "b" in 90% of the rows'),
    ],
)
def test_a_formula_is_quoted_as_it_holds(target_of, statement):
    frame = pd.DataFrame(np.random.default_rng(0).integers(5, 90, (200, 4)), columns=list("abcd"))
    (leak,) = find_leaks(prepare(read_table(frame.assign(y=target_of(frame)))).dataset)
    assert leak.detail == statement


def test_prices_that_move_together_are_no_formula():
    random = np.random.default_rng(0)
    morning = 300 + random.normal(1, 3, 900).cumsum()
    abroad, change = morning - 30 + random.normal(0, 9, 900), random.normal(0, 3, 900)
    frame = pd.DataFrame({"day": pd.date_range("2020", periods=900), "morning": morning})
    frame = frame.assign(abroad=abroad, later=abroad + change)
    frame["evening"] = morning + change + random.normal(0, 0.5, 900)
    assert not screen(prepare(read_table(frame.round({"morning": 2, "evening": 2})))).leaks


def members(random):
    left = random.random(ROWS) < 0.4
    frame = pd.DataFrame({"visits": random.poisson(6 - 2 * left), "fee": random.random(ROWS)})
    return frame, left


def test_a_date_that_leaks_is_left_out_and_sets_no_folds():
    frame, left = members(random := np.random.default_rng(0))
    days_ago = np.where(left, random.integers(5, 900, ROWS), random.integers(0, 30, ROWS))
    frame["seen"] = pd.Timestamp("2024") - pd.to_timedelta(days_ago, "D")
    prepared = prepare(read_table(frame.assign(left=left)))
    screening = screen(prepared)
    assert prepared.time_column == "seen" and screening.left_out == ("seen",)
    assert screening.prepared.questions == ("rows",)
    assert [x.role for x in screening.columns if x.name == "seen"] == ["ignored"]
    named = screen(prepare(read_table(frame.assign(left=left)), TableSetup(time="seen")))
    assert not named.leaks and named.data.split == "time"


def test_a_group_column_leaks_by_being_filled_in_but_not_by_its_numbering():
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(80), 5)
    frame = pd.DataFrame(random.normal(size=(80, 3))[patient] + random.normal(0, 0.1, (400, 3)))
    frame = frame.add_prefix("x").assign(patient=patient + 100, ill=patient >= 40)
    numbered = screen(prepare(read_table(frame)))
    assert not numbered.leaks and numbered.prepared.group_column == "patient"
    frame["patient"] = [f"case {k}" if k >= 40 else None for k in patient]
    prepared = prepare(read_table(frame), TableSetup(group="patient"))
    found = screen(replace(prepared, asked=TableSetup()))
    assert found.left_out == ("patient",) and found.prepared.group_column is None


@pytest.mark.parametrize("settings", [{"members": 10}, {"effort": "quick"}])
def test_a_nearly_perfect_score_names_what_it_rests_on(settings):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(ROWS, 4)), columns=list("abcd"))
    frame["y"] = np.sin(2 * frame.b.clip(-2, 2)) + random.normal(0, 0.02, ROWS)
    result = analyze(frame, "y", **settings)
    without = analyze(frame, "y", ignore=["b"], **settings)
    assert "b" in result.used and not result.leaking and not without.doubted
    assert result.scores[-1].bagged == without.headline.bagged < 0.1
    score = score_text(without.headline.bagged, "regression")
    assert result.notes[0].endswith(
        f'rests on "b": without it, R² is {score}. Is it known at the time of predicting?'
    )


def test_the_mix_is_fitted_with_a_leak_only_for_whoever_asks():
    frame, left = members(np.random.default_rng(0))
    frame = frame.assign(refund=frame.fee * left, left=left)
    with patch("bagging_core.analysis.scoring.validate_mix", wraps=validate_mix) as fitted:
        result = analyze(frame, "left", effort="quick")
        result.predict(frame)
        assert fitted.call_count == 1
        assert (result.predict(frame, use="refund").prediction == left).mean() > 0.98
        assert fitted.call_count == 2


def test_a_class_that_is_padded_with_points_between_its_rows_is_named():
    random = np.random.default_rng(0)
    X = random.normal(size=(380, 5))
    first = random.integers(80, size=220)
    second = np.linalg.norm(X[first, None] - X[:80], axis=2).argsort(axis=1)[:, 1 + first[0] % 3]
    made_up = X[first] + random.random((220, 1)) * (X[second] - X[first])
    frame = pd.DataFrame(np.vstack([made_up, X]).round(4)).assign(y=["yes"] * 300 + ["no"] * 300)
    result = analyze(frame, "y", members=2)
    assert find_padding(result.data) == {"yes": pytest.approx(220 / 300, abs=0.12)}
    assert 'class "yes"' in result.notes[0] and "oversampling" in result.notes[0]
    assert not find_padding(result.data.take(np.arange(220, 600)))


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
