"""A series' model file with one entry changed must work, or be refused."""

import numpy as np
import pytest

from bagging_core import InputError, analyze, load_model
from bagging_core.predictor.saved.archive import pack, unpack
from tests.predictor.saved.mutations import VALUES, changed_array, places
from tests.support.series import sales

OURS = ("forecaster", "no_forecast", "near", "grid", "scale", "knots", "levels", "seasons")


@pytest.fixture(scope="module")
def saved():
    frame = sales(40, offers=0.3)[0]
    return analyze(frame, "sales", effort="quick").model_file(), frame


def is_refused(content, frame, seed):
    random, tree, by_path = np.random.default_rng(seed), unpack(content), {}
    for path, holder, key in places(tree):
        if set(path.split(".")[-2:]) & set(OURS) or path.endswith(("members.columns", "profiles")):
            by_path.setdefault(path, []).append((holder, key))
    holder, key = by_path[random.choice(list(by_path))][0]
    with np.errstate(all="ignore"):
        if isinstance(holder[key], np.ndarray):
            holder[key] = changed_array(holder[key], random)
        else:
            holder[key] = VALUES[random.integers(len(VALUES))]
    try:
        model = load_model(pack(tree))
        for rows in (model.predict(frame[-3:]), model.forecast(2)):
            assert np.isfinite(rows[["prediction", "lower_90", "upper_90"]]).all(axis=None)
    except InputError:
        return True
    return False


def test_changed_entries_work_or_are_refused(saved):
    assert 20 < sum(is_refused(*saved, seed) for seed in range(50)) < 50
