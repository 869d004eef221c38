"""Made-up reviews, whose telling words are known."""

import numpy as np
import pandas as pd

GOOD, BAD = ("superb", "lovely", "sturdy"), ("awful", "flimsy", "broken")
FILLERS = tuple(f"{a}{b}{c}" for a in ("ka", "mi", "to", "ru") for b in "lnsv" for c in "aeiou")
# Stands in one review only.
NAME = "Zbigniewska"


def reviews(n_rows=400, seed=0, good=GOOD, bad=BAD, fillers=FILLERS, between=" "):
    """Each has three telling words. Their majority is `liked`, but for one row in ten."""
    random = np.random.default_rng(seed)
    is_good = random.random((n_rows, 3)) < 0.5
    telling = np.where(is_good, random.choice(good, (n_rows, 3)), random.choice(bad, (n_rows, 3)))
    words = np.hstack([telling, random.choice(fillers, (n_rows, 6))])
    cells = [between.join(row) for row in random.permuted(words, axis=1)]
    cells[0] += f" {NAME}"
    liked = (is_good.sum(axis=1) > 1) ^ (random.random(n_rows) < 0.1)
    price = random.uniform(5, 50, n_rows).round(2)
    return pd.DataFrame({"review": cells, "price": price, "liked": np.where(liked, "yes", "no")})
