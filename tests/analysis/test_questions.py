"""More rows like these, later dates or new subjects: each has its score, model and intervals."""

import numpy as np
import pandas as pd
import pytest

from bagging_core import AutoBagRegressor, InputError, analyze, load_model
from bagging_core.analysis.score_table import score_table
from tests.support.pages import Page

DAYS = pd.date_range("2021-01-01", periods=400)


def shops(days, names=range(10), seed=0):
    """Each has its level, and all share a random walk."""
    shop, day = (x.ravel() for x in np.meshgrid(names, days, indexing="ij"))
    levels, walk = np.random.default_rng(1).normal(size=(2, 400))
    noise = np.random.default_rng(seed).normal(0, 0.5, len(day))
    sales = 500 + 40 * levels[shop] + walk.cumsum()[day] + noise
    names = np.char.add("S", shop.astype(str))
    return pd.DataFrame({"shop": names, "date": DAYS[day], "sales": sales})


def widths(predicted):
    return (predicted.upper_90 - predicted.lower_90).to_numpy()


@pytest.fixture(scope="module")
def table():
    return shops(range(0, 240, 2))


@pytest.fixture(scope="module")
def result(table):
    return analyze(table, members=10)


def test_each_question_is_scored_and_can_be_the_headline(table, result):
    scores = {score.split: score for score in result.scores}
    assert list(scores) == ["time", "groups", "rows"]
    assert scores["groups"].bagged < 0.2 and scores["time"].bagged < scores["rows"].bagged
    for question, expected in scores.items():
        asked = analyze(table, members=10, question=question)
        assert asked.headline == expected
        assert analyze(table, setup=asked.setup.to_dict()).headline == expected
    assert analyze(table, setup=result.setup, time=False).headline.split == "groups"
    with pytest.raises(InputError, match="To predict later dates, name a time column"):
        analyze(table, time=False, question="time")


@pytest.mark.parametrize("question", ["rows", "time", "groups"])
def test_a_row_is_answered_by_its_own_question_whatever_the_headline(table, result, question):
    new = {
        "rows": shops(range(1, 239, 12), seed=1),
        "time": shops(range(240, 280, 2), seed=2),
        "groups": shops(range(1, 239, 12), range(10, 20), seed=3),
    }
    expected = result.predict(pd.concat(new.values()))
    asked = analyze(table, members=10, question=question)
    for model in (asked, load_model(asked.model_file())):
        pd.testing.assert_frame_equal(model.predict(pd.concat(new.values())), expected)
    among, later, unseen = widths(expected).reshape(3, -1)
    assert among.max() < later.min() and later.mean() < unseen.mean()
    predictor = asked.predictor()
    for score in result.scores:
        found = predictor.predict_table(predictor.read(new[score.split])).score
        assert found.promise == pytest.approx(score.bagged)


def test_intervals_widen_with_the_distance_and_their_coverage_is_given(table, result):
    later = shops(range(240, 400, 8), [3])
    predicted = result.predict(later)
    assert widths(predicted)[-1] > 1.05 * widths(predicted)[0]
    held = predicted.sales.between(predicted.lower_90, predicted.upper_90).mean()
    notes = " ".join(predicted.attrs["notes"])
    assert f"The 90% intervals hold {held:.0%} of them." in notes
    assert "20 rows lie after the table" in notes
    one = table[table.shop == "S3"]
    model = AutoBagRegressor("quick").fit(one[["date"]], one.sales)
    assert (np.diff(np.diff(model.predict_interval(later[["date"]]))[:, 0]) > 0).all()


def test_a_later_row_gets_no_shuffled_interval_where_time_is_not_the_headline():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    frame = pd.DataFrame({"date": DAYS[rng.integers(200, size=600)], "x": x})
    result = analyze(frame.assign(y=x + rng.normal(size=600)), members=10)
    assert [score.split for score in result.scores] == ["rows", "time"]
    predictor = result.predictor()
    new = predictor.read(pd.DataFrame({"date": [DAYS[100], None, DAYS[201]], "x": 0.0}))
    chosen = predictor.route(predictor.schema.encode(new)[0])
    assert [predictor.variants[k].question for k in chosen] == ["rows", "rows", "time"]


def test_the_last_known_value_is_each_series_own(table, result):
    guess = result.tested[0].guesses[1]
    for (train, test), found in zip(guess.folds, guess.results, strict=True):
        last = table.iloc[train].groupby("shop").sales.last()
        np.testing.assert_array_equal(found.outputs[:, 0], last[table.shop[test]])
    assert list(score_table(result)["Tested on"])[1] == "new groups"


def test_a_table_of_counts_points_to_the_weights():
    rng = np.random.default_rng(0)
    cells = pd.MultiIndex.from_product([range(5), list("abc"), ["no", "yes"]], names=list("xzy"))
    counts = cells.to_frame(index=False).assign(n=rng.integers(1, 99, len(cells)))
    single = counts.sample(200, replace=True, random_state=0).assign(n=rng.integers(1, 99, 200))

    def points(frame, **choices):
        return any("--weight" in x for x in analyze(frame, "y", members=3, **choices).notes)

    assert points(counts) and not points(counts, weight="n") and not points(single)


def test_the_page_asks_what_will_be_predicted(table, result):
    page = Page("your-data?learner=tree&members=10")
    page.upload("shops.csv", table.to_csv(index=False).encode(), "Bring your own table")
    asked = page.control("What will you predict?")
    assert asked.value == "time"
    assert f"{result.headline.bagged:.3f}" in asked.options[1].replace("\\", "")
    page.click("Why this row?").move("Row number", len(table))
    assert "90% interval" in page.findings()[-1]
    page.move("What will you predict?", "groups")
    assert any(text.startswith('For a new "shop"') for text in page.findings())
