import numpy as np
import pytest

from bagging_core.evaluation import losses


@pytest.mark.parametrize("batch_rows", [1, 100_000])
def test_shuffling_costs_a_linear_model_twice_the_variance_that_it_explains(
    batch_rows, monkeypatch
):
    monkeypatch.setattr(losses, "BATCH_ROWS", batch_rows)
    generator, slopes = np.random.default_rng(0), np.array([1.0, 2.0, 0.0])
    X, rows = generator.normal(size=(20_000, 3)), np.arange(20_000)

    def errors_of(shuffled, own):
        return ((shuffled - X[own]) @ slopes) ** 2

    columns = [[], [0], [1], [2], [0, 1]]
    found = losses.permuted_errors(errors_of, X, rows, generator.permutation(rows), columns)
    assert found.mean(axis=1) == pytest.approx([0, 2, 8, 0, 10], rel=0.05)
