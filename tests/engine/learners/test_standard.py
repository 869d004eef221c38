import numpy as np
import pytest

from bagging_core.engine.learners.standard import Standard


def test_columns_get_unit_size_and_a_row_does_not_depend_on_its_neighbours():
    random = np.random.default_rng(0)
    X = np.column_stack([random.normal(50, 9, 300), random.integers(3, size=300), np.ones(300)])
    plain, asinh = Standard.plain_and_asinh(X)
    assert plain.apply(X)[:, :2] == pytest.approx((X - X.mean(axis=0))[:, :2] / X.std(axis=0)[:2])
    pulled = np.arcsinh((X / 4 - asinh.centres) / asinh.spreads / asinh.bends)[:, :2]
    assert asinh.apply(X)[:, :2] == pytest.approx(
        (pulled - pulled.mean(axis=0)) / pulled.std(axis=0)
    )
    X[5:8], X[9, 0], X[10, 0] = np.nan, 1e308, -1e308
    for standard in (plain, asinh):
        found = standard.apply(X)
        assert np.abs(found).max() <= 6 and not found[:, 2].any()
        assert (found == np.vstack([standard.apply(row[None]) for row in X])).all()
        assert (standard.apply(X, np.array([1])) == found[:, [1]]).all()
