"""Over generated tables, what the verdict says follows from the figures that it prints."""

import re

import numpy as np
import pandas as pd
import pytest

from bagging_core import analyze
from bagging_core.analysis.figures.panels import scores_panel
from bagging_core.wording import as_written

FIGURE = r"−?\d[\d,]*(?:\.\d+)?%?"


def generated(seed):
    random = np.random.default_rng(seed)
    n_rows = random.choice([60, 300, 2_100])
    frame = pd.DataFrame(random.normal(size=(n_rows, 3)), columns=list("abc"))
    y = random.choice([0, 0.4, 2]) * frame.a + random.normal(size=n_rows)
    share = [None, 0.5, 0.8, 0.92][seed % 4]
    frame["y"] = y if share is None else np.where(y > y.quantile(share), "yes", "no")
    settings = {"learner": str(random.choice(["tree", "linear"])), "members": 8}
    if seed < 4:
        return analyze(frame[:300], "y", effort="quick", metric=None if share else "mae")
    if seed % 3:
        return analyze(frame, "y", **settings)
    return analyze(frame.assign(day=np.arange(n_rows)), "y", time="day", **settings)


@pytest.mark.parametrize("seed", range(28))
def test_every_claim_follows_from_the_figures_in_the_chart(seed):
    result = generated(seed)
    drawn = {x["name"]: x["text"][0] for x in scores_panel(result).content["data"]}
    *guesses, single, bagged, model = list(drawn.values()) + [None] * (not result.is_mixed)
    sign = -1 if result.leading_measure == "mean_absolute_error" else 1

    def check(sentence, ours, theirs, size, rises, is_level):
        gap = sign * (as_written(ours) - as_written(theirs))
        assert (gap == 0) == (is_level in sentence)
        if gap:
            written, points = re.search(f"(?:{size}) ({FIGURE})( points)?", sentence).groups()
            assert as_written(written) / (100 if points else 1) == pytest.approx(abs(gap))
            assert (gap > 0) == (rises in sentence)

    gain = next(note for note in result.notes if note.startswith("Bagging "))
    assert single in gain
    check(gain, bagged, single, "gain of|loss of", "gain of", "made no difference")
    if model:
        mix = next(note for note in result.notes if note.startswith("Mixing "))
        check(mix, model, bagged, "adds|gives up", "adds", "the same")
    for name, written in result.to_dict()["gains"].items():
        said, (low, high) = (
            next(x for x in result.notes if x.startswith(name.title())),
            written["interval"],
        )
        assert ("beyond chance" in said) == (low > 0 or high < 0)
    headline = next(x.text for x in result.findings if x.is_headline)
    assert (model or bagged) in headline
    if not result.leading_measure:
        written, said = result.tested[0].to_dict(), " ".join(result.notes)
        lead = as_written(model or bagged) - max(map(as_written, guesses))
        assert ("clearly beats" in said) == (written["lead_interval"][0] > 0)
        assert lead > 0 or not re.search("clearly beats|is ahead of", said)
