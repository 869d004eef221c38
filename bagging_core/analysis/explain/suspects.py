"""Rows whose target most contradicts a model that did not train on them."""

import numpy as np
import pandas as pd

from bagging_core.analysis.result import Analysis

MAX_SUSPECTS = 20
# Another class must be at least this likely, or the miss this many half-widths of the interval.
MIN_CONFIDENCE, MIN_WIDTHS = 0.6, 2.0
MIN_RECALL, MAX_OWN_SHARE = 0.6, 0.45
SHOWN_COLUMNS = 30


def suspects(analysis: Analysis) -> pd.DataFrame:
    """The most doubtful first, with their own cells. The table's first data row is row 1."""
    data, held = analysis.data, analysis.validation.held_out
    y = data.y[held.rows]
    if data.classes is None:
        predicted = held.outputs[:, 0]
        halves = analysis.residuals.widths.at(predicted)
        doubt = np.abs(y - predicted) / np.maximum(halves, 1e-6 * data.y.std())
        order = _worst(doubt, MIN_WIDTHS)
        account = {"Recorded": y[order], "Predicted": predicted[order]}
    else:
        predicted, labels = held.outputs.argmax(axis=1), np.array(data.classes, dtype=object)
        doubt = np.where(predicted == y, 0, held.outputs.max(axis=1))
        # Most buyers of a rare product look like anybody else. A miss tells only in a class that
        # the model usually finds, and only where it lies beyond most of that class's own doubt.
        sizes = np.bincount(y, minlength=len(labels)).clip(1)
        own = held.outputs[np.arange(len(y)), y]
        recall, usual = (np.bincount(y, x, len(labels)) / sizes for x in (predicted == y, own))
        doubt *= (recall[y] >= MIN_RECALL) & (own <= MAX_OWN_SHARE * usual[y])
        order = _worst(doubt, MIN_CONFIDENCE)
        account = {
            "Recorded": labels[y[order]],
            "Predicted": labels[predicted[order]],
            "Probability": doubt[order],
        }
    rows, table = analysis.table_rows[held.rows[order]], analysis.table
    frame = pd.DataFrame({"Row": rows + 1, **account})
    cells = table.take(rows).cells().iloc[:, : SHOWN_COLUMNS + 1]
    cells = cells.drop(columns=data.target, errors="ignore")
    return frame.join(cells.rename(columns={name: f"{name} (in the file)" for name in frame}))


def _worst(doubt: np.ndarray, least: float) -> np.ndarray:
    doubtful = np.flatnonzero(doubt >= least)
    return doubtful[np.argsort(-doubt[doubtful], kind="stable")[:MAX_SUSPECTS]]
