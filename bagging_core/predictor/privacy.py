"""What is taken out of a predictor before it is saved, and what cannot be."""

import secrets
from dataclasses import replace

import numpy as np

from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.datasets.dataset import Dataset
from bagging_core.predictor.predictor import Predictor
from bagging_core.tables.columns.labels import HIDDEN
from bagging_core.tables.matching import hash_labels

# Of a column with more labels than this, one that fewer rows have may name somebody.
FEW_LABELS, FEW_ROWS = 20, 20


def without_identifiers(predictor: Predictor, training: Dataset) -> Predictor:
    """Labels that may name somebody become hashes. Notes, which quote cells, are dropped."""
    schema, salt, inputs, hashed = predictor.schema, secrets.token_hex(16), [], {}
    for entry in schema.inputs:
        levels = entry.levels
        if levels and (is_hidden := identifying_labels(entry.name, len(levels), training)).any():
            hashed[entry.name] = hash_labels(
                levels, np.flatnonzero(is_hidden), entry.spelling, salt
            )
            levels = tuple(
                HIDDEN if x else level for level, x in zip(levels, is_hidden, strict=True)
            )
        inputs.append(replace(entry, levels=levels, notes=()))
    used = {entry.name for entry in (*inputs, schema.target)}
    schema = replace(
        schema,
        inputs=tuple(inputs),
        target=replace(schema.target, notes=()),
        # Of the other columns, only the number matters.
        table_columns=tuple(name if name in used else "" for name in schema.table_columns),
        hashed=hashed,
    )
    reading = replace(predictor.reading, sheet=None)
    weight = replace(predictor.weight, notes=()) if predictor.weight else None
    return replace(predictor, schema=schema, reading=reading, weight=weight)


def rows_warning(predictor: Predictor) -> str | None:
    """For a learner that compares new rows with its training rows."""
    model = predictor.variants[0].model
    if not model.holds_rows:
        return None
    return (
        f"This model file holds training rows, which {model.description} cannot do without. "
        "Share it only as you would share the table."
    )


def identifying_labels(column: str, n_levels: int, training: Dataset) -> Bools:
    """For each of a column's labels, whether it may name somebody."""
    if column not in training.positions:
        # The group column.
        return np.ones(n_levels, np.bool_)
    codes = training.X[:, training.positions[column][0]]
    is_hidden = np.zeros(n_levels, np.bool_)
    if n_levels > min(FEW_LABELS, training.n_rows / 2):
        is_hidden |= _counts(codes, n_levels) < FEW_ROWS
    if training.groups is not None and n_levels > len(np.unique(training.groups)) / 2:
        # Another name for the groups, however many rows each has.
        pairs = np.unique(codes + n_levels * training.groups)
        is_hidden |= _counts(pairs % n_levels, n_levels) <= 1
    return is_hidden


def _counts(codes: Floats, n_levels: int) -> Ints:
    return np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=n_levels)
