"""A table whose rows have something to explain, and one row typed in."""

import numpy as np
import pandas as pd

from bagging_core.predictor.row import Row, predict_row


def orders(n_rows, seed=0):
    """A category, a date, gaps and an identifier, and a number in which three columns interact."""
    random = np.random.default_rng(seed)
    size, rate = random.lognormal(0, 0.5, n_rows).round(2), random.normal(size=n_rows).round(2)
    plan = random.choice(["basic", "plus", "gold"], n_rows)
    day = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 300, n_rows), "D")
    spend = 40 * size * (1 + (plan == "gold")) * (1 + (rate > 0)) + 30 * (day.day_of_week > 4)
    return pd.DataFrame(
        {
            "code": [f"C{k:04}" for k in random.permutation(n_rows)],
            "size": size,
            "plan": plan,
            "day": day.strftime("%Y-%m-%d"),
            "rate": np.where(random.random(n_rows) < 0.1, np.nan, rate),
            "spend": (spend + random.normal(0, 3, n_rows)).round(2),
        }
    )


def typed_row(predictor, cells):
    return predict_row(predictor, Row.typical(predictor).changed(predictor, cells))
