from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from sklearn.ensemble import AdaBoostClassifier
from sklearn.metrics import brier_score_loss, roc_auc_score
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

from bagging_core.analysis.scenarios import Scenario
from bagging_core.analysis.scoring import validate_plan, with_mix
from bagging_core.analysis.setup import Setup
from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.datasets.dataset import Dataset, Feature, numeric_features
from bagging_core.engine.jobs import silent
from bagging_core.evaluation.cross_validation import CrossValidation, cross_validate
from bagging_core.evaluation.folds import folds, validation_folds
from bagging_core.lessons.boosting.adaboost import fit_adaboost
from bagging_core.lessons.compare import study
from bagging_core.lessons.compare.study import Criterion, recommendation, sweep_reading
from bagging_core.models.model import fit_model
from bagging_core.models.plan import make_plan
from bagging_core.models.recipe import Recipe

MOONS = load(DataSettings(rows=100))
LONG = load(DataSettings(rows=2100))
FOLDS = validation_folds(MOONS)
METHODS = study.methods(MOONS, Recipe())


def fit_gradient_boosting(training, progress=silent):
    return fit_model(METHODS[-2].recipe, training)


def messy(n_rows, **structure):
    """A number with gaps, a category with few levels and one with many."""
    generator = np.random.default_rng(0)
    X = np.column_stack(
        [generator.normal(size=n_rows), *generator.integers([[3], [30]], size=(2, n_rows))]
    )
    y = X[:, 0] + 3 * (X[:, 1] == 1)
    X[generator.random(X.shape) < 0.03] = np.nan
    features = [Feature(f"c{n}", f"c{n}", tuple(map(str, range(n))) or None) for n in (0, 3, 30)]
    return Dataset("messy", X, y, tuple(features), "y", **structure)


def validation(is_right, data=MOONS):
    outputs, dealt = np.eye(2)[np.where(is_right, data.y, 1 - data.y)], validation_folds(data)
    return CrossValidation.of_outputs(data, dealt, [outputs[test] for _, test in dealt])


def advice(means, seed=0, data=LONG):
    draws = np.random.default_rng(seed).random((len(means) + 1, data.n_rows))
    *tested, guessing = (validation(x < p, data) for x, p in zip(draws, [*means, 0.5], strict=True))
    validations = dict(zip(METHODS, tested, strict=False))
    ranking = study.Ranking(validations, len(means), Criterion("classification"))
    return recommendation(ranking, guessing)


