"""Row weights and the choice of metric, against scikit-learn's weighted scores."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from bagging_core import InputError, analyze, load_model
from bagging_core.analysis.classes import confusion
from bagging_core.cli import main
from bagging_core.evaluation.measures import MEASURES
from tests.support.pages import Page


def counted_rows(n_rows=300, seed=0):
    """Those who renew stand for five people each, and the others for one."""
    random = np.random.default_rng(seed)
    age = random.normal(40, 10, n_rows).round(1)
    renewed = age + random.normal(0, 12, n_rows) > 45
    cost = (age + 30 * renewed + random.normal(0, 3, n_rows)).round(1)
    people = np.where(renewed, 5, 1)
    return pd.DataFrame({"age": age, "people": people, "cost": cost, "renewed": renewed})


@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_measure_equals_scikit_learns(n_classes):
    random = np.random.default_rng(0)
    y, weights = random.integers(0, n_classes, 200), random.exponential(size=200)
    outputs = random.integers(1, 9, (200, n_classes)) + random.random(n_classes)
    outputs /= outputs.sum(axis=1, keepdims=True)
    flags = np.eye(n_classes)[y]
    ranked = (y, outputs[:, 1]) if n_classes == 2 else (flags, outputs)
    expected = {
        "auc": metrics.roc_auc_score(*ranked, sample_weight=weights),
        "average_precision": metrics.average_precision_score(*ranked, sample_weight=weights),
        "log_loss": metrics.log_loss(y, outputs, sample_weight=weights),
        "brier": metrics.brier_score_loss(y, outputs, sample_weight=weights, scale_by_half=False),
        "balanced_accuracy": metrics.balanced_accuracy_score(
            y, outputs.argmax(axis=1), sample_weight=weights
        ),
    }
    found = {key: MEASURES[key].compute(y, outputs, weights, 1)[0] for key in expected}
    assert found == pytest.approx(expected)


@pytest.mark.parametrize("model", [{"effort": "quick"}, {"learner": "linear", "members": 5}])
def test_weights_count_in_training_and_in_the_score(model):
    table = counted_rows().drop(columns="cost")
    result = analyze(table, "renewed", weight="people", **model)
    held, share = result.validation.pooled, np.average(table["renewed"], weights=table["people"])
    weights, y = table["people"].to_numpy()[held.rows], result.data.y[held.rows]
    accuracy = metrics.accuracy_score(y, held.outputs.argmax(axis=1), sample_weight=weights)
    assert result.used == ("age",)
    assert result.headline.bagged == pytest.approx(accuracy)
    assert confusion(result.validation).accuracy == pytest.approx(accuracy)
    assert result.headline.baseline == pytest.approx(share)
    assert np.average(held.outputs[:, 1], weights=weights) == pytest.approx(share, abs=0.03)


def test_intervals_hold_their_level_of_the_weight_and_a_saved_model_agrees(tmp_path):
    table, new = (counted_rows(n, n).drop(columns="renewed") for n in (1200, 3000))
    result = analyze(table, "cost", weight="people", effort="quick")
    result.save_model(tmp_path / "cost.model")
    found = load_model(tmp_path / "cost.model").predict(new, level=0.6)
    pd.testing.assert_frame_equal(found, result.predict(new, level=0.6))
    inside = new["cost"].between(found["lower_60"], found["upper_60"])
    assert np.average(inside, weights=new["people"]) == pytest.approx(0.6, abs=0.05)
    assert inside.mean() < 0.5
    score = metrics.r2_score(new["cost"], found["prediction"], sample_weight=new["people"])
    assert f"R² is {score:.3f}" in " ".join(found.attrs["notes"])


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (-1, "negative in 1 row, first in row 8"),
        (None, "blank or no number"),
        ("many", "no number"),
    ],
)
def test_a_bad_weight_is_named(cell, cause):
    table = counted_rows(40).astype({"people": object})
    table.loc[7, "people"] = cell
    with pytest.raises(InputError, match=cause):
        analyze(table, "cost", weight="people")


def test_a_row_of_no_weight_is_left_out():
    table = counted_rows(60)
    table.loc[:9, "people"] = 0
    whole, rest = (analyze(x, "cost", weight="people", members=3) for x in (table, table[10:]))
    assert whole.scores == rest.scores


@pytest.mark.parametrize(
    ("choices", "cause"),
    [
        ({"metric": "log_loss"}, "rmse or mae"),
        ({"metric": "f1"}, "must be one of"),
        ({"metric": "mae", "learner": "tree"}, "alone has an effort and a metric"),
        ({"weight": "cost"}, "cannot also be the target"),
        ({"weight": "people", "replace": False}, "pasting"),
    ],
)
def test_choices_that_do_not_fit_are_refused(choices, cause):
    with pytest.raises(InputError, match=cause):
        analyze(counted_rows(40), "cost", **choices)


def test_the_terminal_takes_a_weight_a_metric_and_a_level(tmp_path, capsys):
    counted_rows(120).drop(columns="renewed").to_csv(table := tmp_path / "t.csv", index=False)
    flags = f"--weight people --metric mae --effort quick --level 80% --json --predict {table}"
    assert main(["analyze", str(table), *flags.split(), "--output", str(tmp_path / "o.csv")]) == 0
    found = json.loads(capsys.readouterr().out)
    assert (found["weight"], found["minimises"]) == ("people", "mae")
    assert any("always answering the median" in note for note in found["notes"])
    assert list(pd.read_csv(tmp_path / "o.csv"))[-2:] == ["lower_80", "upper_80"]


def test_the_page_takes_a_weight_and_a_metric():
    table = counted_rows(120).drop(columns="renewed")
    page = Page("your-data?data=upload&effort=quick&metric=mae").upload(
        "t.csv", table.to_csv(index=False).encode()
    )
    page.click("The columns, and what was done to them").select("Weight column", "people")
    expected = analyze(table, "cost", weight="people", metric="mae", effort="quick")
    assert expected.findings[0].text in " ".join(page.findings())
