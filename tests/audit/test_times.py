"""Time in one column or several, and the series that it orders."""

import numpy as np
import pandas as pd
import pytest

from bagging_core.tables import read_table
from tests.support.files import assert_same, noise, prepared

HOURS = pd.date_range("2021-12-20", periods=1200, freq="h")
DAYS = pd.date_range("2019-11-01", periods=500)
MONTHS = pd.date_range("2015-01-01", periods=60, freq="MS")
QUARTERS = pd.date_range("1990-01-01", periods=60, freq="QS")
THURSDAYS = pd.date_range("2019-01-03", periods=160, freq="7D")
SPELLINGS = {
    "four numbers": (HOURS, lambda t: {"y": t.year, "m": t.month, "d": t.day, "h": t.hour}),
    "a date and an hour": (HOURS, lambda t: {"date": t.floor("D"), "hour": t.hour}),
    "hours from 1": (HOURS, lambda t: {"date": t.floor("D"), "Stunde": t.hour + 1}),
    "a date and a clock": (HOURS, lambda t: {"date": t.floor("D"), "at": t.strftime("%H:%M:%S")}),
    "a short clock": (HOURS, lambda t: {"date": t.floor("D"), "at": t.strftime("%H:%M")}),
    "one year": (
        HOURS[300:],
        lambda t: {"year": t.year, "month": t.month, "day": t.day, "hr": t.hour},
    ),
    "one month": (
        HOURS[300:900],
        lambda t: {"year": t.year, "mo": t.month, "day": t.day, "h": t.hour},
    ),
    "day first": (DAYS, lambda t: {"day": t.day, "month": t.month, "year": t.year}),
    "day of year": (DAYS, lambda t: {"year": t.year, "doy": t.day_of_year}),
    "named months": (MONTHS, lambda t: {"year": t.year, "period": t.strftime("%b")}),
    "quarters": (QUARTERS, lambda t: {"year": t.year, "q": "Q" + t.quarter.astype(str)}),
    "weeks": (THURSDAYS, lambda t: {"year": t.year, "week": t.isocalendar().week.to_numpy(int)}),
    "years": (pd.date_range("1950", periods=60, freq="YS"), lambda t: {"year": t.year}),
}


def days_of(moments):
    return moments.to_numpy("M8[s]").astype(float) / 86_400


def walk(columns):
    frame = pd.DataFrame(columns)
    return frame.assign(out=np.random.default_rng(0).normal(size=len(frame)).cumsum())


@pytest.mark.parametrize(("moments", "spell"), SPELLINGS.values(), ids=SPELLINGS)
def test_the_parts_of_a_time_are_joined_and_written_back(moments, spell):
    frame = walk(spell(moments))
    result = prepared(frame[:-10], target="out")
    data, schema = result.dataset, result.schema
    assert (data.split, data.series_columns) == ("time", ())
    place = data.positions[data.time_column][0]
    np.testing.assert_allclose(data.X[:, place], days_of(moments[:-10]), rtol=0, atol=1e-9)
    np.testing.assert_array_equal(data.time, data.X[:, place])
    later = schema.encode(read_table(frame[-10:]))[0][:, place]
    np.testing.assert_allclose(later, days_of(moments[-10:]), rtol=0, atol=1e-9)
    written = pd.DataFrame(schema.time_cells(data.time_column, later))
    expected = frame[-10:].drop(columns="out").replace(r"^(\d\d:\d\d)$", r"\1:00", regex=True)
    assert written.to_dict("list") == expected.to_dict("list")
    assert_same(prepared(frame[:-10], **vars(result.setup)).dataset, data)


def test_fractions_of_years_are_months():
    frame = walk({"time": (MONTHS.year + (MONTHS.month - 1) / 12).to_numpy().round(3)})
    np.testing.assert_array_equal(prepared(frame).dataset.time, days_of(MONTHS))


@pytest.mark.parametrize("first", [1_601, 41_234, 1_200_000_123])
def test_a_running_number_is_no_date(first):
    frame = noise(np.random.default_rng(0), 300).assign(id=first + np.arange(300))
    result = prepared(frame, target="m0")
    assert result.time_column is None and "id" not in result.dataset.columns


def panel(n_stores, n_products, n_weeks):
    rng = np.random.default_rng(0)
    store, product, week = np.indices((n_stores, n_products, n_weeks)).reshape(3, -1)
    out = rng.normal(size=n_stores)[store] + product + rng.normal(0, 0.3, len(week))
    size = rng.integers(500, 9000, n_stores)[store]
    columns = {"size": size, "store": store + 1, "product": np.array(list("abc"))[product]}
    return noise(rng, len(week), 2).assign(**columns, date=THURSDAYS[week], out=out)


@pytest.mark.parametrize(
    ("shape", "split", "keys"),
    [
        ((45, 1, 50), "time", {"store"}),
        ((4, 3, 50), "time", {"store", "product"}),
        ((45, 1, 8), "groups", set()),
    ],
)
def test_long_series_go_by_time_and_a_few_visits_by_subject(shape, split, keys):
    result = prepared(panel(*shape).sample(frac=0.95, random_state=0))
    data = result.dataset
    assert (data.split, set(data.series_columns), data.time_column) == (split, keys, "date")
    assert keys <= set(data.columns) and "time" in result.questions


def test_model_years_and_the_parts_of_birthdays_stay_features():
    rng = np.random.default_rng(0)
    year, month = rng.integers(1950, 2005, 600), rng.integers(1, 13, 600)
    frame = noise(rng, 600).assign(out=year + rng.normal(size=600))
    for columns in (
        {"year": year},
        {"year": np.sort(year)},
        {"year": year, "month": month},
        {"year": 2000 + year % 15, "doors": 1 + month % 4},
        {"zip": np.sort(48_000 + year**2 % 397)},
        {"birth year": 2000 + year % 10, "birth month": month},
    ):
        result = prepared(frame.assign(**columns), target="out")
        assert result.questions == ("rows",) and set(columns) <= set(result.dataset.columns)


@pytest.mark.parametrize("seed", range(8))
def test_the_identifier_is_the_group_and_a_fixed_measurement_a_feature(seed):
    rng, who = np.random.default_rng(seed), np.arange(480) // 4
    fixed = pd.DataFrame(rng.integers(2000, 4500, (120, 3))[who], columns=["born", "pay", "rent"])
    out = fixed.born / 500 + rng.normal(size=120)[who] + rng.normal(0, 0.2, 480)
    frame = fixed.assign(who=1001 + who, x=rng.normal(size=480), out=out)
    result = prepared(frame.sample(frac=1, random_state=0) if seed % 2 else frame)
    assert result.group_column == "who" and "born" in result.dataset.columns
