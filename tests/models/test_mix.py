import dataclasses
import pickle
from functools import cache

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

from bagging_core import InputError
from bagging_core.engine import jobs
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.evaluation.cross_validation import cross_validate
from bagging_core.evaluation.folds import validation_folds
from bagging_core.models.mix import effort, fitting, fold
from bagging_core.models.mix.components import _landmarks
from bagging_core.models.mix.fitting import validate_mix
from tests.support.mixes import curved, dataset, fit_mix, held_out_loss, loss

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("error::RuntimeWarning")]


@cache
def validated(n_classes):
    return validate_mix(curved(400, n_classes))


def leaves(value):
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from leaves(inner)
    else:
        yield value


def test_it_beats_scikit_learns_boosting_and_every_one_of_its_kinds():
    data, fresh, mix = curved(400), curved(2000, seed=1), validated(0).model()
    theirs = HistGradientBoostingRegressor().fit(data.X, data.y).predict(fresh.X)
    ours = loss(mix.outputs(fresh.X), fresh.y)
    assert ours < 0.9 * loss(theirs[:, None], fresh.y)
    assert ours < min(loss(own, fresh.y) for own in mix.kind_outputs(fresh.X).values())


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_each_folds_model_gave_its_outputs_and_the_kinds_share_the_vote(n_classes):
    found = validated(n_classes)
    data, validation = found.validation.data, found.validation
    for (_, test), (_, dealt), result in zip(
        validation.folds, validation_folds(data), validation.results[:5], strict=False
    ):
        np.testing.assert_array_equal(test, dealt)
        np.testing.assert_allclose(
            result.inspected.outputs(data.X[test]), result.outputs, atol=1e-8
        )
    assert sum(kind.weight for kind in found.kinds) == pytest.approx(1)


@pytest.mark.parametrize("n_classes", [0, 2, 4])
def test_a_row_gets_the_same_answer_alone_and_the_model_is_plain(n_classes):
    mix, X = pickle.loads(pickle.dumps(validated(n_classes).model())), curved(5000, seed=2).X
    X[:3] = [[np.nan] * 5, [1e308] * 5, [-1e308] * 5]
    together = mix.outputs(X)
    alone = np.vstack([mix.outputs(row[None]) for row in X[:12]])
    np.testing.assert_allclose(alone, together[:12], rtol=1e-9, atol=1e-9, equal_nan=False)
    assert mix.outputs(X[:0]).shape == (0, max(1, n_classes))
    if n_classes:
        np.testing.assert_allclose(together.sum(axis=1), 1)
    plain = np.ndarray | int | float | str | Forest | None
    assert all(isinstance(leaf, plain) for leaf in leaves(mix))


def test_the_seed_alone_decides_the_model(monkeypatch):
    data, expected = curved(400, 4), validated(4).model()
    monkeypatch.setattr(jobs, "_cores", lambda: 1)
    monkeypatch.setattr(fitting, "SMALL_CELLS", 0)
    np.testing.assert_array_equal(fit_mix(data).outputs(data.X), expected.outputs(data.X))
    assert not np.array_equal(fit_mix(data, seed=1).outputs(data.X), expected.outputs(data.X))


@pytest.mark.parametrize("small_cells", [0, 10**6])
def test_progress_rises_to_one_and_cancels(small_cells, monkeypatch):
    monkeypatch.setattr(fitting, "SMALL_CELLS", small_cells)
    seen = []
    validate_mix(curved(100), seen.append, effort="quick")
    assert np.diff(seen).min() > -1e-9
    assert np.diff([0, *seen]).max() < 0.3
    assert seen[-1] == pytest.approx(1)

    def cancel(done):
        if done > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_mix(curved(100), cancel)


def test_an_unknown_effort_is_refused():
    with pytest.raises(InputError, match="quick, normal, thorough"):
        fit_mix(curved(20), effort="hard")