@pytest.mark.parametrize(
    "data",
    [MOONS, messy(200, groups=np.arange(200) // 8), messy(200, time=np.arange(200.0))],
    ids=lambda data: data.split,
)
def test_one_model_and_bagging_score_as_in_the_verdict(data):
    recipe = Recipe(members=10)
    verdict = validate_plan(Scenario(data), make_plan(recipe, data)).score
    single, bagged = (
        study.validate_method(data, method, "tree") for method in study.methods(data, recipe)[:2]
    )
    assert vars(bagged.score) == pytest.approx(vars(verdict.interval))
    assert vars(single.score) == pytest.approx(vars(verdict.single_interval))
    assert vars(bagged.lead_over(single)) == pytest.approx(vars(verdict.gain))
    assert study.validate_method(data, study.GUESSING, "tree").score.mean == pytest.approx(
        verdict.baseline
    )


def test_the_mix_scores_as_in_the_verdict():
    verdict = with_mix(validate_plan(Scenario(MOONS), make_plan(Recipe(), MOONS)), Setup())
    assert METHODS[-1] == study.MIX
    assert vars(study.validate_method(MOONS, study.MIX, "tree").score) == vars(
        verdict.validation.score
    )


def test_adaboost_scores_as_in_scikit_learn():
    theirs = AdaBoostClassifier(DecisionTreeClassifier(max_depth=3), random_state=0)
    expected = cross_val_score(theirs, MOONS.X, MOONS.y, cv=folds(MOONS)).mean()
    assert cross_validate(fit_adaboost, MOONS, folds(MOONS)).score.mean == pytest.approx(
        expected, abs=0.03
    )


@pytest.mark.parametrize(
    ("key", "metric", "sign"), [("auc", roc_auc_score, 1), ("brier", brier_score_loss, -2)]
)
def test_methods_are_ranked_by_the_chosen_measure(key, metric, sign):
    validations = {x: study.validate_method(MOONS, x, "tree") for x in METHODS[:4]}
    ranking = study.Ranking(validations, 4, Criterion("classification", key))

    def merit(method):
        pairs = zip(FOLDS, validations[method].results, strict=True)
        return sign * np.mean([metric(MOONS.y[test], x.outputs[:, 1]) for (_, test), x in pairs])

    best, *_, worst = ranking.ranked
    assert ranking.ranked == sorted(validations, key=merit, reverse=True)
    assert ranking.lead(best, worst).mean == pytest.approx(merit(best) - merit(worst))


@pytest.mark.parametrize("fit", [fit_adaboost, fit_gradient_boosting])
@pytest.mark.parametrize("n_rows", [300, 1500])
def test_boosting_takes_gaps_categories_and_huge_numbers(fit, n_rows):
    data = messy(n_rows)
    data.X[:3, 0] = 1e300
    assert cross_validate(fit, data, folds(data)[:2]).scores[0] > 0.75


@pytest.mark.parametrize("fit", [fit_adaboost, fit_gradient_boosting])
@pytest.mark.parametrize("labels", [[1] * 6, [0, 1] * 3])
def test_boosting_survives_rows_with_nothing_to_learn(fit, labels):
    data = Dataset(
        "flat", np.zeros((6, 1)), np.array(labels), numeric_features("x"), "y", ("A", "B")
    )
    assert set(fit(data).outputs(data.X).argmax(axis=1)) <= set(labels)


def test_the_interval_is_the_paired_one_of_the_rows_at_bonferronis_level():
    ours, theirs = np.random.default_rng(0).random((2, 100)) < [[0.7], [0.5]]
    lead = validation(ours).lead_over(validation(theirs), 28)
    paired = stats.ttest_rel(1 * ours, 1 * theirs).confidence_interval(1 - 0.05 / 28)
    assert (lead.low, lead.high) == pytest.approx(paired)


def test_a_wide_gap_is_clear_by_time_too():
    dated = replace(MOONS, time=np.arange(100.0))
    assert advice([0.49] * 7 + [0.92], data=dated).startswith("Choose gradient boosting")


def test_a_winner_is_named_only_when_there_is_one():
    assert all(advice([0.8] * 8, seed).startswith("No clear winner") for seed in range(40))
    assert advice([0.7] * 7 + [0.9]).startswith("Choose gradient boosting")
    assert "is within chance of it" in advice([0.6, 0.9, 0.9] + [0.6] * 5)
    assert "clearly beats guessing" in advice([0.2] * 7 + [0.5])


def test_a_wildly_bad_guess_on_one_fold_does_not_hide_a_clear_lead():
    data = messy(100)

    def missing_by(misses):
        outputs = [(data.y + misses)[test, None] for _, test in FOLDS]
        return CrossValidation.of_outputs(data, FOLDS, outputs)

    noise = np.random.default_rng(0).normal(size=100)
    validations = {method: missing_by(0.7 * noise) for method in METHODS}
    guessing = missing_by(noise[::-1] * np.where(np.isin(np.arange(100), FOLDS[0][1]), 40, 2))
    assert "guessing" not in recommendation(
        study.Ranking(validations, 9, Criterion("regression")), guessing
    )


def test_each_variant_draws_what_its_name_says():
    data = load(DataSettings("waveform", rows=100))
    drawn = {}
    for method in study.methods(data, Recipe(members=2)):
        if method.is_bagged:
            ensemble = method.recipe.ensemble(data.task).fit(data.X, data.y)
            rows, features = ensemble.estimators_samples_[0], ensemble.estimators_features_[0]
            per_split = int(21 * method.recipe.split_share)
            drawn[method.key] = len(rows), len(set(rows)) < len(rows), len(features), per_split
    assert drawn == {
        "bagging": (100, True, 21, 21),
        "pasting": (50, False, 21, 21),
        "subspaces": (100, False, 10, 21),
        "patches": (50, False, 10, 21),
        "forest": (100, True, 21, 4),
    }


def test_pasting_all_the_rows_is_one_model():
    data, recipe = load(DataSettings("sine", rows=150)), Recipe(members=20)
    sweep = study.sweep_bag_size(data, recipe)
    single = study.validate_method(data, study.methods(data, recipe)[0], "tree")
    np.testing.assert_allclose(sweep.pasting[-1].scores, single.scores)
    assert sweep.bagging[-1].score.mean > single.score.mean
    assert "at no size" in sweep_reading(replace(sweep, pasting=sweep.bagging), data.task)


def test_a_large_table_is_thinned_with_its_groups():
    data = study.compared_rows(messy(80_000, groups=np.arange(80_000) // 100))
    assert (data.n_rows, len(data.groups)) == (study.MAX_ROWS,) * 2
