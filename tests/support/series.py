"""Made-up series whose truth is known."""

import numpy as np
import pandas as pd

from bagging_core.audit.preparing import prepare
from bagging_core.tables import TableSetup, read_table

WEEK = np.array([0.8, 0.9, 0.9, 1.0, 1.1, 1.5, 0.8])
SHOPS = {"north": 100, "south": 400, "west": 30}


def sales(n_days=240, shops=SHOPS, noise=0.03, offers=0.0, seed=0):
    """Growing daily sales with a weekly season. `truth` is without the noise."""
    random, dates = np.random.default_rng(seed), pd.date_range("2023-01-02", periods=n_days)
    frame = pd.DataFrame({"date": dates.repeat(len(shops)), "shop": list(shops) * n_days})
    growth = 1 + 0.004 * (frame["date"] - dates[0]).dt.days
    truth = frame["shop"].map(shops) * growth * WEEK[frame["date"].dt.day_of_week]
    if offers:
        frame["offer"] = (random.random(len(frame)) < 0.3).astype(int)
        truth *= 1 + offers * frame["offer"]
    frame["sales"] = (truth * (1 + noise * random.normal(size=len(frame)))).round(2)
    return (frame.drop(columns="shop") if len(shops) == 1 else frame), truth.to_numpy()


def dated(frame):
    """The data set of a frame whose last column is the target."""
    setup = TableSetup(frame.columns[-1], "regression", time=frame.columns[0])
    return prepare(read_table(frame), setup).dataset
