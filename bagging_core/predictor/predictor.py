"""A fitted model with all that it needs to answer for new rows."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from bagging_core.arrays import Array, Floats
from bagging_core.evaluation.residuals import LEVEL, Widths
from bagging_core.jobs import Progress, silent, steps
from bagging_core.modelling.model import Model
from bagging_core.predictor.threshold import Threshold, choose_classes
from bagging_core.tables.files.reading import Source
from bagging_core.tables.options import Ambiguity, ReadOptions
from bagging_core.tables.schema import Schema
from bagging_core.tables.table import Table, with_free_names
from bagging_core.wording import amount, quoted


@dataclass(frozen=True, eq=False)
class Predictions:
    # Every new row in order: its own cells as text, then the `added` columns.
    frame: pd.DataFrame
    added: list[str]
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class RowPrediction:
    sentence: str
    # Each member's class position or number, and the ensemble's output.
    answers: Floats
    output: Floats
    interval: tuple[float, float] | None
    notes: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Predictor:
    """Holds no training row, unless the members are made of them, as neighbours and SVMs are."""

    schema: Schema
    # How the first file was read, which settles what a later one leaves open.
    reading: ReadOptions
    model: Model
    # None for a number, which has widths instead.
    classes: tuple[str, ...] | None
    threshold: Threshold | None
    widths: Widths | None

    def predict(self, source: Source) -> pd.DataFrame:
        """The rows of a file or frame with their predictions; notes are in `attrs["notes"]`."""
        predictions = self.predict_table(read_new_rows(self.schema, source, self.reading))
        frame = predictions.frame
        if isinstance(source, pd.DataFrame) and len(source) == len(frame):
            # A caller's own frame keeps its types and its index.
            frame = pd.concat([source, frame[predictions.added].set_index(source.index)], axis=1)
        frame.attrs["notes"] = list(predictions.notes)
        return frame

    def predict_table(self, table: Table, progress: Progress = silent) -> Predictions:
        X, notes = self.schema.encode(table)
        batches = np.array_split(X, -(-len(X) // self.model.recipe.kind.batch_rows))
        outputs = np.vstack([self.model.outputs(rows) for rows, _ in steps(batches, progress)])
        cells = table.cells()
        added = with_free_names(self._columns(outputs), cells.columns)
        frame = pd.concat([cells, pd.DataFrame(added, index=cells.index)], axis=1)
        return Predictions(
            frame, list(added), (*notes, self.widths.sentence) if self.widths else notes
        )

    def predict_row(self, cells: Iterable[tuple[str, object]]) -> RowPrediction:
        X, notes = self.schema.encode(self.schema.row(dict(cells)), repeat_notes=False)
        outputs, answers = self.model.outputs(X), self.model.answers(X)[:, 0]
        if self.widths:
            low, high = (float(end[0]) for end in self.widths.interval(outputs[:, 0]))
            sentence = (
                f"The ensemble predicts {amount(outputs[0, 0], high - low)} for "
                f"{quoted(self.schema.target)}, with a {LEVEL:.0%} interval from "
                f"{amount(low, high - low)} to {amount(high, high - low)}."
            )
            return RowPrediction(
                sentence, answers, outputs[0], (low, high), (*notes, self.widths.sentence)
            )
        classes, threshold = self.classes or (), self.threshold
        answer = choose_classes(outputs, classes, threshold)[0]
        sentence = (
            f"The ensemble answers {quoted(classes[answer])}, with a probability of "
            f"{outputs[0, answer]:.0%}. It has {np.sum(answers == answer):,} of "
            f"{len(answers):,} votes."
        )
        if threshold and outputs[0, answer] < outputs[0].max():
            sentence += (
                f" The less likely class wins because the threshold for {quoted(threshold.label)} "
                f"is {threshold.value:.0%}."
            )
        return RowPrediction(sentence, answers, outputs[0], None, notes)

    def _columns(self, outputs: Floats) -> dict[str, Array]:
        if self.widths:
            low, high = self.widths.interval(outputs[:, 0])
            return {"prediction": outputs[:, 0], "lower_90": low, "upper_90": high}
        classes = self.classes or ()
        answers = np.array(classes, dtype=object)[choose_classes(outputs, classes, self.threshold)]
        chances = {f"probability_{label}": outputs[:, place] for place, label in enumerate(classes)}
        return {"prediction": answers, **chances}


def read_new_rows(schema: Schema, source: Source, first: ReadOptions, name: str = "") -> Table:
    """New rows that the model can use. What the file leaves open is settled as for the `first`."""
    options = ReadOptions(encoding=first.encoding)
    while True:
        try:
            table = schema.read(source, name, options)
            schema.encode(table)
            return table
        except Ambiguity as doubt:
            settled = getattr(first, doubt.option)
            if settled == getattr(options, doubt.option):
                raise
            options = replace(options, **{doubt.option: settled})
