"""A predictor as a file, and back again with everything in it checked."""

from pathlib import Path

import numpy as np

from bagging_core import limits
from bagging_core.datasets.dataset import Dataset
from bagging_core.errors import InputError
from bagging_core.evaluation.residuals import Widths
from bagging_core.predictor.labels import Label
from bagging_core.predictor.predictor import Predictor, Variant
from bagging_core.predictor.saved import columns, models
from bagging_core.predictor.saved.archive import Entries, damaged, pack, unpack
from bagging_core.predictor.saved.privacy import without_identifiers
from bagging_core.predictor.saved.record import Record
from bagging_core.predictor.threshold import Selection, Threshold
from bagging_core.stored import to_plain
from bagging_core.tables.options import ReadOptions
from bagging_core.tables.schema import Schema

# The time of a prediction or an explanation grows with these.
MAX_VARIANTS, MAX_BACKGROUND = 64, 1_024


def model_bytes(predictor: Predictor, training: Dataset) -> bytes:
    """`training` only shows which labels may name somebody."""
    return pack(_write(without_identifiers(predictor, training)))


def load_model(source: str | Path | bytes) -> Predictor:
    """The model that `save_model` wrote, with `predict`, `explain` and `check`.

    Nothing in the file is run. One that is damaged, too large or too new raises `InputError`.
    """
    predictor = _read(Record(unpack(source if isinstance(source, bytes) else _content(source))))
    try:
        for variant in predictor.variants:
            variant.outputs(predictor.background[:1])
    except InputError as error:
        raise damaged("its numbers give no answer") from error
    return predictor


def _content(path: str | Path) -> bytes:
    try:
        with Path(path).open("rb") as file:
            limits.MODEL_MB.check(Path(path).stat().st_size / 2**20, "The model")
            # A pipe has no size to check beforehand.
            return file.read(-1 if Path(path).is_file() else limits.MODEL_MB.value * 2**20 + 1)
    except OSError as error:
        raise InputError(f"The model {path} cannot be read: {error.strerror}.") from error


def _write(predictor: Predictor) -> Entries:
    return {
        "columns": columns.write_schema(predictor.schema),
        "reading": to_plain(predictor.reading),
        "labels": predictor.labels,
        "threshold": predictor.threshold and to_plain(predictor.threshold),
        "selection": predictor.selection and to_plain(predictor.selection),
        "positive": predictor.positive,
        "verdict": predictor.verdict,
        "profile": columns.write_profile(predictor.profile),
        "background": predictor.background,
        "variants": [
            {
                "features": np.array(variant.features),
                "needs": variant.needs,
                "promise": variant.promise,
                "intervals": variant.widths and _write_widths(variant.widths),
                "model": models.write_model(variant.model),
            }
            for variant in predictor.variants
        ],
    }


def _read(record: Record) -> Predictor:
    schema = columns.read_schema(record.part("columns"))
    classes = schema.target.levels or ()
    labels = record.value("labels", tuple[Label, ...] | None)
    record.require(len(labels or ()) == len(classes), "labels")
    threshold = record.value("threshold", Threshold | None)
    record.require((threshold is not None) == (len(classes) == 2), "threshold")
    record.require(threshold is None or threshold.label in classes, "threshold")
    positive = record.value("positive", int)
    record.require(0 <= positive < max(1, len(classes)), "positive", "is out of range")
    if selection := record.value("selection", Selection | None):
        is_valid = 0 <= selection.threshold <= 1 and (
            selection.budget is None or selection.budget in range(1, 2**31 + 1)
        )
        record.require(is_valid and (selection.label,) == classes[positive:][:1], "selection")
    background = record.floats("background", (None, len(schema.features)), has_gaps=True)
    record.require(0 < len(background) <= MAX_BACKGROUND, "background")
    variants = tuple(
        _read_variant(part, schema) for part in record.parts("variants", 1, MAX_VARIANTS)
    )
    record.require(not variants[0].needs, "variants.0.needs")
    return Predictor(
        schema,
        record.value("reading", ReadOptions),
        variants,
        labels,
        threshold,
        columns.read_profile(record.part("profile"), schema),
        background,
        selection,
        positive,
        record.value("verdict", tuple[str, ...]),
    )


def _read_variant(record: Record, schema: Schema) -> Variant:
    places = record.ints("features", (None,), len(schema.features))
    record.require(len(places) > 0 and places[1:] > places[:-1], "features")
    features, n_classes = [schema.features[k] for k in places], len(schema.target.levels or ())
    needs = record.value("needs", tuple[str, ...])
    optional = {entry.name for entry in schema.inputs if entry.optional}
    record.require(set(needs) == optional & {feature.column for feature in features}, "needs")
    return Variant(
        tuple(places.tolist()),
        needs,
        models.read_model(record.part("model"), features, n_classes),
        None if n_classes else _read_widths(record.part("intervals")),
        record.number("promise", high=1),
    )


def _write_widths(widths: Widths) -> Entries:
    return {
        "edges": widths.edges,
        "half_widths": widths.halves,
        "stops_at_zero": widths.stops_at_zero,
        "coverage": widths.coverage,
    }


def _read_widths(record: Record) -> Widths:
    edges = record.floats("edges", (None,))
    record.require(edges[1:] > edges[:-1], "edges", "does not ascend")
    return Widths(
        edges,
        record.floats("half_widths", (len(edges) + 1,), 0, 1e300),
        record.value("stops_at_zero", bool),
        record.number("coverage", 0, 1) if record.has("coverage") else None,
    )
