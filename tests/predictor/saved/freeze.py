"""Writes the frozen model files of the current version, with what each must predict.

Run it as `python -m tests.predictor.saved.freeze`, but never for a version that was released.
"""

import json
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from bagging_core import analyze
from bagging_core.models.mix.model import Mix
from bagging_core.predictor.saved.archive import VERSION
from bagging_core.predictor.saved.file import model_bytes
from tests.support.clinic import new_visits, options, visits

HERE = Path(__file__).parent
MODELS = {
    "mix-cost": {},
    "mix-grade": {},
    "mix-sales": {},
    "trees-relapse": {"learner": "tree", "min_leaf": 4, "voting": "weighted"},
    "trees-cost": {"learner": "tree", "voting": "median"},
    "boosting-relapse": {"learner": "boosting", "complexity": 5},
    "linear-grade": {"learner": "linear", "bag_size": 0.3, "feature_share": 0.6},
    "nets-relapse": {"learner": "net", "complexity": 4, "layers": 2, "feature_share": 0.6},
    "neighbours-grade": {"learner": "neighbours", "voting": "majority", "feature_share": 0.6},
    "neighbours-cost": {"learner": "neighbours", "members": 10},
    "svms-grade": {"learner": "svm", "bag_size": 0.3},
    "svms-cost": {"learner": "svm", "bag_size": 0.3, "feature_share": 0.6},
}


def target_of(name):
    return name.partition("-")[2]


def sales(years, price):
    """A panel with its time in two columns, a text, weights, and a line that carries on."""
    random = np.random.default_rng(years.start)
    rows = pd.MultiIndex.from_product([years, range(1, 13), ["north", "south", "east"]])
    table = rows.to_frame(index=False, name=["year", "month", "shop"])
    words = [
        "the",
        "week",
        "was",
        "busy",
        "quiet",
        "wet",
        "sunny",
        "with",
        "a",
        "fair",
        "strike",
        "sale",
        "and",
        "then",
        "closed",
    ]
    table["diary"] = [" ".join(random.choice(words, 9)) for _ in rows]
    table["price"] = random.normal(price, 1, len(table)).round(2)
    table["tills"] = random.integers(1, 4, len(table))
    level = 20 * (table["year"] - 2010) + 30 * np.sin(table["month"] / 2) + 40 * (table.index % 3)
    effects = 25 * table["diary"].str.contains("sale") - 9 * table["price"]
    return table.assign(sales=(200 + level + effects + random.normal(0, 3, len(table))).round())


def tables(target):
    """To train on, its options, and the new rows."""
    if target == "sales":
        return sales(range(2015, 2022), 5), {"weight": "tills"}, sales(range(2022, 2023), 14)
    return visits(target), options(target), new_visits(target)


def answers(model, folder, name):
    """What must stay the same in every release. Wording may change."""
    path = folder / f"new-{target_of(name)}.csv"
    frame = model.predict(path)
    if target_of(name) == "sales":
        ahead = model.forecast(12, level=0.8)[["prediction", "lower_80"]]
        frame = frame.join(ahead.add_prefix("forecast_"))
    return {
        "columns": frame.loc[:, "prediction":].to_dict("list"),
        "warnings": [warning.column for warning in model.check(path)],
    }


def _small(variant):
    """One bag of a mix shows the format as well as five do."""
    model = variant.model
    return (
        replace(variant, model=replace(model, bags=model.bags[:1]))
        if isinstance(model, Mix)
        else variant
    )


def _even_weights(products, n_rows):
    return np.full(len(products), 1 / len(products))


def freeze(folder):
    folder.mkdir(exist_ok=True)
    expected = {}
    for name, settings in MODELS.items():
        target = target_of(name)
        settings = {"members": 4} | settings if settings else {}
        table, choices, new = tables(target)
        # No component may be dropped for having no weight.
        with patch("bagging_core.models.mix.vote._least_squares", _even_weights):
            analysis = analyze(table, target, **choices, **settings)
        if name == "trees-relapse":
            analysis = analysis.decide(hit=10, false_alarm=3)
        if name == "linear-grade":
            analysis = analysis.decide(budget=5, positive=4)
        predictor = analysis.predictor()
        if not predictor.no_forecast:
            predictor = replace(predictor, forecaster=analysis.backtest().forecaster)
        variants = predictor.variants[: 2 if settings else 1]
        predictor = replace(predictor, variants=tuple(map(_small, variants)))
        (folder / f"{name}.model").write_bytes(model_bytes(predictor, analysis.prepared.whole))
        new.to_csv(folder / f"new-{target}.csv", index=False, lineterminator="\n")
        expected[name] = answers(predictor, folder, name)
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    freeze(HERE / f"version-{VERSION}")
