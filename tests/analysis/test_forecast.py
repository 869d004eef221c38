"""Forecasts in Python, in the terminal and from a saved model."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bagging_core import InputError, analyze, load_model
from bagging_core.analysis.outlook import outlook_of
from bagging_core.cli import main
from tests.support.series import SHOPS, sales

ENDS = ["prediction", "lower_90", "upper_90"]
TREES = {"members": 5}


@pytest.fixture(scope="module")
def shops():
    frame, truth = sales(238, noise=0.05)
    return analyze(frame[:630], "sales", effort="quick"), frame, truth


def test_the_forecast_has_every_series_next_days_and_is_what_predict_gives(shops):
    analysis, frame, truth = shops
    found, later = analysis.forecast(28), frame[630:]
    assert list(found) == ["date", "shop", *ENDS]
    assert found[["date", "shop"]].to_numpy().tolist() == later.iloc[:, :2].to_numpy().tolist()
    assert np.abs(found["prediction"] / truth[630:] - 1).mean() < 0.03
    assert found[ENDS].to_numpy() == pytest.approx(analysis.predict(later)[ENDS].to_numpy())
    assert found.equals(load_model(analysis.model_file()).forecast(28))


def test_its_intervals_hold_their_share_and_widen(shops):
    analysis, frame, _ = shops
    found, half = analysis.forecast(28), analysis.forecast(28, level=0.5)
    actual = frame["sales"][630:].reset_index(drop=True)
    assert actual.between(found["lower_90"], found["upper_90"]).mean() >= 0.85
    assert 0.35 < actual.between(half["lower_50"], half["upper_50"]).mean() < 0.8
    shares = ((found["upper_90"] - found["lower_90"]) / found["prediction"]).to_numpy()
    assert (np.diff(shares.reshape(4, -1).mean(axis=1)) > 0).all()


def test_the_verdict_gives_the_miss_beside_the_better_repeated_value(shops):
    analysis, frame, _ = shops
    table, misses = frame[:630].pivot(index="date", columns="shop", values="sales").to_numpy(), []
    for origin in range(35, 210, 35):
        misses.append(
            np.abs(table[origin : origin + 35] - np.tile(table[origin - 7 : origin], (5, 1)))
        )
    assert "up to 35 days ahead" in analysis.notes[0] and "variation" not in analysis.notes[0]
    rival = f"Repeating the same time last week misses by {np.mean(misses):.1f}."
    assert analysis.notes[0].endswith(rival) and analysis.notes[1] == "That lead is beyond chance."
    first_days = np.mean(np.array(misses)[:, :3])
    note = analysis.forecast(3).attrs["notes"][0]
    assert note.startswith("Up to 3 days ahead")
    assert float(note.split("missed by ")[-1][:-1]) == pytest.approx(first_days, abs=0.06)


def test_weekly_totals_are_whole_weeks_with_a_narrower_band(shops):
    analysis, frame, _ = shops
    backtest, schema = analysis.backtest(), analysis.screening.schema
    forecast = backtest.forecaster.forecast(schema, 30)
    own = backtest.forecaster, schema.places["date"][0], forecast
    weekly = outlook_of(*own, None, "week", backtest)
    assert weekly.history.tolist() == pytest.approx(
        frame.sales.to_numpy()[:630].reshape(30, -1).sum(1)
    )
    sums = forecast.frame[ENDS].to_numpy()[:84].reshape(4, -1, 3).sum(axis=1)
    assert weekly.ahead["prediction"].tolist() == pytest.approx(sums[:, 0])
    assert (sums[:, 0] < weekly.ahead["high"]).all() and (weekly.ahead["high"] < sums[:, 2]).all()
    # July is under way, and the forecast ends before August does.
    monthly = outlook_of(*own, 1, "month", backtest)
    known = frame[:630].query("shop == 'south' and date >= '2023-07-01'").sales.sum()
    assert monthly.ahead["prediction"].tolist() == pytest.approx([known + forecast.predicted[0, 1]])


def test_the_next_step_follows_a_sudden_change():
    walk = (
        500 + 5 * np.random.default_rng(0).normal(size=300).cumsum() + 80 * (np.arange(300) > 294)
    )
    frame = pd.DataFrame({"date": pd.date_range("2020", periods=300), "price": walk})
    found = analyze(frame, "price", effort="quick").forecast(1)
    assert found["prediction"][0] == pytest.approx(walk[-1], abs=15)


@pytest.mark.parametrize("frequency", ["B", "ME", "MS", "QS", "W-TUE", "30min", "YS", "28D"])
def test_the_dates_carry_on_as_the_table_has_them(frequency):
    dates = pd.date_range("1950-01-02", periods=69, freq=frequency)
    frame = pd.DataFrame({"when": dates[:60], "y": np.sqrt(np.arange(60))})
    assert analyze(frame, "y", **TREES).forecast(9)["when"].tolist() == dates[60:].tolist()


@pytest.mark.parametrize("month", [lambda x: x.month, lambda x: x.strftime("%b")])
def test_time_in_two_columns_comes_back_in_both(month):
    dates = pd.date_range("2015", periods=64, freq="MS")
    frame = pd.DataFrame(
        {
            "year": dates.year,
            "month": month(dates),
            "y": 50 + np.random.default_rng(0).normal(size=64).cumsum(),
        }
    )
    analysis = analyze(frame[:58], "y", task="regression", **TREES)
    found = analysis.forecast(6)
    assert found.iloc[:, :2].to_numpy().tolist() == frame[58:].iloc[:, :2].to_numpy().tolist()
    assert found["prediction"].tolist() == analysis.predict(frame[58:])["prediction"].tolist()


def test_unknown_columns_ended_series_and_gaps():
    frame = sales(90, offers=0.3)[0].query("shop != 'west' or date < '2023-02-20'")
    analysis = analyze(frame[frame["date"].dt.day % 5 % 3 > 0], "sales", **TREES)
    found = load_model(analysis.model_file()).forecast(4)
    notes = " ".join(found.attrs["notes"])
    assert set(found["shop"]) == {"north", "south"} and found["date"].nunique() == 4
    assert 'does without "offer"' in notes and "1 of the 3 series has no recent rows" in notes


def test_rare_names_stay_out_of_the_file_until_a_table_gives_them():
    frame = sales(
        15, {f"Mr {letter}": 9 + ord(letter) ** 2 for letter in "ABCDEFGHIJKLMNOPQRSTUV"}
    )[0]
    model = load_model(analyze(frame, "sales", time="date", **TREES).model_file())
    assert model.forecast(1)["shop"].str.startswith("#").all()
    assert set(model.forecast(1, names=frame)["shop"]) == set(frame["shop"])


def test_clear_messages(shops):
    analysis, frame, _ = shops
    for horizon in (0, -1, 2.5, "28", True, None):
        with pytest.raises(InputError, match="whole number of steps"):
            analysis.forecast(horizon)
    with pytest.raises(InputError, match=r"too short .* 106 days\. Its 210 days allow .* 105\."):
        analysis.forecast(106)
    records = frame.sample(200, replace=True, random_state=0).assign(
        sales=np.arange(200) % 37 + 0.5
    )
    for table, message in (
        (frame.drop(columns="date"), "no series: no column"),
        (records.assign(date=records["date"].dt.to_period("M").dt.start_time), "no series. A"),
        (frame.assign(sales=np.where(frame["sales"] > 99, "many", "few")), "has classes"),
    ):
        other = analyze(table, "sales", **TREES)
        for model in (other, load_model(other.model_file())):
            with pytest.raises(InputError, match=message):
                model.forecast(3)


def test_the_commands_write_the_same_forecast(tmp_path, monkeypatch, capsys):
    def run(command):
        return main(command.split()), *capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    sales(60)[0].to_csv("s.csv", index=False)
    start = "analyze s.csv --target sales --members 5 --quiet --forecast 7"
    assert "Forecast 21 rows." in run(f"{start} --output a.csv --level 0.8 --save-model m")[1]
    printed = run("predict m --forecast 7 --level 0.8 --output b.csv --json")[1]
    assert json.loads(printed)["rows"] == 7 * len(SHOPS)
    assert Path("a.csv").read_text() == Path("b.csv").read_text()
    assert (
        Path("a.csv").read_text().startswith("date,shop,prediction,lower_80,upper_80\n2023-03-03,")
    )
    for command, message in (
        (start, "Say where the forecast goes"),
        (f"{start} --output c.csv --predict s.csv", "does not go with --predict"),
        ("predict m --output c.csv", "NEW to predict, or --forecast"),
        ("predict m --forecast 31 --output c.csv", "too short"),
    ):
        status, _, errors = run(command)
        assert status and message in errors and not Path("c.csv").exists()
