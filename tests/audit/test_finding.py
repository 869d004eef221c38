import numpy as np
import pandas as pd
import pytest

from bagging_core.errors import InputError
from bagging_core.evaluation.folds import folds, holdout
from tests.support import files
from tests.support.files import assert_same, noise, prepared, report

SEEDS = range(25)


def found(frame):
    result = prepared(frame, target="out")
    time = result.time_column if result.dataset.split == "time" else None
    return result.group_column, time, result.dataset.copies is not None


@pytest.mark.parametrize(
    ("make", "expected"),
    [
        (files.subjects, ("who", None, False)),
        (files.walks, (None, "when", False)),
        (files.changing_slope, (None, "when", False)),
        (files.repeats, (None, None, True)),
        (files.few_patterns, (None, None, False)),
        (files.ordinary, (None, None, False)),
    ],
)
def test_each_kind_of_table_is_recognised(make, expected):
    assert {seed: found(make(np.random.default_rng(seed))) for seed in SEEDS} == dict.fromkeys(
        SEEDS, expected
    )


def test_labels_are_the_true_subjects_and_the_subject_is_no_feature():
    frame = files.subjects(np.random.default_rng(1))
    result = prepared(frame, target="out")
    np.testing.assert_array_equal(result.dataset.groups, pd.factorize(frame.who)[0])
    assert "who" not in result.dataset.columns
    assert report(result, "who").role == "group"


def test_an_ignored_subject_column_still_makes_the_groups():
    assert prepared(files.subjects(np.random.default_rng(2)), ignored=["who"]).group_column == "who"


def test_copies_are_found_under_different_running_numbers():
    rng = np.random.default_rng(0)
    frame = noise(rng, 50).assign(out=rng.choice(["a", "b"], 50)).iloc[np.arange(150) % 50]
    frame.insert(0, "n", np.arange(150))
    np.testing.assert_array_equal(prepared(frame).dataset.copies, np.arange(150) % 50)


def test_an_identifier_that_was_copied_with_its_row_is_left_out():
    rng = np.random.default_rng(0)
    frame = noise(rng, 80).assign(n=np.arange(80), out=np.repeat(["a", "b"], 40))
    result = prepared(frame.loc[frame.index.repeat(3)])
    assert "n" not in result.dataset.columns
    assert result.dataset.split == "rows"


def test_groups_keep_copies_together():
    frame = files.subjects(np.random.default_rng(3)).reset_index(drop=True).drop(columns="visit")
    other = frame.who[frame.who != frame.who[0]].iloc[0]
    data = prepared(pd.concat([frame, frame[:1].assign(who=other)]), group="who").dataset
    assert data.copies[0] == data.copies[-1]
    assert data.groups[0] == data.groups[-1]
    assert data.groups.max() + 1 == frame.who.nunique() - 1


