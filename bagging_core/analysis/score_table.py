"""The scores as a table of text, the same on the page, in the report and in the terminal."""

import pandas as pd

from bagging_core.analysis.result import Analysis
from bagging_core.analysis.scoring import Score
from bagging_core.wording import SPLIT_NAMES, listed, score_text


def score_table(analysis: Analysis) -> pd.DataFrame:
    def row(score: Score) -> dict[str, str]:
        is_shuffled = score.split != analysis.headline.split
        tested = "shuffled rows" if is_shuffled else SPLIT_NAMES[score.split]
        values = {
            "Ensemble": score.bagged,
            analysis.plan.recipe.single_name: score.single,
            "Guessing": score.baseline,
            "Last known value": score.last_known,
        }
        return {
            "Tested on": tested + (f", without {listed(score.without)}" if score.without else ""),
            **{k: score_text(v, analysis.task) for k, v in values.items() if v is not None},
        }

    return pd.DataFrame([row(score) for score in analysis.scores]).fillna("")
