"""One row, from a table or typed: its answer, the votes behind it, and its explanation."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

import numpy as np
import pyarrow as pa

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.texts import Texts
from bagging_core.engine.jobs import Progress, silent
from bagging_core.evaluation.residuals import LEVEL
from bagging_core.predictor.explanation import Explanation
from bagging_core.predictor.predictor import Predictor
from bagging_core.predictor.reasons import REASONS, largest, reason, value_words
from bagging_core.predictor.words import MarkedText, mark_words
from bagging_core.tables.columns.dates import years_of
from bagging_core.tables.columns.display import is_date, value_text
from bagging_core.tables.columns.labels import HIDDEN
from bagging_core.tables.table import Table, cell_text
from bagging_core.wording import amount, chance_text, quoted


@dataclass(frozen=True, eq=False)
class Row:
    # The text of each of the schema's columns, and the one row of its matrix.
    cells: dict[str, str]
    X: Floats
    # The position of the variant that answers it.
    variant: int = 0
    notes: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, predictor: Predictor, table: Table, place: int, X: Floats, variant: int = 0
    ) -> "Row":
        """The table's row at `place`, which is `X` when encoded."""
        cells = predictor.schema.cells(table)
        return cls({x: cell_text(cells.get(x), place) for x in predictor.schema.places}, X, variant)

    @classmethod
    def typical(cls, predictor: Predictor) -> "Row":
        """Each needed column at its median in training, or at its commonest label."""
        schema = predictor.schema
        cells, X = dict.fromkeys(schema.places, ""), np.full((1, len(schema.features)), np.nan)
        for name, (entry, first) in schema.places.items():
            if entry.optional or not len((spread := predictor.profile.columns[name]).values):
                continue
            feature = schema.features[first]
            middle = spread.equal.argmax() if entry.levels else np.searchsorted(spread.up_to, 0.5)
            value = spread.values[middle]
            if entry.levels and entry.levels[int(value)] == HIDDEN:
                continue
            if entry.joined and entry.joined[0].unit == "year":
                cells[name] = f"{years_of(np.array([value]))[0]:.0f}"
            elif entry.levels or is_date(feature):
                cells[name] = value_text(feature, value)
            elif entry.kind == "time of day":
                cells[name] = f"{timedelta(seconds=round(value * 3600))}".removesuffix(":00")
            else:
                cells[name] = f"{value:.10g}".replace(".", entry.spelling.decimal or ".")
            parts = np.concatenate(entry.expand(np.array([value])))
            X[0, first : first + len(parts)] = parts
        return cls(cells, schema.with_moments(X), int(predictor.route(X)[0]))

    def changed(self, predictor: Predictor, changes: Mapping[str, str]) -> "Row":
        """With these cells typed in. The others stay as their file was read."""
        if not changes:
            return self
        schema = predictor.schema
        blanks = dict.fromkeys(schema.places, "")
        typed, notes = schema.encode(schema.row(blanks | dict(changes)), repeat_notes=False)
        X = np.where([feature.column in changes for feature in schema.features], typed, self.X)
        X = schema.with_moments(X)
        # A whole file shows better than one row whether its leaks are filled in.
        is_rerouted = any(schema.places[name][0].optional for name in changes)
        is_rerouted |= predictor.is_later(X)[0] != predictor.is_later(self.X)[0]
        variant = int(predictor.route(X)[0]) if is_rerouted else self.variant
        return replace(self, cells=self.cells | dict(changes), X=X, variant=variant, notes=notes)


@dataclass(frozen=True, eq=False)
class RowPrediction:
    sentence: str
    # Each member's class position or number or, of a mix, each kind's output; and the ensemble's.
    answers: Floats | dict[str, Floats]
    output: Floats
    interval: tuple[float, float] | None
    notes: tuple[str, ...]
    explanation: Explanation
    # The row's value in each of the explanation's columns, in words.
    values: tuple[str, ...]
    texts: tuple[MarkedText, ...] = ()

    def write(self, output: float) -> str:
        """A number or a probability, as precisely as the sentence has it."""
        return amount(output, np.ptp(self.interval)) if self.interval else chance_text(output)

    @property
    def reasons(self) -> str:
        places = largest(self.explanation.contributions[0], REASONS)
        return " ".join(f"{reason(self.explanation, 0, k, self.values[k])}." for k in places)


def predict_row(
    predictor: Predictor, row: Row, progress: Progress = silent, position: int | None = None
) -> RowPrediction:
    """`position` is the class to explain, if not the usual one."""
    predictor, row = _with_texts(predictor, row)
    X, chosen, variant = row.X, np.array([row.variant]), predictor.variants[row.variant]
    model, own, outputs = variant.model, X[:, variant.features], variant.outputs(X)
    explanation = predictor.explain_rows(X, chosen, progress, position)
    answers = model.votes(own)
    interval = None
    if variant.widths:
        low, high = (float(end[0]) for end in predictor.interval(variant, X, outputs[:, 0]))
        interval, sentence = (
            (low, high),
            (
                f"The ensemble predicts {amount(outputs[0, 0], high - low)} for "
                f"{quoted(predictor.schema.target.name)}, with a {LEVEL:.0%} interval from "
                f"{amount(low, high - low)} to {amount(high, high - low)}."
            ),
        )
    else:
        sentence = _class_sentence(predictor, outputs, chosen, answers, explanation.shown[0])
    notes = (
        *(x.message for x in predictor.compare(X)),
        *row.notes,
        *predictor.route_notes(chosen),
        *predictor.period_notes(X),
    )
    values = tuple(
        value_words(entry, row.cells[entry.name], X[0, first])
        for entry, first in map(predictor.schema.places.__getitem__, explanation.columns)
    )
    n_classes, position = len(predictor.classes or ()), int(explanation.shown[0])
    read = enumerate(predictor.schema.features[place] for place in variant.features)
    texts = tuple(
        mark_words(model.scorers(place), x.column, row.cells[x.column], n_classes, position)
        for place, x in read
        if x.is_text and not np.isnan(own[0, place])
    )
    return RowPrediction(sentence, answers, outputs[0], interval, notes, explanation, values, texts)


def _with_texts(predictor: Predictor, row: Row) -> tuple[Predictor, Row]:
    X, texts = row.X.copy(), {}
    for place, feature in enumerate(predictor.schema.features):
        if feature.is_text and not np.isnan(X[0, place]):
            texts[place] = Texts.of(pa.array([row.cells[feature.column]]))
            X[0, place] = texts[place].keys[0]
    return predictor.with_texts(texts), replace(row, X=X)


def _class_sentence(
    predictor: Predictor,
    outputs: Floats,
    chosen: Ints,
    answers: Floats | dict[str, Floats],
    shown: int,
) -> str:
    classes, threshold = predictor.classes or (), predictor.threshold
    answer, chance = predictor.answers(outputs, chosen)[0], chance_text(outputs[0, shown])
    sentence = f"The ensemble answers {quoted(classes[answer])}"
    if not isinstance(answers, dict):
        sentence += f" with {np.sum(answers == answer):,} of {len(answers):,} votes"
    sentence += (
        f", and gives {'it' if answer == shown else quoted(classes[shown])} a chance of {chance}."
    )
    if predictor.answers_by_vote and outputs[0, answer] < outputs[0].max():
        sentence += " A less likely class wins because the bags are balanced."
    elif threshold and outputs[0, answer] < outputs[0].max():
        sentence += (
            f" The less likely class wins because the threshold for {quoted(threshold.label)} "
            f"is {threshold.value:.0%}."
        )
    return sentence
