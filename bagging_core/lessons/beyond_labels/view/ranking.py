"""Every row scored on all features: the oddest on the page, and all of them as a file."""

import pandas as pd
import streamlit as st

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.exports.spreadsheet import to_csv
from bagging_core.lessons.beyond_labels import anomalies
from bagging_core.lessons.beyond_labels.anomalies import ScoredFile
from bagging_core.lessons.beyond_labels.detectors import DetectorSettings, score_rows
from bagging_core.ui import text, work
from bagging_core.wording import listed

MAX_SHOWN_COLUMNS = 60


def show_ranking(
    data: Dataset, detection: DetectorSettings, count: int, file: ScoredFile | None
) -> None:
    """`file` is what `data` came from; None for built-in data."""
    scores = work.compute("Scoring every row", score_rows, data, detection)
    if file is None and len(data.features) > 2:
        single = work.compute("Scoring every row", score_rows, data, detection.single(data))
        outcome = anomalies.reading(data, single, scores, count, detection.members)
        text.finding(f"Now with all {len(data.features):,} features. {outcome}")
    else:
        text.finding(anomalies.ranking_reading(data, scores))
    rows = anomalies.oddest(scores, count)
    reasons = work.remember(anomalies.oddest_features, data, tuple(rows.tolist()))
    cells = _cells(data, file, rows).iloc[:, :MAX_SHOWN_COLUMNS]
    # Under one key, the columns would keep the widths that suited the previous table.
    ranked = anomalies.ranking(cells, scores, rows, oddest_in=reasons)
    st.dataframe(ranked, hide_index=True, key=f"ranking-{data.key}")
    if len(cells.columns) == MAX_SHOWN_COLUMNS:
        text.note(f"These are the first {MAX_SHOWN_COLUMNS} columns. The file has them all.")
    unused = [x.name for x in file.prepared.columns if x.name not in data.columns] if file else []
    if unused:
        text.note(f"Not scored: {listed(unused, 8)}.")
    label = f"Download all {data.n_rows:,} rows, ranked"
    text.download(label, lambda: _as_csv(data, file, scores), "anomalies.csv", mime="text/csv")


def _as_csv(data: Dataset, file: ScoredFile | None, scores: Floats) -> bytes:
    rows = anomalies.oddest(scores)
    ranked = anomalies.ranking(_cells(data, file, rows), scores, rows)
    return to_csv(ranked, file.table if file else None)


def _cells(data: Dataset, file: ScoredFile | None, rows: Ints) -> pd.DataFrame:
    if file is not None:
        return file.table.take(rows).cells()
    cells = pd.DataFrame(data.X[rows], columns=[feature.name for feature in data.features])
    cells.insert(0, "planted", data.y[rows] == 1)
    return cells
