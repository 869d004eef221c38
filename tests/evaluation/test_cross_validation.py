from functools import partial

import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from bagging_core import analyze
from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.evaluation.cross_validation import cross_validate
from bagging_core.evaluation.folds import folds, validation_folds
from bagging_core.lessons.compare import study as compare
from bagging_core.lessons.subspaces import study as subspaces
from bagging_core.models.model import fit_model
from bagging_core.models.recipe import Recipe


@pytest.mark.parametrize("one_core_each", [False, True])
def test_scores_and_held_out_outputs_are_scikit_learns(one_core_each):
    data = load(DataSettings("wine"))
    theirs = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-8))
    fit = partial(fit_model, Recipe("linear").single())
    ours = cross_validate(
        fit, data, validation_folds(data), batch_rows=7, one_core_each=one_core_each
    )
    by_fold = [1 - result.errors[-1] for result in ours.results]
    assert by_fold == pytest.approx(cross_val_score(theirs, data.X, data.y, cv=ours.folds))
    expected = cross_val_predict(theirs, data.X, data.y, cv=folds(data), method="predict_proba")
    assert ours.held_out.outputs == pytest.approx(expected[ours.held_out.rows], abs=1e-3)


@pytest.mark.parametrize("source", ["wine", "diabetes"])
def test_one_model_on_one_table_scores_the_same_on_every_page(source):
    data = load(DataSettings(source))
    single = compare.methods(data, Recipe())[0]
    scores = [
        compare.validate_method(compare.compared_rows(data), single, "tree").score,
        subspaces.score_members(data, 2, 3).single.score,
        subspaces.by_size(data, "tree", 2)[1].single.score,
    ]
    assert scores == [analyze(data, members=2).headline.single_interval] * 3