@pytest.mark.parametrize(
    ("n_classes", "split"), [(0, "rows"), (3, "rows"), (2, "groups"), (3, "time")]
)
def test_five_rows_are_enough_for_any_fold(n_classes, split):
    data = dataclasses.replace(curved(5), y=np.array([0, 0, 1, 0, n_classes - 1]))
    data = dataset(data.X, data.y if n_classes else data.y + 1.0, n_classes, {4: 6})
    if split != "rows":
        data = dataclasses.replace(data, **{split: np.array([0, 1, 1, 2, 2])})
    assert np.isfinite(validate_mix(data).validation.held_out.outputs).all()
    nested = cross_validate(fit_mix, data, validation_folds(data)[:1])
    assert all(np.isfinite(result.outputs).all() for result in nested.results)


@pytest.mark.parametrize(("factor", "target_factor"), [(4e307, 1e150), (1e-300, 1e-150)])
def test_any_scale_and_useless_columns(factor, target_factor):
    data = curved(400)
    X = np.column_stack([data.X[:, :4] * factor, data.X[:, 4], [[7, np.nan]] * 400])
    found = validate_mix(dataset(X, data.y * target_factor, levels={4: 6}))
    assert found.validation.score.mean > validated(0).validation.score.mean - 0.02


def test_a_skewed_target_is_learnt_on_its_logarithm_without_a_bias():
    random = np.random.default_rng(0)
    X = random.normal(size=(5500, 4))
    expected = np.exp(X.sum(axis=1) / 4)
    y = expected * np.exp(random.normal(-0.125, 0.5, 5500))
    outputs = fit_mix(dataset(X[:500], y[:500])).outputs(X[500:])
    # Taken back from the logarithm as they are, they would be 12% too low.
    assert outputs.mean() == pytest.approx(expected[500:].mean(), rel=0.06)
    theirs = HistGradientBoostingRegressor().fit(X[:500], y[:500]).predict(X[500:])
    assert loss(outputs, expected[500:]) < 0.6 * loss(theirs[:, None], expected[500:])


def test_a_few_telling_columns_are_found_among_thousands():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(360, 3000)), np.arange(360) % 3
    X[:, :30] += 1.5 * (np.arange(30) % 3 == y[:, None])
    outputs = fit_mix(dataset(X[:60], y[:60], 3), effort="quick").outputs(X[60:])
    assert np.mean(outputs.argmax(axis=1) == y[60:]) > 0.9


def test_a_category_of_many_labels_tells_many_classes_apart():
    random = np.random.default_rng(0)
    labels = random.integers(0, 200, 1500)
    X, y = np.column_stack([labels, random.normal(size=1500)]), random.integers(0, 25, 200)[labels]
    found = validate_mix(dataset(X, y, 26, {0: 200}), effort="quick")
    assert found.validation.score.mean > 0.93
    assert found.model().outputs(X)[:, 25].max() < 0.05


def test_landmarks_are_no_nearer_to_the_subjects_than_to_strangers():
    people = np.random.default_rng(0).normal(size=(1500, 6)).astype(np.float32)
    subjects, strangers = people[:150], people[150:]
    landmarks = _landmarks(np.repeat(subjects, 4, axis=0), 256, np.random.default_rng(0))
    own, other = (
        np.linalg.norm(landmarks[:, None] - x, axis=2).min(axis=0) for x in (subjects, strangers)
    )
    assert own.min() > 0.2
    assert own.mean() > 0.9 * other.mean()


def test_a_large_table_is_sampled_and_every_row_is_scored(monkeypatch):
    for module, name, value in [
        (fold, "CLASS_CELLS", 2000),
        (fold, "SAMPLED_CELLS", 25_000),
        (effort, "MAX_OUTPUTS", 0),
        (fitting, "DOUBLE_CELLS", 0),
        (fitting, "VOTE_CELLS", 400),
    ]:
        monkeypatch.setattr(module, name, value)
    found = validate_mix(curved(1500, 4))
    assert len(found.validation.held_out.rows) == 1500
    assert held_out_loss(found.validation) < 1.03 * held_out_loss(validated(4).validation)


def test_more_effort_deals_more_passes(monkeypatch):
    monkeypatch.setitem(effort.LENGTHS, "thorough", 0.2)
    monkeypatch.setattr(effort, "SLOW_LENGTH", 0.2)
    found = validate_mix(curved(60), effort="thorough")
    assert [x.inspected is not None for x in found.validation.results] == [True] * 5 + [False] * 10
    assert len(found.model().bags) == 15 + effort.WHOLE_BAGS["thorough"]
