"""Small files for uploads, and the sentences that a page should say about them."""

import numpy as np
import pandas as pd


def birds(n_rows=240, seed=0):
    """Text columns, missing cells, a class target and a number target."""
    generator = np.random.default_rng(seed)
    kind = generator.integers(0, 3, n_rows)
    frame = pd.DataFrame(
        {
            "island": generator.choice(["North", "South", "Far"], n_rows),
            "beak": (40 + 5 * kind + generator.normal(0, 2, n_rows)).round(1),
            "wing": (190 + 12 * (kind == 1) + generator.normal(0, 5, n_rows)).round(),
            "mass": (3000 + 600 * kind + generator.normal(0, 400, n_rows)).round(),
            "species": np.array(["gull", "tern", "skua"])[kind],
        }
    )
    frame.loc[generator.choice(n_rows, 8), "wing"] = np.nan
    return frame.to_csv(index=False).encode()


def semicolons(frame):
    return frame.to_csv(sep=";", decimal=",", index=False).encode()


def target_last(frame, target):
    return frame[[*frame.columns.drop(target), target]]


def sentences(analysis):
    """The verdict as the page has it: the headline, the warnings in one, and the folded rest."""
    found = analysis.findings
    cautions = " ".join(x.text for x in found if x.caution)
    rest = [x.text for x in found if not (x.caution or x.is_headline)]
    return [*(x.text for x in found if x.is_headline), *filter(None, [cautions]), *rest]
