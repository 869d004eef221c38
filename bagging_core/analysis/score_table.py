"""The scores as tables of text, the same on the page, in the report and in the terminal."""

import pandas as pd

from bagging_core.analysis.result import Analysis
from bagging_core.analysis.scoring import Score, Tested
from bagging_core.wording import SPLIT_NAMES, listed, score_text, sentence_case


def score_table(analysis: Analysis) -> pd.DataFrame:
    recipe = analysis.plan.recipe

    def row(tested: Tested) -> dict[str, str]:
        score = tested.score
        values = {
            "The mix": score.bagged if tested.improves_on_ensemble else None,
            f"Bagged {recipe.kind.noun}s": tested.ensemble.score.mean,
            recipe.single_name: score.single,
            "Guessing": score.baseline,
            "Last known value": score.last_known,
        }
        texts = {k: score_text(v, analysis.task) for k, v in values.items() if v is not None}
        return {"Tested on": _tested_on(score, analysis), **texts}

    return pd.DataFrame(map(row, analysis.tested)).fillna("")


def kinds_table(analysis: Analysis) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Kind": sentence_case(kind.name),
            "Alone": analysis.leading(kind.alone)[1],
            "Bagged": analysis.leading(kind.bagged)[1],
            "Weight": f"{kind.weight:.0%}",
        }
        for kind in sorted(analysis.kinds, key=lambda kind: -kind.weight)
    )


def _tested_on(score: Score, analysis: Analysis) -> str:
    rows = SPLIT_NAMES[score.split]
    if score.known_groups:
        rows = f"{rows if score.split == 'time' else 'more rows'} of known groups"
    elif score.split == "rows" != analysis.headline.split:
        rows = "shuffled rows"
    parts = [rows]
    if score.without:
        parts.append(f"without {listed(score.without)}")
    elif analysis.headline.without:
        parts.append(f"with {listed(analysis.headline.without)}")
    if score.with_extremes != analysis.headline.with_extremes:
        parts.append(f"{'with' if score.with_extremes else 'without'} the wild values")
    return ", ".join(parts)
