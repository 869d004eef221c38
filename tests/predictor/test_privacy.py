"""Tries to read patients back from a saved default model."""

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze, load_model
from bagging_core.datasets.dataset import numeric_features
from bagging_core.predictor.background import make_background
from bagging_core.predictor.saved.archive import unpack

OWN = ["age", "height", "income", "birthweight"]


def patients(count, each, has_copies=False):
    random = np.random.default_rng(0)
    own = random.normal([50, 170, 4e4, 3400], [15, 9, 9e3, 500], (count, 4)).round(3)
    frame = pd.DataFrame(own.repeat(each, axis=0), columns=OWN)
    dose, noise = random.normal(size=(2, count * each))
    if has_copies:
        dose, noise = dose[::each].repeat(each), noise[::each].repeat(each)
    # Smooth and not additive, which kernel models are good at.
    cost = np.sin(frame.age / 12) * (frame.height - 170) / 9 + dose + 0.1 * noise
    names = [f"P{k // each:03}" for k in range(len(frame))]
    return frame.assign(patient=names, dose=dose, cost=cost).sample(frac=1, random_state=0)


def arrays_in(entry):
    if isinstance(entry, dict | list):
        for part in entry.values() if isinstance(entry, dict) else entry:
            yield from arrays_in(part)
    elif isinstance(entry, np.ndarray) and entry.dtype.kind == "f" and entry.ndim > 1:
        yield entry.reshape(-1, entry.shape[-1])


def recovered(vectors, rows):
    """How many rows have three of their values in one vector, in whichever places."""
    is_held = np.isclose(rows[:, None, :, None], vectors[None, :, None], rtol=1e-4, atol=0)
    return int((is_held.any(axis=3).sum(axis=2) >= 3).any(axis=1).sum())


@pytest.mark.parametrize("case", ["named", "unnamed", "copies"])
def test_no_stored_vector_is_a_patient(case, monkeypatch):
    # No component may be dropped for having no weight.
    monkeypatch.setattr(
        "bagging_core.models.mix.vote._least_squares", lambda x, *_: np.full(len(x), 1 / len(x))
    )
    frame = patients(150, 4, case == "copies")
    frame = frame if case == "named" else frame.drop(columns="patient")
    content = analyze(frame, "cost").model_file()
    model, people = load_model(content), frame.drop_duplicates(OWN)
    assert recovered(frame[OWN].to_numpy()[:9], people[OWN].to_numpy()) > 0
    for vectors in arrays_in(unpack(content)):
        if vectors.shape[1] <= 8:
            assert not recovered(vectors, people[OWN].to_numpy())
    X, n_landmarks = model.schema.encode(model.read(people))[0], 0
    for variant in model.variants:
        is_own = np.array([model.schema.features[k].column in OWN for k in variant.features])
        for bag in variant.model.bags:
            # The patients as the members see them, which is as good as undoing the scaling.
            views = bag.views(X[:, variant.features])
            places = np.flatnonzero(is_own[bag.encoding.sources])
            for part in bag.parts:
                if (landmarks := getattr(part.members, "landmarks", None)) is not None:
                    n_landmarks += len(landmarks)
                    assert not recovered(landmarks[:, places], views[part.view][:, places])
    assert n_landmarks


@pytest.mark.parametrize(("count", "each"), [(150, 4), (30, 40), (12, 25)])
def test_the_background_has_no_value_of_one_patient_however_many_visits_each_has(count, each):
    X = patients(count, each)[OWN].to_numpy()
    background = make_background(X, numeric_features(OWN), lambda rows: rows[:, :1])
    assert not np.isin(background, X).any()
    np.testing.assert_allclose(background.mean(axis=0), X.mean(axis=0), rtol=0.02)
