"""Made-up tables of the kinds that people bring, with identifiers, dates, text and gaps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

_PRODUCTS = {"Kettle": 35, "Headphones": 80, "Backpack": 55, "Desk lamp": 30, "Blender": 65}
_DAYS = 1461
# From Monday on.
_WEEKDAYS = np.array([0.85, 0.8, 0.9, 0.95, 1.2, 1.45, 0.85])
# For each topic: how much it matters, ways to speak of it, and words of praise and of complaint.
_TOPICS = (
    (2.2, ("feels {}", "seems {}", "turned out {}"), ("sturdy", "solid"), ("flimsy", "faulty")),
    (1.4, ("is {} to use", "was {} to set up"), ("easy", "simple"), ("awkward", "confusing")),
    (1.0, ("is {}", "struck me as {}"), ("affordable", "inexpensive"), ("overpriced", "costly")),
    (0.3, ("looks {}", "comes in a {} colour"), ("lovely", "stylish"), ("dull", "drab")),
)
_OPENINGS = ("", "", "Bought as a gift. ", "My second one. ", "Ordered in May. ", "For my office. ")


def customers(n_rows: int = 1500, seed: int = 0) -> pd.DataFrame:
    """New customers on monthly contracts leave most, and so do those who keep calling support."""
    random = np.random.default_rng(seed)
    plan = random.choice(["Basic", "Plus", "Premium"], n_rows, p=[0.45, 0.35, 0.2])
    contract = random.choice(["Monthly", "One year", "Two years"], n_rows, p=[0.5, 0.3, 0.2])
    months = random.gamma(1.6, 15, n_rows).clip(1, 96).astype(int)
    calls = random.poisson(random.gamma(1.5, 0.9, n_rows))
    logins = random.poisson(random.gamma(3, 4, n_rows))
    is_monthly = contract == "Monthly"
    log_odds = (
        -2.2
        + 0.7 * is_monthly
        + 2.4 * (is_monthly & (months < 12))
        + 2.2 * (calls >= 3)
        - 0.13 * logins
        + 0.4 * (plan == "Premium")
    )
    has_left = random.logistic(size=n_rows) < log_odds
    ages = pd.Series(random.normal(44, 13, n_rows).clip(18, 85).astype(int), dtype="Int64")
    return pd.DataFrame(
        {
            "customer": [f"C{number}" for number in 10_000 + random.permutation(n_rows)],
            "region": random.choice(["North", "East", "South", "West"], n_rows),
            "age": ages.mask(random.random(n_rows) < 0.04),
            "plan": plan,
            "contract": contract,
            "months with us": months,
            "support calls": calls,
            "logins a month": logins,
            "left": np.where(has_left, "Yes", "No"),
        }
    )


def sales(n_rows: int = _DAYS, seed: int = 0) -> pd.DataFrame:
    """A growing shop, with busy Saturdays, a busy December and promotions."""
    random = np.random.default_rng(seed)
    dates = pd.date_range("2022-01-01", periods=n_rows)
    has_promotion = random.random(n_rows) < 0.15
    season = 1 + 0.05 * np.sin(2 * np.pi * (dates.day_of_year.to_numpy() - 100) / 365.25)
    level = 300 + 0.2 * np.arange(n_rows) + random.normal(0, 0.6, n_rows).cumsum()
    lifts = (1 + 0.3 * has_promotion) * (1 + 0.15 * (dates.month == 12))
    expected = level * season * _WEEKDAYS[dates.day_of_week] * lifts
    return pd.DataFrame(
        {
            "date": dates.strftime("%Y-%m-%d"),
            "promotion": np.where(has_promotion, "Yes", "No"),
            "sales": random.poisson(expected * random.lognormal(0, 0.04, n_rows)),
        }
    )


def reviews(n_rows: int = 1000, seed: int = 0) -> pd.DataFrame:
    """What a review says of the build counts most. Slow deliveries come back more often too."""
    random = np.random.default_rng(seed)
    products = random.choice(list(_PRODUCTS), n_rows)
    texts, log_odds = [], np.zeros(n_rows)
    for row, product in enumerate(products):
        mood, clauses = random.beta(2, 1.2), []
        for topic in random.permutation(len(_TOPICS))[: random.integers(2, 4)]:
            weight, phrases, praise, complaints = _TOPICS[topic]
            is_praised = random.random() < mood
            word = random.choice(praise if is_praised else complaints)
            clauses.append(random.choice(phrases).format(word))
            log_odds[row] += weight if is_praised else -weight
        subject = random.choice(["It", "This one", f"My {product.lower()}"])
        texts.append(f"{random.choice(_OPENINGS)}{subject} {'. It '.join(clauses)}.")
    days = 1 + random.poisson(random.gamma(2, 1.6, n_rows))
    log_odds -= 1.8 * (days > 5)
    prices = [_PRODUCTS[product] for product in products] * random.uniform(0.8, 1.2, n_rows)
    return pd.DataFrame(
        {
            "order": [f"R{number}" for number in 50_000 + random.permutation(n_rows)],
            "product": products,
            "price": prices.round(2),
            "days to deliver": days,
            "review": texts,
            "returned": np.where(random.logistic(size=n_rows) > 1.3 * log_odds + 1.5, "Yes", "No"),
        }
    )


class Example(NamedTuple):
    label: str
    # The last column is the one to predict.
    make: Callable[[], pd.DataFrame]
    make_new: Callable[[], pd.DataFrame]


EXAMPLES = {
    "customers": Example("Customers who leave", customers, lambda: customers(270, seed=1)),
    "sales": Example("Daily sales", sales, lambda: sales(_DAYS + 28)[_DAYS:]),
    "reviews": Example("Reviews", reviews, lambda: reviews(100, seed=1)),
}


def example_file(key: str, is_new: bool = False) -> bytes:
    """The table, or new rows that lack its target."""
    frame = EXAMPLES[key].make_new().iloc[:, :-1] if is_new else EXAMPLES[key].make()
    return frame.to_csv(index=False, lineterminator="\n").encode()
