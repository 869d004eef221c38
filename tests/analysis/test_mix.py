"""The verdict at its default, the mix of several kinds of learner."""

from html import unescape

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.analysis.explain.dependence import partial_dependence
from bagging_core.analysis.figures.panels import scores_panel
from bagging_core.wording import amount
from tests.support.traps import Maker

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def numbers():
    make = Maker(0)
    frame = make.ordinary_numbers()
    return frame, make, analyze(frame, make.target)


def test_the_climb_runs_from_guessing_through_the_trees_to_the_mix(numbers):
    frame, make, result = numbers
    entry, trees = result.to_dict()["scores"][0], analyze(frame, make.target, learner="tree")
    assert entry["plain_ensemble"] == trees.headline.bagged
    assert entry["baseline"] < entry["single"] < entry["plain_ensemble"] < entry["bagged"]
    assert sum(kind["weight"] for kind in result.to_dict()["kinds"]) == pytest.approx(1)
    drawn = [trace["x"][0] for trace in scores_panel(result).content["data"]]
    assert drawn == [entry[key] for key in ("baseline", "single", "plain_ensemble", "bagged")]
    assert any(note.startswith("Bagging helped") for note in result.notes)


def test_importance_dependence_and_intervals_are_the_mixs(numbers):
    _, make, result = numbers
    first, second, third, unused = make.names[:4]
    # Shuffling a term of variance v raises the squared error by 2v, and the target's is 11.25.
    expected = {first: 18 / 11.25, second: 2 / 11.25, third: 2 / 11.25, unused: 0}
    assert result.importance == pytest.approx(expected, rel=0.3, abs=0.01)
    curve = partial_dependence(result.final_model(), result.data, result.data.positions[first][0])
    assert np.polyfit(curve.grid, curve.mean[:, 0], 1)[0] == pytest.approx(3, abs=0.15)
    fresh = pd.concat([make.ordinary_numbers() for _ in range(4)])
    predicted = result.predict(fresh)
    assert 0.85 < fresh[make.target].between(predicted.lower_90, predicted.upper_90).mean() < 0.95


def test_a_saved_set_up_repeats_it_and_progress_only_rises(numbers):
    frame, _, result = numbers
    seen = []
    assert (
        analyze(frame, setup=result.setup.to_dict(), progress=seen.append).scores == result.scores
    )
    assert min(np.diff(seen)) > -1e-9 and seen[-1] == pytest.approx(1)


def test_it_shows_itself_in_a_notebook_and_writes_its_report(numbers, tmp_path):
    result = numbers[2]
    shown = unescape(unescape(result._repr_html_()))
    assert result.notes[0] in shown and "The mix" in shown
    assert result.summary.drivers and all(x.effect in shown for x in result.summary.drivers)
    result.write_report(tmp_path / "report.html")
    assert "Which columns matter?" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["repeated", "grouped", "drifting", "rare_noise"])
def test_it_claims_nothing_on_noise_however_that_is_arranged(kind):
    # A 95% interval shows a lead by chance once in 40 times, so one table may.
    makers = map(Maker, range(2, 8) if kind == "drifting" else [2])
    results = [analyze(getattr(make, kind)(), make.target, effort="quick") for make in makers]
    assert sum(x.headline.lead.low > 0 for x in results) <= len(results) // 6
    for result in results:
        assert not result.ranks_first
        assert not [x for x in result.notes if "clearly beats" in x or "lead is beyond" in x]


def test_a_skewed_target_gets_its_typical_miss():
    make = Maker(1)
    frame = make.noise()
    frame["y"] = np.exp(frame.iloc[:, 0] + make.random.normal(0, 0.5, make.rows))
    result = analyze(frame, "y", members=10)
    median = np.quantile(result.residuals.misses, 0.5, method="lower")
    assert f"typically misses by {amount(median)}" in result.notes[0]
