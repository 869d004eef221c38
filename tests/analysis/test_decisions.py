import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from bagging_core import InputError, analyze
from bagging_core.analysis.decisions import ranked_list
from bagging_core.analysis.explain.suspects import suspects
from bagging_core.analysis.figures.panels import calls_panel
from bagging_core.cli import main
from bagging_core.evaluation.measures import hits_in_top


def customers(n_rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(n_rows, 3)).round(3), columns=list("abc"))
    return frame.assign(bought=1 * (random.random(n_rows) < expit(1.5 * frame.a - 3.3)))


@pytest.fixture(scope="module")
def result():
    return analyze(customers(6000, 0), "bought", learner="linear", members=3)


def test_the_gains_are_those_of_a_sorted_list(result):
    fresh = customers(200_000, 1)
    expected = fresh.nlargest(20_000, "a").bought.sum() / fresh.bought.sum()
    assert ranked_list(result.validation, 1).top().found == pytest.approx(expected, abs=0.05)
    hits = (result.ranked().bought[:600] == "1").sum()
    said = f'the 600 rows ranked highest, {hits} have "bought" = "1" ({hits / 600:.0%}, against'
    assert said in result.notes[0] and said in calls_panel(result).sentence


def test_tied_rows_share_their_places():
    added = hits_in_top(np.arange(100) < 10, np.zeros(100), 0.3, np.ones(100))
    assert added.sum() == pytest.approx(3)


@pytest.mark.parametrize("stakes", [{"hit": 6, "false_alarm": 1}, {"budget": 60}])
@pytest.mark.parametrize("time", ["day", False])
def test_the_sentence_the_chart_and_the_json_count_the_list_itself(stakes, time):
    frame = customers(900, 4).assign(day=np.arange(900))
    decided = analyze(frame, "bought", time=time, members=20, ignore=["day"]).decide(**stakes)
    listed, panel = decided.ranked(reasons=1), calls_panel(decided)
    assert sorted(listed.row) == list(range(1, 901))
    scored = listed[listed.scored] if time else listed
    is_hit, picked = scored.bought == "1", scored.selected
    counts = picked.sum(), len(scored), (is_hit & picked).sum(), is_hit.sum()
    assert "picks {} of {} scored rows".format(*counts) in panel.sentence
    assert "finds {2} of the {3} ".format(*counts) in panel.sentence
    assert panel.sentence in decided.notes and "Cross-checked" in panel.sentence
    written, dot = decided.decision.to_dict(), panel.content["data"][-1]
    assert (written["rows_picked"], written["hits"]) == counts[::2]
    shares = pytest.approx((picked.mean(), counts[2] / counts[3]))
    assert (written["picked"], written["found"]) == shares == (dot["x"][0], dot["y"][0])
    if time:
        last = listed.tail(150)
        assert list(last.row) == list(range(1, 151)) and len(scored) == 750
        assert last.probability_1.isna().all() and last["rank"].isna().all()
        assert not last.selected.any() and "150 unscored rows" in listed.attrs["notes"][0]


@pytest.mark.parametrize("name", ["calls.csv", "calls.xlsx"])
def test_unscored_rows_are_written_as_blanks(name, tmp_path):
    customers(300, 0).assign(day=np.arange(300)).to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--target=bought", "--time=day", "--members=5", "--budget=280"]
    assert main(["analyze", str(tmp_path / "rows.csv"), *flags, f"--ranked={tmp_path / name}"]) == 0
    path = tmp_path / name
    ranked = pd.read_csv(path) if path.suffix == ".csv" else pd.read_excel(path, engine="openpyxl")
    assert ranked["rank"].isna().sum() == 50 == (~ranked.scored).sum() == (~ranked.selected).sum()


def test_the_threshold_is_near_bayes_and_its_value_holds_on_fresh_rows(result):
    decided, fresh = result.decide(hit=30, false_alarm=10, miss=10), customers(100_000, 2)
    assert decided.decision.threshold == pytest.approx(10 / (30 + 10 + 10), abs=0.07)
    predicted = decided.predict(fresh)
    assert (predicted.selected == (predicted.prediction == 1)).all()
    earned = np.where(predicted.selected, np.where(fresh.bought, 30, -10), -10 * fresh.bought)
    assert decided.decision.value.low < 1000 * earned.mean() < decided.decision.value.high


def test_on_noise_the_value_is_not_flattered_by_the_choice():
    leads = []
    for seed in range(12):
        frame = customers(200, seed).assign(bought=np.arange(200) % 2)
        found = analyze(frame, "bought", members=10).decide(hit=1, false_alarm=1).decision
        leads.append(found.value.mean)
    assert np.mean(leads) < 15


def test_a_budget_picks_that_many_and_travels_in_the_set_up(result):
    decided, new = result.decide(budget=50), customers(500, 3)
    ranked = decided.ranked(new)
    assert list(ranked.selected) == [True] * 50 + [False] * 450
    assert list(ranked["rank"]) == list(range(1, 501)) and ranked.a.iloc[0] > 2
    own = decided.ranked()
    assert decided.decision.value.mean == pytest.approx((own.bought[:50] == "1").sum(), abs=4)
    again = analyze(customers(6000, 0), setup=decided.setup.to_dict())
    assert again.decision == decided.decision


@pytest.mark.parametrize(
    ("stakes", "cause"),
    [
        ({"hit": 5}, "false alarm"),
        ({"hit": -1, "false_alarm": 1}, "at least 0"),
        ({"hit": 1, "budget": 3}, "either"),
        ({"budget": 3, "positive": 7}, "no class"),
    ],
)
def test_stakes_that_make_no_sense_are_refused(result, stakes, cause):
    with pytest.raises(InputError, match=cause):
        result.decide(**stakes)


def test_the_command_writes_the_ranked_list(tmp_path, capsys):
    customers(800, 0).to_csv(tmp_path / "rows.csv", index=False)
    flags = ["--members=10", "--budget=40", "--ranked", str(tmp_path / "calls.csv"), "--json"]
    assert main(["analyze", str(tmp_path / "rows.csv"), *flags]) == 0
    assert json.loads(capsys.readouterr().out)["decision"]["picked"] == 40 / 800
    ranked = pd.read_csv(tmp_path / "calls.csv")
    assert ranked.probability_1.is_monotonic_decreasing and ranked.selected.sum() == 40


def test_ordinary_buyers_of_a_rare_product_are_not_called_mislabelled(result):
    assert "1" not in set(suspects(result)["Recorded"])
    assert result.importance["a"] > 0.05 > 10 * abs(result.importance["b"])


def test_where_no_row_is_worth_picking_not_even_the_certain_ones_are():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=300), "y": random.choice(["a", "b"], 300)})
    decided = analyze(frame, "y", members=1).decide(hit=1, false_alarm=50, positive="a")
    predicted = decided.predict(frame)
    assert (predicted.probability_a == 1).any() and decided.decision.threshold == 1
    assert not predicted.selected.any() and set(predicted.prediction) == {"b"}
    assert not decided.ranked().selected.any()
    assert decided.decision.top.rows == 0 and decided.decision.value.mean == 0
