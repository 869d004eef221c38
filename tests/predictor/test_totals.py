"""A predicted file's total, against the truth of made-up tables."""

import json

import numpy as np
import pandas as pd
import pytest

from bagging_core import InputError, analyze, load_model
from bagging_core.cli import main
from bagging_core.datasets.examples import customers
from bagging_core.predictor.totals import Misses, Totals
from bagging_core.wording import within


def totals_of(predictor, frame):
    return predictor.predict_table(predictor.read(frame)).totals


def subjects(n_subjects, seed):
    """Ten rows each, which share most of their error."""
    random = np.random.default_rng(seed)
    who = np.repeat(np.arange(n_subjects), 10)
    x, own = random.normal(size=(2, len(who)))
    y = 10 + x + random.normal(size=n_subjects)[who] + 0.3 * own
    return pd.DataFrame({"who": [f"s{seed}-{k}" for k in who], "x": x, "y": y})


def test_the_range_of_independent_rows_is_the_binomials():
    chances, ones = np.full(400, 0.5), np.ones(400)
    totals = Totals(
        "y", "a", 0.9, chances, chances, np.zeros(400, int), (Misses.assumed(1),), 0, ones
    )
    assert totals.whole == pytest.approx((400, 200, 200 - 16.449, 200 + 16.449), abs=1e-3)
    assert totals.sentence == 'Expect about 200 of 400 to have "y" = "a" (90% range 184 to 216).'


@pytest.mark.parametrize("has_groups", [False, True])
def test_about_nine_ranges_in_ten_hold_the_true_total(has_groups):
    is_held = []
    for seed in range(6):
        if has_groups:
            model = analyze(subjects(80, seed), "y", group="who", learner="linear", members=3)
        else:
            model = analyze(customers(800, seed), "left", learner="linear", members=3)
        new = subjects(400, 100 + seed) if has_groups else customers(4000, 100 + seed)
        truth, predictor = new.y if has_groups else new.left == "Yes", model.predictor()
        for rows in np.split(np.arange(4000), 20):
            total = totals_of(predictor, new.iloc[rows, :-1]).whole
            is_held.append(total.low <= truth[rows].sum() <= total.high)
    assert 0.82 < np.mean(is_held) < 0.97


def test_totals_are_sums_of_the_predictions_in_python_the_terminal_and_a_saved_model(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    analysis, new = analyze(customers(300), "left", members=5), customers(90, 1)
    predicted = analysis.predict(new, by="region")
    notes = predicted.attrs["notes"]
    assert f"about {predicted.probability_Yes.sum():.0f} of 90 to have" in " ".join(notes)
    for region, rows in predicted.groupby("region"):
        assert f'"{region}": about {rows.probability_Yes.sum():.0f} of {len(rows)}' in " ".join(
            notes
        )
    analysis.save_model("a.model")
    assert load_model("a.model").predict(new, by="region").attrs["notes"] == notes
    new.to_csv("new.csv", index=False)
    command = ["predict", "a.model", "new.csv", "--output", "out.csv", "--by", "region"]
    assert main(command) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert all(note in printed for note in notes if "about" in note)
    assert main([*command, "--json"]) == 0
    total = json.loads(capsys.readouterr().out)["total"]
    assert total["expected"] == pytest.approx(predicted.probability_Yes.sum())
    for column, said in (("nowhere", "have no"), ("customer", "up to 50 categories")):
        with pytest.raises(InputError, match=said):
            analysis.predict(new, by=column)


def test_new_rows_count_by_their_weight_where_they_have_one():
    frame = subjects(20, 0).drop(columns="who").assign(people=[1, 5] * 100)
    predictor = analyze(frame, "y", weight="people", members=5).predictor()
    predicted = predictor.predict(frame).prediction
    assert totals_of(predictor, frame).whole.expected == pytest.approx(predicted @ frame.people)
    assert totals_of(predictor, frame[["x"]]).whole.expected == pytest.approx(predicted.sum())


@pytest.mark.parametrize(
    ("value", "margin", "written"),
    [
        (5439.282081, 1200, "5,400"),
        (5439.28, 85, "5,439"),
        (-0.12345, 0.02, "−0.123"),
        (2.5, 0, "2.5"),
    ],
)
def test_a_number_is_rounded_to_its_margin(value, margin, written):
    assert within(value, margin) == written
