"""A table with something of everything that a saved model must keep, or must not."""

import numpy as np
import pandas as pd

TARGETS = ("cost", "relapse", "grade")


def visits(target, n_patients=40, seed=0, each=4):
    """Patients come again. Text that names somebody holds "secret".

    The target is "cost", a skewed number; "relapse", yes or no; or "grade", of which one is rare.
    """
    random, n_rows = np.random.default_rng(seed), n_patients * each
    patient = random.permutation(np.repeat(np.arange(n_patients), each))
    weight, dose = random.normal(75, 10, n_rows).round(1), random.lognormal(size=n_rows).round(2)
    ward = random.choice(["north", "south", "east"], n_rows)
    day = pd.Timestamp("2024-01-13") + pd.to_timedelta(random.integers(0, 300, n_rows), "D")
    risk = (weight - 75) / 10 + (ward == "east") + np.sin(patient) + random.normal(0, 0.5, n_rows)
    rank = np.argsort(np.argsort(risk))
    outcomes = {
        "cost": np.exp(3 + risk / 1.5).round(2),
        "relapse": np.where(risk > 0.8, "yes", "no"),
        "grade": np.digitize(rank, [3, n_rows // 3, 2 * n_rows // 3]) + 1,
    }
    return pd.DataFrame(
        {
            "secret ticket": [f"secret-{seed}-{k}" for k in random.permutation(n_rows)],
            "patient": [f"Secret{k:03}" for k in patient],
            "doctor": [f"Dr Secret {k}" for k in random.integers(0, 25, n_rows)],
            "ward": ward,
            "weight": [f"{x} kg" for x in weight[:-1]] + ["ask the secretary"],
            "dose": np.where(random.random(n_rows) < 0.1, np.nan, dose),
            "day": day.strftime("%d.%m.%Y"),
            target: outcomes[target],
        }
    )


def options(target):
    task = "regression" if target == "cost" else "classification"
    return {"task": task, "group": "patient", "time": False, "keep_extremes": True}


def new_visits(target):
    """Known and new patients, some spelt otherwise; heavier, and mostly with one doctor."""
    new = visits(target, 50, seed=1, each=1)
    new["weight"] = [f"{float(x[:-3]) + 22:.1f} kg" for x in new["weight"][:-1]] + [""]
    new.loc[::3, "patient"] = new["patient"][::3].str.upper()
    new.loc[:29, "doctor"] = "Dr Secret 3"
    new.loc[30:32, "doctor"] = ["dr secret 4", "Dr Who", ""]
    return new
