"""The mix, and the encoding that it shares with a plain ensemble, in a model file."""

from typing import Annotated, Any, get_args

import numpy as np
from pydantic import AfterValidator, Field

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.texts import FIRST_RUN, MADE_UP_TEXTS, N_SIZES
from bagging_core.engine.learners.protocol import Members
from bagging_core.engine.learners.standard import Standard
from bagging_core.models.encoding import Encoding
from bagging_core.models.mix.inputs import Inputs, TargetScale, View
from bagging_core.models.mix.model import BagModel, Mix, Part, Vote
from bagging_core.models.ranges import Ranges
from bagging_core.models.series.members import Smoothers
from bagging_core.models.text import N_SCORES, TextScorer
from bagging_core.predictor.saved.entry import (
    SMALLEST,
    Entries,
    Entry,
    Known,
    Many,
    floats,
    ints,
    one_of_kinds,
    part,
    require,
    settles,
)
from bagging_core.predictor.saved.members import MEMBER_KINDS, TREES
from bagging_core.predictor.saved.series import SmoothersEntry

# Far past any standardised value or factor, yet the product of a few stays finite.
MODERATE = 1e30
# The most columns that one category, or the flags, pairs or steps, can add to a row.
MAX_WIDTH = 10_000


class TableEntry(Entry):
    values: Annotated[Floats, floats("levels", "width")]


class TextEntry(Entry):
    feature: int
    terms: Annotated[Ints, ints("terms?", below=2 * FIRST_RUN)]
    rarities: Annotated[Floats, floats("terms?", low=0, high=MODERATE)]
    weights: Annotated[Floats, floats("terms?", "scores", low=-MODERATE, high=MODERATE)]
    offsets: Annotated[Floats, floats("scores", low=-MODERATE, high=MODERATE)]
    flagged: Annotated[Ints, ints("words?", below=FIRST_RUN)]
    typical: Annotated[Floats, floats(MADE_UP_TEXTS, "text columns", has_gaps=True)]

    def build(self, known: Known) -> tuple[int, TextScorer]:
        require(self.terms[1:] > self.terms[:-1], "terms", fault="does not ascend")
        width = len(self.offsets) + len(self.flagged) + N_SIZES
        require(self.typical.shape[1] == width <= MAX_WIDTH, "typical")
        require(len(self.offsets) % N_SCORES == 0, "offsets")
        require(self.feature in known["texts"], "feature")
        fields = dict(self)
        return fields.pop("feature"), TextScorer(**fields)


class EncodingEntry(Entry):
    numbers: Annotated[Ints, ints("numbers?", below="features")]
    categories: Annotated[Ints, ints("categories?", below="features")]
    tables: Many[Annotated[Entries, part(TableEntry)]]
    texts: Many[Annotated[Any, part(TextEntry)]] = ()

    @staticmethod
    def derived(encoding: Encoding) -> Entries:
        texts = tuple({"feature": place, **vars(x)} for place, x in encoding.scorers.items())
        return {"tables": tuple({"values": table} for table in encoding.tables), "texts": texts}

    def build(self, known: Known) -> Encoding:
        read = np.concatenate([self.numbers, self.categories, [place for place, _ in self.texts]])
        require(0 < len(read) == len(np.unique(read)), "numbers")
        tables = tuple(table["values"] for table in self.tables)
        require(
            [len(x) - 1 for x in tables] == known["n_levels"][self.categories].tolist(), "tables"
        )
        require([len(x) > 1 and x.shape[1] <= MAX_WIDTH for x in tables], "tables")
        return Encoding(self.numbers, self.categories, tables, dict(self.texts))


StoredEncoding = Annotated[
    Encoding, part(EncodingEntry), settles(columns=lambda encoding, _: len(encoding.sources))
]


class StandardEntry(Entry):
    holds = Standard

    centres: Annotated[Floats, floats("columns")]
    spreads: Annotated[Floats, floats("columns", low=SMALLEST)]
    bends: Annotated[Floats, floats("columns", low=1 / MODERATE, high=MODERATE)] | None
    means: Annotated[Floats, floats("columns", low=-MODERATE, high=MODERATE)]
    factors: Annotated[Floats, floats("columns", low=0, high=MODERATE)]
    limits: Annotated[Floats, floats("columns", low=0, high=MODERATE)]


