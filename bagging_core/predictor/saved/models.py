"""An ensemble of one learner, or the mix, in a model file."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from bagging_core.datasets.dataset import Feature
from bagging_core.engine.ensemble.committee import Committee
from bagging_core.engine.learners.standard import Standard
from bagging_core.models.encoding import Encoding
from bagging_core.models.mix.inputs import Inputs, TargetScale, View
from bagging_core.models.mix.model import BagModel, Mix, Part, Vote
from bagging_core.models.model import Model
from bagging_core.models.preparation import Preparation
from bagging_core.models.protocol import Predictive
from bagging_core.models.recipe import ESTIMATORS, Recipe
from bagging_core.predictor.saved.archive import Entries
from bagging_core.predictor.saved.members import read_members, write_members
from bagging_core.predictor.saved.record import SMALLEST, Record
from bagging_core.stored import to_plain

# Far past any standardised value or factor, yet the product of a few stays finite.
MODERATE = 1e30
# The most columns that one category, or the flags, pairs or steps, can add to a row.
MAX_WIDTH = 10_000


def write_model(model: Predictive) -> Entries:
    if isinstance(model, Mix):
        return {"kind": "mix", **_write_mix(model)}
    assert isinstance(model, Model)
    return {"kind": "ensemble", **_write_ensemble(model)}


def read_model(record: Record, features: Sequence[Feature], n_classes: int) -> Model | Mix:
    kind = record.value("kind", str)
    record.require(kind in ("mix", "ensemble"), "kind", "is not valid")
    return (_read_mix if kind == "mix" else _read_ensemble)(record, features, n_classes)


def _write_ensemble(model: Model) -> Entries:
    return {
        "settings": to_plain(replace(model.recipe, device="cpu")),
        "preparation": model.preparation and _write_preparation(model.preparation),
        "has_class": model.has_class,
        "members": write_members(model.committee.members),
        "weights": model.committee.weights,
    }


def _read_ensemble(record: Record, features: Sequence[Feature], n_classes: int) -> Model:
    recipe, has_class = record.value("settings", Recipe), record.bools("has_class", (n_classes,))
    record.require(not n_classes or has_class.any(), "has_class")
    rules = ESTIMATORS["classification" if n_classes else "regression"].voting_rules
    record.require(recipe.voting in rules, "settings")
    preparation, n_inputs, has_gaps = None, len(features), True
    if record.has("preparation"):
        preparation = _read_preparation(record.part("preparation"), features)
        n_inputs, has_gaps = preparation.n_columns, preparation.fills is None
    members = read_members(record.part("members"), n_inputs, int(has_class.sum()), has_gaps)
    record.require(members.n_members == recipe.members, "members")
    weights = record.floats("weights", (members.n_members,), 0)
    record.require(weights.any(), "weights")
    committee = Committee(members, recipe.voting, weights, range(members.n_members))
    return Model(recipe, preparation, committee, has_class)


def _write_preparation(preparation: Preparation) -> Entries:
    return {
        "encoding": _write_encoding(preparation.encoding),
        "fills": preparation.fills,
        "means": preparation.means,
        "spreads": preparation.spreads,
    }


def _read_preparation(record: Record, features: Sequence[Feature]) -> Preparation:
    encoding = _read_encoding(record.part("encoding"), features)
    shape = encoding.sources.shape
    fills = record.floats("fills", shape) if record.has("fills") else None
    if not record.has("means"):
        return Preparation(encoding, fills)
    means, spreads = record.floats("means", shape), record.floats("spreads", shape, SMALLEST)
    return Preparation(encoding, fills, means, spreads)


def _write_encoding(encoding: Encoding) -> Entries:
    return {
        "categories": encoding.categories,
        "tables": [{"values": table} for table in encoding.tables],
        "numbers": encoding.numbers,
    }


def _read_encoding(record: Record, features: Sequence[Feature]) -> Encoding:
    numbers, categories = (
        record.ints(x, (None,), len(features)) for x in ("numbers", "categories")
    )
    read = np.append(numbers, categories)
    record.require(0 < len(read) == len(np.unique(read)), "numbers")
    tables = tuple(
        table.floats("values", (len(features[place].levels or ()) + 1, None))
        for place, table in zip(
            categories, record.parts("tables", *[len(categories)] * 2), strict=True
        )
    )
    record.require([len(x) > 1 and 0 < x.shape[1] <= MAX_WIDTH for x in tables], "tables")
    return Encoding(numbers, categories, tables)


def _write_mix(mix: Mix) -> Entries:
    vote = mix.vote
    return {
        "components": mix.kinds,
        "weights": vote.weights,
        "factors": vote.factors,
        "power": vote.power,
        "bags": [
            {
                "encoding": _write_encoding(bag.encoding),
                "inputs": _write_inputs(bag.inputs),
                "parts": list(map(_write_part, bag.parts)),
            }
            for bag in mix.bags
        ],
    }


def _read_mix(record: Record, features: Sequence[Feature], n_classes: int) -> Mix:
    kinds = record.value("components", tuple[str, ...])
    weights = record.floats("weights", (len(kinds),), 0, 1)
    record.require(np.isclose(weights.sum(), 1), "weights", "does not add up to 1")
    factors = record.floats("factors", weights.shape, SMALLEST, MODERATE)
    bags = []
    for bag in record.parts("bags"):
        encoding = _read_encoding(bag.part("encoding"), features)
        inputs = _read_inputs(bag.part("inputs"), len(features), len(encoding.sources))
        row = np.zeros((1, len(features)))
        views = inputs.views(row, encoding.encode(row), get_args(View))
        widths = {name: view.shape[1] for name, view in views.items()}
        parts = bag.parts("parts", len(kinds), len(kinds))
        bags.append(
            BagModel(encoding, inputs, tuple(_read_part(x, widths, n_classes) for x in parts))
        )
    return Mix(tuple(bags), kinds, Vote(weights, factors, record.number("power", 0.01, 100)))


def _write_part(part: Part) -> Entries:
    scale = part.scale and {
        "shift": part.scale.shift,
        "mean": part.scale.mean,
        "spread": part.scale.spread,
        "ceiling": part.scale.ceiling,
        "stops_at_zero": part.scale.stops_at_zero,
    }
    return {"view": part.view, "members": write_members(part.members), "target_scale": scale}


def _read_part(record: Record, widths: dict[View, int], n_classes: int) -> Part:
    view, scale = record.value("view", View), None
    has_gaps = view in ("encoded", "paired")
    members = read_members(record.part("members"), widths[view], n_classes, has_gaps)
    if not n_classes:
        own = record.part("target_scale")
        scale = TargetScale(
            own.number("shift", 0) if own.has("shift") else None,
            own.number("mean"),
            own.number("spread", 0),
            own.number("ceiling"),
            own.value("stops_at_zero", bool),
        )
    return Part(members, view, scale)


def _write_inputs(inputs: Inputs) -> Entries:
    return {
        "plain": _write_standard(inputs.plain),
        "bent": _write_standard(inputs.bent),
        "relevance": inputs.relevance,
        "flag_features": inputs.flagged,
        "flag_levels": inputs.levels,
        "pairs": inputs.pairs,
        "step_columns": inputs.stepped,
        "step_knots": inputs.knots,
    }


def _read_inputs(record: Record, n_features: int, n_columns: int) -> Inputs:
    flagged = record.ints("flag_features", (None,), n_features)
    pairs = record.ints("pairs", (2, None), n_columns)
    stepped = record.ints("step_columns", (None,), n_columns)
    record.require(max(len(flagged), pairs.size, len(stepped)) <= MAX_WIDTH, "pairs")
    return Inputs(
        _read_standard(record.part("plain"), n_columns),
        _read_standard(record.part("bent"), n_columns),
        record.floats("relevance", (n_columns + len(flagged),), 0, MODERATE),
        flagged,
        record.floats("flag_levels", flagged.shape, has_gaps=True),
        pairs,
        stepped,
        record.floats("step_knots", stepped.shape, -MODERATE, MODERATE),
    )


def _write_standard(standard: Standard) -> Entries:
    return {
        "centres": standard.centres,
        "spreads": standard.spreads,
        "bends": standard.bends,
        "means": standard.means,
        "factors": standard.factors,
        "limits": standard.limits,
    }


def _read_standard(record: Record, n_columns: int) -> Standard:
    shape = (n_columns,)
    return Standard(
        record.floats("centres", shape),
        record.floats("spreads", shape, SMALLEST),
        record.floats("bends", shape, 1 / MODERATE, MODERATE) if record.has("bends") else None,
        record.floats("means", shape, -MODERATE, MODERATE),
        record.floats("factors", shape, 0, MODERATE),
        record.floats("limits", shape, 0, MODERATE),
    )
