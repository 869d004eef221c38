"""With no option set, tables that flatter the usual analysis get their right answer."""

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from bagging_core import analyze
from bagging_core.datasets.catalogue import SOURCES, DataSettings, load
from tests.support.traps import Maker

pytestmark = pytest.mark.slow


@pytest.fixture(params=[1, 2, 3])
def make(request):
    return Maker(request.param)


def test_a_running_number_is_left_out(make):
    result = analyze(make.sorted_with_number(), make.target, learner="tree")
    assert make.special not in result.used
    assert result.headline.bagged == pytest.approx(0.5, abs=0.08)


def test_copies_stay_on_one_side(make):
    result = analyze(make.repeated(), make.target, learner="tree")
    assert result.headline.bagged == pytest.approx(0.5, abs=0.08)
    assert not result.headline.lead.low > 0


def test_equal_rows_of_few_patterns_are_not_copies(make):
    result = analyze(make.few_patterns(), make.target, learner="tree")
    assert result.headline.bagged == pytest.approx(0.9, abs=0.03)


def test_subjects_are_held_out_whole(make):
    result = analyze(make.grouped(), make.target, learner="tree")
    new, known = result.scores
    assert (new.split, known.split) == ("groups", "rows")
    assert new.bagged == pytest.approx(0.5, abs=0.15)
    assert known.bagged > 0.93
    assert result.notes[0].startswith(f'For a new "{make.special}"')
    assert all(abs(value) < 0.06 for value in result.importance.values())


def test_drift_is_judged_on_later_dates_against_the_last_known_value(make):
    frame = make.drifting()
    result = analyze(frame, make.target, learner="tree")
    later, shuffled = result.scores
    assert (later.split, shuffled.split) == ("time", "rows")
    assert later.bagged <= 0 and shuffled.bagged > 0.85
    y = frame[make.target].to_numpy()
    missed = sum(np.sum((y[test] - y[train[-1]]) ** 2) for train, test in result.validation.folds)
    spread = sum(len(test) * y[test].var() for _, test in result.validation.folds)
    assert later.last_known == pytest.approx(1 - missed / spread)
    assert result.notes[1].startswith("The ensemble is no better than repeating the")
    assert not result.leaking


def test_the_first_sentence_names_a_leak_with_both_scores(make):
    result = analyze(make.leaking(), make.target, learner="tree")
    without, with_it = result.scores
    assert make.special not in {*result.used, *result.importance} and without.without == (
        make.special,
    )
    assert with_it.bagged == 1 and 0.6 < without.bagged < 0.8
    first = result.notes[0]
    assert make.special in first and "100%" in first and f"{without.bagged:.1%}" in first
    left_out = analyze(
        Maker(0).leaking(), Maker(0).target, ignore=[Maker(0).special], learner="tree"
    )
    assert not left_out.leaking


def test_rare_noise_is_no_better_than_always_no(make):
    result = analyze(make.rare_noise(), make.target, learner="tree")
    assert 'no better than always answering "no"' in result.notes[1]
    assert not any("ranks" in note or "Bagging helped" in note for note in result.notes)


def test_a_rare_class_that_can_be_ranked_leads_with_the_ranking():
    make = Maker(4)
    frame = make.noise(1500)
    risk = frame.iloc[:, 0] + make.random.normal(size=1500)
    result = analyze(
        make.finish(frame, np.where(risk > 2.6, "yes", "no")), make.target, learner="tree"
    )
    assert "rows ranked highest" in result.notes[0]
    assert not any("no better" in note for note in result.notes)


def test_a_tiny_class_is_kept_and_named(make):
    frame = make.ordinary_classes()
    frame.loc[:1, make.target] = "other"
    result = analyze(frame, make.target, learner="tree")
    assert len(result.classes) == 3
    assert 'The class "other" is too small to judge: it has 2 rows.' in result.notes


def test_label_spellings_blanks_and_none(make):
    frame = make.ordinary_classes()
    labels = frame[make.target].replace("no", "None").to_numpy(object)
    labels[::3] = [f" {label.upper()} " if label == "yes" else label for label in labels[::3]]
    labels[:20] = ""
    result = analyze(
        frame.assign(**{make.target: labels}).to_csv(index=False).encode(),
        make.target,
        learner="tree",
    )
    assert sorted(label.lower() for label in result.classes) == ["none", "yes"]
    assert (result.rows, result.rows_used) == (len(frame), len(frame) - 20)


@pytest.mark.parametrize("kind", ["ordinary_classes", "ordinary_numbers"])
def test_an_ordinary_table_raises_no_alarm(make, kind):
    result = analyze(getattr(make, kind)(), make.target, learner="tree")
    assert [(score.split, score.without) for score in result.scores] == [("rows", ())]
    assert not any(finding.caution for finding in result.findings)


@pytest.mark.parametrize("source", [key for key in SOURCES if key not in ("blobs", "digits")])
def test_built_in_data_raises_no_alarm(source):
    assert not analyze(load(DataSettings(source)), members=3).leaking


def test_bagging_is_found_to_help_trees_and_not_lines():
    X, y = datasets.make_friedman1(500, noise=1, random_state=0)
    frame = pd.DataFrame(X).assign(y=y)
    assert any(
        note.startswith("Bagging helped") for note in analyze(frame, "y", learner="tree").notes
    )
    lines = analyze(frame, "y", learner="linear", members=20)
    assert any(note.startswith("Bagging made no") for note in lines.notes)


def test_a_very_wide_table_gets_subspaces_unless_told_otherwise():
    random = np.random.default_rng(0)
    label = np.arange(60) % 3
    X = random.normal(size=(60, 900)) + 0.8 * (label[:, None] == np.arange(900) % 15)
    frame = pd.DataFrame(X).assign(kind=np.array(list("abc"))[label])
    result = analyze(frame, "kind", learner="tree")
    assert result.plan.fit(result.data).ensemble.bags_.subspace == 30
    assert result.headline.bagged > result.headline.single + 0.2
    assert any("random 30 of its 900" in note for note in result.notes)
    assert len(result.importance) == 900
    assert analyze(frame, "kind", feature_share=1, members=2).plan.recipe.feature_share == 1