class InputsEntry(Entry):
    plain: Annotated[Standard, part(StandardEntry)]
    bent: Annotated[Standard, part(StandardEntry)]
    relevance: Annotated[Floats, floats("columns and flags", low=0, high=MODERATE)]
    flagged: Annotated[Ints, ints("flags?", below="features")] = Field(alias="flag_features")
    levels: Annotated[Floats, floats("flags?", has_gaps=True)] = Field(alias="flag_levels")
    pairs: Annotated[Ints, ints(2, "pairs?", below="columns")]
    stepped: Annotated[Ints, ints("steps?", below="columns")] = Field(alias="step_columns")
    knots: Annotated[Floats, floats("steps?", low=-MODERATE, high=MODERATE)] = Field(
        alias="step_knots"
    )

    def build(self, known: Known) -> Inputs:
        require(len(self.relevance) == known["columns"] + len(self.flagged), "relevance")
        require(max(len(self.flagged), self.pairs.size, len(self.stepped)) <= MAX_WIDTH, "pairs")
        return Inputs(**dict(self))


class TargetScaleEntry(Entry):
    holds = TargetScale

    shift: float | None = Field(ge=0)
    mean: float
    spread: float = Field(ge=0)
    ceiling: float
    stops_at_zero: bool


class PartEntry(Entry):
    view: Annotated[View, settles(inputs=lambda view, known: known["views"][view].shape[1])]
    members: Annotated[Members, one_of_kinds(lambda: (*MEMBER_KINDS, SmoothersEntry))]
    scale: Annotated[TargetScale, part(TargetScaleEntry)] | None = Field(alias="target_scale")

    def build(self, known: Known) -> Part:
        require(
            self.view not in ("encoded", "paired") or isinstance(self.members, TREES), "members"
        )
        is_dated = self.view == "dated"
        require(is_dated == isinstance(self.members, Smoothers), "members")
        require((self.scale is None) == (known["classes"] > 0 or is_dated), "target_scale")
        return Part(**dict(self))


def _views_of_one_row(inputs: Inputs, known: Known) -> dict[View, Floats]:
    row, encoded = (np.zeros((1, known[name])) for name in ("features", "columns"))
    return inputs.views(row, encoded, get_args(View))


class RangesEntry(Entry):
    columns: Annotated[Ints, ints("ranged?", below="columns")]
    ends: Annotated[Floats, floats(2, "ranged?", low=-np.inf, high=np.inf)]
    slopes: Annotated[Floats, floats("ranged?")]
    doubts: Annotated[Floats, floats(2, "ranged?", low=0)]

    def build(self, known: Known) -> Ranges:
        require(len(np.unique(self.columns)) == len(self.columns), "columns")
        _ascending(self.ends)
        return Ranges(**dict(self))


def _ascending(ends: Floats) -> Floats:
    require(ends[0] < ends[1], fault="does not ascend")
    return ends


Bounds = Annotated[Floats, floats(2, low=-np.inf, high=np.inf), AfterValidator(_ascending)]


class BagEntry(Entry):
    holds = BagModel

    encoding: StoredEncoding
    inputs: Annotated[Inputs, part(InputsEntry), settles(views=_views_of_one_row)]
    parts: Many[Annotated[Part, part(PartEntry)]]
    lines: Annotated[Ranges, part(RangesEntry)] | None = None


class MixEntry(Entry):
    kind, holds = "mix", Mix

    kinds: Many[str] = Field(alias="components")
    weights: Annotated[Floats, floats("components", low=0, high=1)]
    factors: Annotated[Floats, floats("components", low=SMALLEST, high=MODERATE)]
    power: float = Field(ge=0.01, le=100)
    bounds: Bounds | None = None
    near: Annotated[Floats, floats("components", low=0, high=1)] | None = None
    bags: Many[Annotated[BagModel, part(BagEntry)]] = Field(min_length=1)

    @staticmethod
    def derived(mix: Mix) -> Entries:
        return vars(mix.vote)

    def build(self, known: Known) -> Mix:
        require(len(self.kinds) == len(self.weights), "components")
        require([len(bag.parts) == len(self.weights) for bag in self.bags], "bags")
        require(np.isclose(self.weights.sum(), 1), "weights", fault="does not add up to 1")
        is_whole = self.near is None or np.isclose(self.near.sum(), 1)
        require(is_whole, "near", fault="does not add up to 1")
        vote = Vote(self.weights, self.factors, self.power, self.bounds, self.near)
        return Mix(self.bags, self.kinds, vote)