def test_small_groups_and_quick_drift_are_found_in_long_tables():
    rng, n_rows = np.random.default_rng(0), 120_000
    who = np.arange(n_rows) // 2
    pairs = noise(rng, n_rows // 2).iloc[who].reset_index(drop=True) + 0.3 * noise(rng, n_rows)
    assert found(pairs.assign(who=who, out=pairs.pop("m0")))[0] == "who"
    minutes = np.datetime64("2024-01-01T00:00") + np.arange(n_rows)
    ripples = np.convolve(rng.normal(size=n_rows), np.ones(4), "same")
    assert (
        found(noise(rng, n_rows).assign(when=minutes, out=ripples).sample(frac=1, random_state=0))[
            1
        ]
        == "when"
    )


def test_row_order_alone_is_not_time():
    frame = files.walks(np.random.default_rng(0)).sort_index().drop(columns="when")
    assert found(frame.assign(step=np.arange(len(frame)))) == (None, None, False)


def test_a_series_goes_by_time_and_single_events_only_where_they_drift():
    rng, days = np.random.default_rng(0), pd.date_range("2019-01-01", periods=1500)
    unrelated = noise(rng, 1500).assign(when=days, out=rng.normal(size=1500))
    assert found(unrelated)[1] is None
    assert found(unrelated[["when", "out"]])[1] == "when"
    assert found(unrelated.assign(out=unrelated.out + (days.day_of_week == 6)))[1] == "when"
    days = days[np.sort(rng.integers(1500, size=1500))]
    frame = noise(rng, 1500).assign(when=days)
    out = 3 * (days.day_of_week >= 5) + rng.normal(size=1500)
    assert found(frame.assign(out=out))[1] is None
    assert found(frame.assign(out=out + np.linspace(0, 3, 1500)))[1] == "when"


def test_a_few_monthly_snapshots_with_their_own_levels_are_time():
    rng, month = np.random.default_rng(0), np.arange(1000) // 100
    frame = noise(rng, 1000).assign(when=(np.datetime64("2024-01") + month).astype(str))
    assert found(frame.assign(out=rng.normal(size=1000)))[1] is None
    assert found(frame.assign(out=rng.normal(size=1000) + rng.normal(size=10)[month]))[1] == "when"


def test_birthdays_are_not_time():
    rng = np.random.default_rng(0)
    days = rng.integers(0, 60 * 365, 500)
    frame = noise(rng, 500).assign(
        born=np.datetime64("1940-01-01") + days, out=days / 365 + rng.normal(size=500)
    )
    assert found(frame) == (None, None, False)


@pytest.mark.parametrize(
    "moments",
    [np.arange(1850, 2000), np.arange(44_197, 44_347), 1_700_000_000 + 3600 * np.arange(150)],
    ids=["years", "spreadsheet", "unix"],
)
def test_dates_stored_as_numbers_are_time_where_rows_drift(moments):
    frame = noise(np.random.default_rng(0), 150).cumsum().assign(t=moments)
    result = prepared(frame, target="m0")
    assert (result.time_column, report(result, "t").kind) == ("t", "date")
    assert_same(prepared(frame, **vars(result.setup)).dataset, result.dataset)


def test_stretches_of_time_are_not_subjects_and_subjects_in_turn_are_not_time():
    rng = np.random.default_rng(0)
    turn, days = np.arange(600) // 10, np.datetime64("2020-01-01") + np.arange(600)
    who = np.char.add("k", rng.permutation(60).astype(str))[turn]
    drifting = noise(rng, 600).cumsum()
    separate = noise(rng, 60).iloc[turn].reset_index(drop=True) + 0.1 * noise(rng, 600)
    for frame, expected in ((drifting, (None, "when")), (separate, ("who", None))):
        assert found(frame.rename(columns={"m0": "out"}).assign(who=who, when=days))[:2] == expected


def test_the_user_names_or_clears_group_and_time():
    rng = np.random.default_rng(0)
    plain = files.ordinary(rng)
    assert prepared(plain, group="town").dataset.split == "groups"
    days = pd.to_datetime(plain.year.astype(str), format="%Y").to_numpy("M8[D]").astype(int)
    np.testing.assert_array_equal(prepared(plain, time="year").dataset.time, days)
    assert prepared(files.subjects(rng), group=False).dataset.split == "rows"
    assert prepared(files.walks(rng), time=False).dataset.split == "rows"
    with pytest.raises(InputError, match="must hold dates or numbers"):
        prepared(plain, time="town")
    with pytest.raises(InputError, match="cannot also be"):
        prepared(plain, target="out", group="out")


def test_a_time_of_day_refines_the_date_and_undated_rows_follow_the_row_above():
    hours = np.arange(480)
    frame = noise(np.random.default_rng(0), 480).cumsum()
    frame["day"] = (np.datetime64("1970-01-01") + hours // 24).astype(str)
    frame["clock"] = [f"{hour % 24}:00" for hour in hours]
    frame.loc[100, "day"] = ""
    expected = np.where(hours == 100, 99, hours) / 24
    np.testing.assert_allclose(prepared(frame, target="m0").dataset.time, expected)


@pytest.mark.parametrize("choices", [{}, {"time": "when"}])
@pytest.mark.parametrize("moments", [pd.date_range("2020-01-01", periods=600), np.arange(600)])
def test_a_record_that_is_entered_again_later_stays_on_one_side(choices, moments):
    rng = np.random.default_rng(0)
    record = rng.permutation(np.arange(600) // 3)
    frame = noise(rng, 200).assign(out=rng.choice(["heads", "tails"], 200)).iloc[record]
    data = prepared(frame.assign(when=moments), target="out", **choices).dataset
    assert data.split == ("time" if choices else "rows")
    for train, test in [*folds(data), holdout(data)]:
        assert len(test) and not set(record[train]) & set(record[test])


def test_equal_features_with_other_outcomes_keep_their_own_times():
    rng, step = np.random.default_rng(0), np.arange(600)
    frame = noise(rng, 30).iloc[step % 30].assign(step=step, out=rng.choice(["a", "b"], 600))
    np.testing.assert_array_equal(prepared(frame, time="step").dataset.time, step)


def test_days_on_which_everything_is_zero_keep_their_dates():
    frame = noise(np.random.default_rng(0), 700, 6).cumsum()
    frame[::7] = 0
    data = prepared(frame.assign(when=pd.date_range("2020", periods=700)), time="when").dataset
    assert (np.diff(data.time) == 1).all()
