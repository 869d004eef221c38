import numpy as np
import pytest

from bagging_core.analysis.columns import look_at
from bagging_core.datasets.dataset import Dataset, Feature


@pytest.mark.parametrize("seed", range(12))
def test_every_row_is_in_one_bin_with_its_target(seed):
    random = np.random.default_rng(seed)
    x = [
        random.lognormal(0, 2, 400),
        random.integers(30, size=400),
        1e-9 * random.normal(size=400) - 5,
    ][seed % 3]
    x = np.where(random.random(400) < 0.1, np.nan, x)
    levels = tuple(map(str, range(30))) if seed % 6 == 1 else None
    y = np.where(np.isnan(x), 7.0, 1.0)
    look = look_at(Dataset("", x[:, None], y, (Feature("x", "x", levels),), "y"), "x", 0)
    assert look.counts.sum() == 400 and 3 < len(look.names) == len(look.counts) <= 14
    assert (look.names[-1], look.means[-1], look.blank) == ("(blank)", 7, np.isnan(x).mean())
    assert np.nanmax(look.means[:-1]) == 1
