"""A predictor as a file, and back again with everything in it checked."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import astuple, replace
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

from bagging_core import limits
from bagging_core.arrays import Bools, Floats, Ints
from bagging_core.audit.shift import Distribution, Profile
from bagging_core.datasets.dataset import Dataset, Split
from bagging_core.datasets.texts import MADE_UP_TEXTS
from bagging_core.errors import InputError
from bagging_core.evaluation.residuals import Widths
from bagging_core.models.ranges import Ranges
from bagging_core.models.series.grid import MAX_STEPS, NO_KEY, Grid
from bagging_core.predictor.forecast import Forecaster, time_columns
from bagging_core.predictor.period import Period
from bagging_core.predictor.predictor import Label, Predictor, Variant
from bagging_core.predictor.privacy import without_identifiers
from bagging_core.predictor.saved.archive import damaged, pack, read_bytes, unpack
from bagging_core.predictor.saved.entry import (
    INVALID,
    LARGEST,
    SMALLEST,
    Entries,
    Entry,
    Known,
    Many,
    bools,
    floats,
    ints,
    one_of_kinds,
    part,
    plain,
    read_whole,
    require,
    settles,
)
from bagging_core.predictor.saved.mix import Bounds, MixEntry, RangesEntry
from bagging_core.predictor.saved.series import GridEntry
from bagging_core.predictor.threshold import Selection, Threshold
from bagging_core.predictor.totals import LARGEST_MISS, Misses
from bagging_core.tables.columns.dates import DATE_PARTS
from bagging_core.tables.columns.labels import HIDDEN, HashedLabels
from bagging_core.tables.options import Decimal, ReadOptions
from bagging_core.tables.schema import Input, Schema

# The time of a prediction or an explanation grows with these.
MAX_VARIANTS, MAX_BACKGROUND = 64, 1_024
# In days from 1970: past any year of four digits.
FARTHEST_DAY = 4e6


def model_bytes(predictor: Predictor, training: Dataset) -> bytes:
    """`training` only shows which labels may name somebody."""
    return pack(PredictorEntry.write(without_identifiers(predictor, training)))


def load_model(source: str | Path | bytes) -> Predictor:
    """The model that `save_model` wrote, with `predict`, `explain` and `check`.

    Nothing in the file is run. One that is damaged, too large or too new raises `InputError`.
    """
    content = source if isinstance(source, bytes) else read_bytes(Path(source))
    predictor = read_whole(PredictorEntry, unpack(content))
    try:
        for variant in predictor.variants:
            variant.outputs(predictor.background[:1])
        if predictor.forecaster:
            predictor.forecast(1)
    except InputError as error:
        raise damaged("its numbers give no answer") from error
    return predictor


def _checked_input(entry: Input) -> Input:
    held = [level for level in entry.levels or () if level != HIDDEN]
    is_date, usual = entry.kind == "date", np.array(astuple(entry.usual), float)
    rules = [
        entry.kind == "text" or (entry.levels is not None) == (entry.kind == "category"),
        len(set(held)) == len(held),
        not entry.spelling.numbered or _are_numbers(held),
        list(entry.parts) == [name for name in DATE_PARTS if name in entry.parts],
        bool(entry.parts) == is_date,
        entry.unseen is None
        or (
            entry.kind == "category"
            and (entry.unseen == -1 or (0 < entry.unseen < 1 and len(entry.levels or ()) <= 2))
        ),
        (np.abs(usual) <= (FARTHEST_DAY if is_date else LARGEST)).all(),
        min(entry.usual.small, entry.usual.large) >= 0,
        all(abs(offset) <= 100 for offset in entry.spelling.offsets),
    ]
    require(rules, fault=INVALID)
    return entry


def _can_be_joined(entry: Input, inputs: dict[str, Input]) -> bool:
    return entry.parts[:1] == tuple(DATE_PARTS)[:1] and all(
        x.column in inputs
        and len(x.numbers) == len(inputs[x.column].levels or ())
        and {x.first, *x.numbers} <= set(range(13))
        for x in entry.joined
    )


def _are_numbers(labels: list[str]) -> bool:
    with suppress(ValueError):
        numbers = np.array(labels, dtype=float)
        return bool(np.isfinite(numbers).all()) and len(np.unique(numbers)) == len(labels)
    return False


StoredInput = Annotated[Input, plain(Input), AfterValidator(_checked_input)]
Hashes = Annotated[Ints, ints("hidden", below=2**63, low=-(2**63))]


class HashedEntry(Entry):
    salt: str = Field(max_length=100)
    exact: Hashes
    loose: Hashes
    has_digits: bool
    has_long_codes: bool


class ColumnEntry(Entry):
    column: StoredInput
    hashed: Annotated[Entries, part(HashedEntry)] | None

    def build(self, known: Known) -> tuple[Input, HashedLabels | None]:
        hidden = np.flatnonzero([level == HIDDEN for level in self.column.levels or ()])
        require(len(hidden) == len(self.hashed["exact"] if self.hashed else ()), "hashed")
        return self.column, HashedLabels(positions=hidden, **self.hashed) if self.hashed else None


class SchemaEntry(Entry):
    inputs: Many[Annotated[Any, part(ColumnEntry)]] = Field(min_length=1)
    target: StoredInput
    table_columns: Many[str] = Field(alias="order")
    has_header: bool
    subheadings: Many[str]
    delimiter: str = Field(max_length=1)
    decimal: Decimal | None

    @staticmethod
    def derived(schema: Schema) -> Entries:
        columns = ({"column": x, "hashed": schema.hashed.get(x.name)} for x in schema.inputs)
        return {"inputs": tuple(columns)}

    def build(self, known: Known) -> Schema:
        inputs, classes = tuple(column for column, _ in self.inputs), self.target.levels
        require(len(inputs) <= limits.COLUMNS.value, "inputs")
        is_valid = not self.target.parts if classes is None else len(classes) > 1
        is_valid &= classes is not None or self.target.kind != "text"
        require(is_valid and HIDDEN not in (classes or ()), "target")
        limits.CLASSES.check(len(classes or ()), "The model")
        names = {entry.name for entry in (*inputs, self.target)}
        require(len(names) > len(inputs), "order")
        require(sorted(filter(None, self.table_columns)) == sorted(names), "order")
        by_name = {entry.name: entry for entry in inputs}
        for entry in inputs:
            require(not entry.joined or _can_be_joined(entry, by_name), "inputs")
        hashed = {column.name: own for column, own in self.inputs if own}
        return Schema(**self.fields(inputs=inputs, hashed=hashed))


class DistributionEntry(Entry):
    name: str
    blank: float = Field(ge=0, le=1)
    values: Annotated[Floats, floats("values?")]
    equal: Annotated[Floats, floats("values?", low=0, high=1)]
    up_to: Annotated[Floats, floats("values?", low=0, high=1)]

    def build(self, known: Known) -> tuple[str, Distribution]:
        require(self.name in known["schema"].places, "name")
        column, values = known["schema"].places[self.name][0], self.values
        require(values[1:] > values[:-1], "values", fault="does not ascend")
        require(not column.parts or np.abs(values) <= FARTHEST_DAY, "values")
        require(column.levels is None or np.isin(values, range(len(column.levels))), "values")
        require(not len(values) or (self.up_to[-1] == 1 and self.up_to[0] > 0), "up_to")
        return self.name, Distribution(self.blank, values, self.equal, self.up_to)


class ProfileEntry(Entry):
    columns: Many[Annotated[Any, part(DistributionEntry)]] = Field(min_length=1)
    n_cases: int = Field(alias="cases", gt=0, lt=2**31)
    cases_per_row: float = Field(ge=SMALLEST, le=1)
    time: str | None

    @staticmethod
    def derived(profile: Profile) -> Entries:
        return {"columns": tuple({"name": name, **vars(x)} for name, x in profile.columns.items())}

    def build(self, known: Known) -> Profile:
        columns = dict(self.columns)
        # Only the group column has none.
        require([x.name in columns or x.optional for x in known["schema"].inputs], "columns")
        return Profile(**self.fields(columns=columns))


class WidthsEntry(Entry):
    edges: Annotated[Floats, floats("edges?")]
    levels: Annotated[Floats, floats("levels", low=0, high=1)]
    halves: Annotated[Floats, floats("bands", "levels", low=0, high=1e300)] = Field(
        alias="half_widths"
    )
    stops_at_zero: bool
    coverages: Annotated[Floats, floats("levels", low=0, high=1)] | None = Field(alias="coverage")
    bounds: Bounds | None = None
    offset: float = Field(default=1.0, ge=0)
    power: float = Field(default=0.0, ge=0, le=1)

    @classmethod
    def read(cls, entries: Any, known: Entries) -> Any:
        if isinstance(entries, dict) and "levels" not in entries:
            # Version 1 has one level.
            halves, coverage = entries.get("half_widths"), entries.get("coverage")
            entries = entries | {
                "levels": np.array([0.9]),
                "half_widths": halves[..., None] if isinstance(halves, np.ndarray) else halves,
                "coverage": np.array([coverage]) if isinstance(coverage, float) else coverage,
            }
        return super().read(entries, known)

    def build(self, known: Known) -> Widths:
        for name, values in (("edges", self.edges), ("levels", self.levels)):
            require(values[1:] > values[:-1], name, fault="does not ascend")
        require(len(self.halves) == len(self.edges) + 1, "half_widths")
        return Widths(**dict(self))


class MissesEntry(Entry):
    scale: Annotated[Floats, floats("summed", low=0, high=LARGEST_MISS)]
    together: Annotated[Floats, floats("summed", low=1, high=LARGEST_MISS)]
    bias: Annotated[Floats, floats("summed", low=-LARGEST_MISS, high=LARGEST_MISS)]
    drift: Annotated[Floats, floats("summed", low=0, high=LARGEST_MISS)]
    n_rows: float = Field(ge=1)

    def build(self, known: Known) -> Misses:
        require(len(self.scale) == max(1, known["classes"]), "scale")
        return Misses(**dict(self))


def _model_kinds() -> Iterator[type[Entry]]:
    yield MixEntry
    # Only now, since a mix loads without scikit-learn.
    from bagging_core.predictor.saved.ensemble import EnsembleEntry

    yield EnsembleEntry


def _count_levels(places: Ints, known: Known) -> Ints:
    return np.array([len(known["schema"].features[place].levels or ()) for place in places])


def _text_places(places: Ints, known: Known) -> set[int]:
    return {k for k, place in enumerate(places) if known["schema"].features[place].is_text}


Features = Annotated[
    Ints,
    ints("features", below="all_features"),
    settles(n_levels=_count_levels, texts=_text_places, columns=lambda places, _: len(places)),
]


class VariantEntry(Entry):
    features: Features
    needs: Many[str]
    promise: float = Field(le=1)
    question: Split = "rows"
    widths: Annotated[Widths, part(WidthsEntry)] | None = Field(alias="intervals")
    ranges: Annotated[Ranges, part(RangesEntry)] | None = None
    misses: Annotated[Misses, part(MissesEntry)] | None = None
    model: Annotated[Any, one_of_kinds(_model_kinds)]

    def build(self, known: Known) -> Variant:
        schema, places = known["schema"], self.features
        require(places[1:] > places[:-1], "features")
        optional = {entry.name for entry in schema.inputs if entry.optional}
        require(set(self.needs) == optional & {schema.features[k].column for k in places}, "needs")
        require((self.widths is None) == (known["classes"] > 0), "intervals")
        return Variant(**self.fields(features=tuple(places.tolist())))


class SelectionEntry(Entry):
    holds = Selection

    label: str
    threshold: float = Field(ge=0, le=1)
    budget: int | None = Field(ge=1, le=2**31)


class PeriodEntry(Entry):
    column: str
    first: float
    last: float
    reach: float = Field(gt=0)
    growth: float = Field(ge=0, le=100)

    def build(self, known: Known) -> Period:
        require(self.column in known["schema"].places, "column")
        require(self.first <= self.last, "last")
        return Period(**dict(self))


class ForecasterEntry(Entry):
    features: Features
    widths: Annotated[Widths, part(WidthsEntry)] = Field(alias="intervals")
    # None where it is the model of the variant for later rows that has these features.
    model: Annotated[Any, one_of_kinds(_model_kinds)] | None
    period: Annotated[Period, part(PeriodEntry)]
    grid: Annotated[Grid, part(GridEntry), settles(known_series=lambda x, _: len(x.keys))]
    is_current: Annotated[Bools, bools("known_series")]
    is_open: Annotated[Bools, bools("slots")]
    guesses: Many[str] = Field(min_length=1, max_length=4)
    misses: Annotated[Floats, floats("forecasts", "tested_steps", low=0)]

    def build(self, known: Known) -> Entries:
        schema, places, grid = known["schema"], self.features, self.grid
        entry, first = schema.places[self.period.column]
        columns = {schema.features[k].column for k in places}
        keys = {schema.features[places[k]].column for k in grid.key_features}
        require(known["classes"] == 0 and (places[1:] > places[:-1]).all(), "features")
        require(places[grid.time] == first and len(keys) == len(grid.key_features), "grid")
        require(columns - keys <= set(time_columns(entry)), "features")
        for place, codes in zip(grid.key_features, grid.keys.T, strict=True):
            count = known["n_levels"][place]
            require(not count or np.isin(codes, [NO_KEY, *range(count)]), "grid")
        require(self.is_current.any(), "is_current")
        require(self.is_open.any() and len(self.is_open) <= MAX_STEPS, "is_open")
        require(len(self.misses) == len(self.guesses) + 1, "misses")
        return vars(self) | {"features": tuple(places.tolist())}


class PredictorEntry(Entry):
    columns: Annotated[
        Schema,
        part(SchemaEntry),
        settles(
            schema=lambda schema, _: schema,
            all_features=lambda schema, _: len(schema.features),
            classes=lambda schema, _: len(schema.target.levels or ()),
        ),
    ]
    reading: Annotated[ReadOptions, plain(ReadOptions)]
    labels: Many[Label] | None
    threshold: Annotated[Threshold, plain(Threshold)] | None
    selection: Annotated[Selection, part(SelectionEntry)] | None
    positive: int = Field(ge=0)
    verdict: Many[str]
    profile: Annotated[Profile, part(ProfileEntry)]
    background: Annotated[Floats, floats("background", "all_features", has_gaps=True)]
    variants: Many[Annotated[Variant, part(VariantEntry)]] = Field(
        min_length=1, max_length=MAX_VARIANTS
    )
    weight: StoredInput | None = None
    period: Annotated[Period, part(PeriodEntry)] | None = None
    answers_by_vote: bool = False
    forecaster: Annotated[Any, part(ForecasterEntry)] | None = None
    no_forecast: str = Predictor.no_forecast

    @staticmethod
    def derived(predictor: Predictor) -> Entries:
        own = predictor.forecaster
        if own and any(x.model is own.model for x in predictor.variants):
            own = replace(own, model=None)  # type: ignore[arg-type]
        return {"columns": predictor.schema, "forecaster": own}

    def build(self, known: Known) -> Predictor:
        classes, threshold = self.columns.target.levels or (), self.threshold
        require(len(self.labels or ()) == len(classes), "labels")
        require((threshold is not None) == (len(classes) == 2), "threshold")
        require(threshold is None or threshold.label in classes, "threshold")
        require(self.positive < max(1, len(classes)), "positive", fault="is out of range")
        require(
            not self.selection or self.selection.label in classes[self.positive :][:1], "selection"
        )
        require(len(self.background) <= MAX_BACKGROUND, "background")
        of_texts = self.background[:, [x.is_text for x in self.columns.features]]
        require(np.isin(-of_texts, range(1, MADE_UP_TEXTS + 1)) | np.isnan(of_texts), "background")
        require(self.weight is None or self.weight.kind == "number", "weight")
        require(not all(x.needs for x in self.variants), "variants.0.needs")
        require(bool(self.forecaster or self.no_forecast), "no_forecast")
        fields = dict(self)
        if own := self.forecaster:
            later = {x.features: x.model for x in self.variants if x.question == "time"}
            model = own["model"] or later.get(own["features"])
            require(model is not None, "forecaster.model")
            fields["forecaster"] = Forecaster(**own | {"model": model})
        return Predictor(fields.pop("columns"), **fields)
