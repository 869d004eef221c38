import numpy as np
import pandas as pd
import pytest

from bagging_core import InputError, analyze
from bagging_core.analysis.explain.dependence import partial_dependence
from bagging_core.analysis.explain.suspects import suspects
from bagging_core.analysis.figures.reasons import boundary_panel
from bagging_core.analysis.report import report
from bagging_core.predictor.threshold import Threshold
from tests.support.rows import typed_row

FLIPPED = [7, 90, 333]


@pytest.fixture(scope="module")
def frame():
    """Approved where the stamp is late and the shop is not "north". Three labels are wrong."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "noise": random.normal(size=600).round(2),
            "stamp": 1.7e9 + random.integers(20, size=600) + 0.5,
            "shop": random.choice(["north", "south", "west"], 600),
        }
    )
    approved = ((frame.stamp > 1.7e9 + 8) & (frame.shop != "north")).to_numpy(copy=True)
    approved[FLIPPED] ^= True
    frame["approved"] = np.where(approved, "yes", "no")
    frame.loc[0, "approved"] = None
    return frame


@pytest.fixture(scope="module")
def result(frame):
    return analyze(frame, "approved", learner="tree")


def test_the_first_segment_is_the_rule(result):
    rule = result.summary.segments[0].rule
    assert set(rule.split(" and ")) == {"shop ≠ north", "stamp > 1,700,000,008"}


def test_flipped_labels_are_the_suspects_by_their_rows_in_the_file(result, frame):
    found = suspects(result)
    assert set(FLIPPED) <= set(found["Row"] - 1) and len(found) <= 2 * len(FLIPPED)
    assert list(found["shop"]) == list(frame.shop[found["Row"] - 1])


def test_the_boundary_is_on_the_two_columns_that_matter(result):
    layout = boundary_panel(result).content["layout"]
    assert {layout[side]["title"]["text"] for side in ("xaxis", "yaxis")} == {"stamp", "shop"}


def test_partial_dependence_recovers_a_slope():
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 2)), columns=["a", "b"])
    frame["y"] = 2 * frame.a - 3 * frame.b + random.normal(size=400)
    result = analyze(frame, "y", learner="linear", members=30)
    curve = partial_dependence(result.final_model(), result.data, 1)
    assert np.polyfit(curve.grid, curve.mean[:, 0], 1)[0] == pytest.approx(-3, abs=0.15)
    assert (curve.low < curve.mean).all() and (curve.mean < curve.high).all()


def test_one_row_gets_one_answer_alone_typed_or_in_a_batch(result, frame):
    new = frame.iloc[:12, [2, 0, 1]].copy()
    new.loc[3, "shop"] = "harbour"
    batch = result.predict(new)
    assert batch.iloc[:, :3].equals(new)
    assert any("harbour" in note for note in batch.attrs["notes"])
    for place in range(len(new)):
        expected = batch["probability_yes"].iloc[place]
        assert result.predict(new.iloc[[place]])["probability_yes"].item() == expected
        vote = typed_row(result.predictor(), new.iloc[place].fillna("").map(str).to_dict())
        assert vote.output[1] == expected == pytest.approx(vote.answers.mean(), abs=0.01)


def test_missing_columns_are_named(result, frame):
    with pytest.raises(InputError, match="shop"):
        result.predict(frame.drop(columns="shop"))


def test_predictions_never_replace_a_column_of_the_same_name(result, frame):
    predicted = result.predict(frame.head(3).assign(prediction="mine"))
    assert list(predicted["prediction"]) == ["mine"] * 3
    assert set(predicted["prediction_new"]) <= {"yes", "no"}


def test_a_threshold_changes_answers_without_refitting(result, frame):
    eager = result.with_threshold(Threshold("yes", 0.02))
    assert eager.final_model() is result.final_model()
    predicted = eager.predict(frame)
    assert ((predicted.prediction == "yes") == (predicted.probability_yes >= 0.02)).all()
    assert (predicted.prediction != result.predict(frame).prediction).any()


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.slow
def test_any_small_awkward_table_gets_a_full_report_or_a_clear_error(seed):
    random = np.random.default_rng(seed)
    rows = int(random.choice([5, 6, 9, 25]))
    frame = pd.DataFrame(
        {
            "number": np.where(random.random(rows) < 0.3, np.nan, random.normal(size=rows)),
            "kind": random.choice(["a", "b", "c", ""], rows),
            "day": random.choice(["2024-01-05", "2024-02-17", "2024-03-29"][: 2 + seed % 2], rows),
            "y": random.normal(size=rows) if seed % 3 else random.choice(list("ppqr"), rows),
        }
    )
    structure = [{}, {"group": "kind"}, {"time": "day"}, {"learner": "linear"}][seed % 4]
    try:
        result = analyze(frame, "y", members=3, **structure)
    except InputError as error:
        assert '"' in str(error)
        return
    assert np.isfinite([result.headline.bagged, *result.importance.values()]).all()
    page = report(result, rows=seed % 3 == 0).decode()
    text = page[: page.index("<script>")]
    assert not {"nan", "inf", "nan%", "−inf"} & {word.strip("().,") for word in text.split()}
