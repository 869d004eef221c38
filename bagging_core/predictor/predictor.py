"""Fitted models with all that they need to answer for new rows."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.audit.shift import Profile, ShiftWarning, compare, filled_rows
from bagging_core.datasets.dataset import Split
from bagging_core.datasets.texts import Texts
from bagging_core.engine.ensemble.committee import decide
from bagging_core.engine.jobs import Progress, silent, steps
from bagging_core.errors import InputError
from bagging_core.evaluation.losses import as_voted
from bagging_core.evaluation.residuals import LEVEL, Widths, level_name
from bagging_core.models.protocol import Predictive
from bagging_core.models.ranges import Ranges
from bagging_core.predictor.explanation import Assignment, Explanation, explain
from bagging_core.predictor.forecast import Forecast, Forecaster
from bagging_core.predictor.new_score import NewScore, new_weights, score_new_rows
from bagging_core.predictor.period import Period
from bagging_core.predictor.reasons import Reasons, check_count, word_reasons
from bagging_core.predictor.threshold import Selection, Threshold, choose_classes
from bagging_core.predictor.totals import Misses, Totals, spreads
from bagging_core.stored import from_plain
from bagging_core.tables import Source
from bagging_core.tables.files.frames import as_pandas, is_frame
from bagging_core.tables.new_rows import read_new_rows
from bagging_core.tables.options import ReadOptions
from bagging_core.tables.schema import Input, Schema
from bagging_core.tables.setup import subject_name
from bagging_core.tables.table import Table, with_free_names
from bagging_core.wording import counted, listed, quoted

# A class as a value of the target's own type, so that predictions compare equal to it.
Label = bool | int | float | str
Writer = Callable[[Iterator[pd.DataFrame]], object]
LISTED_COLUMNS = 20
FAR_COLUMN = "far_outside_range"


@dataclass(frozen=True, eq=False)
class Variant:
    """One model. A row gets the one that uses the most of what is known about it."""

    # Its features, as positions in the schema's matrix.
    features: tuple[int, ...]
    # The schema's optional columns that it reads.
    needs: tuple[str, ...]
    model: Predictive
    # None for classes.
    widths: Widths | None
    # Its held-out accuracy or R².
    promise: float
    # Of its features. A model file of version 1 has none.
    ranges: Ranges | None = None
    # What it was tested on: rows among its own, later rows, or new subjects.
    question: Split = "rows"
    # For the range of a total. A model file of version 1 has none.
    misses: Misses | None = None

    def own(self, X: Floats) -> Floats:
        return X if len(self.features) == X.shape[1] else X.take(self.features, axis=1)

    def reading(self, texts: Mapping[int, Texts]) -> "Variant":
        """For rows that have these texts, by their position in the schema's matrix."""
        own = {self.features.index(k): x for k, x in texts.items() if k in self.features}
        return replace(self, model=self.model.reading(own)) if own else self

    def outputs(self, X: Floats) -> Floats:
        with np.errstate(all="ignore"):
            outputs = self.model.outputs(self.own(X))
        if not np.isfinite(outputs).all():
            raise InputError("Some rows lie so far out that the model's answer overflows.")
        return outputs


@dataclass(frozen=True, eq=False)
class Predictions:
    table: Table
    # For each of its rows of data, the prediction and then its interval or probabilities.
    added: pd.DataFrame
    notes: tuple[str, ...] = ()
    warnings: tuple[ShiftWarning, ...] = ()
    # Where the new rows have the target.
    score: NewScore | None = None
    # Of two or more new rows.
    totals: Totals | None = None

    def order(self, position: int) -> Ints:
        """The rows, with the likeliest of the class at this position first."""
        return np.argsort(-self.added.iloc[:, 1 + position].to_numpy(), kind="stable")

    def ranked(self, position: int) -> "Predictions":
        order = self.order(position)
        added = self.added.iloc[order].reset_index(drop=True)
        return replace(self, table=self.table.take(order), added=added, totals=None)

    def with_reasons(self, reasons: Reasons) -> "Predictions":
        """They may be for the first rows only."""
        words = reasons.frame.reindex(self.added.index, fill_value="")
        added = self.added.assign(**with_free_names(dict(words.items()), self.table.columns))
        return replace(self, added=added, notes=(*self.notes, reasons.note))

    def with_totals_by(self, column: str) -> "Predictions":
        by = self.totals.sentences_by(self.table, column) if self.totals else []
        return replace(self, notes=(*by, *self.notes))

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Every row of the file in order: its own cells as text, then the `added` columns."""
        return self.table.beside(self.added)

    @property
    def sentences(self) -> list[str]:
        """All that there is to say, the warnings first."""
        score = [self.score.sentence] if self.score else []
        total = [self.totals.sentence] if self.totals else []
        return [*(warning.message for warning in self.warnings), *score, *total, *self.notes]


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    """Holds no training row, unless the members are made of them, as neighbours and SVMs are."""

    schema: Schema
    # How the first file was read, which settles what a later one leaves open.
    reading: ReadOptions
    # The headline's first. At least one needs no optional column.
    variants: tuple[Variant, ...]
    # None for a number.
    labels: tuple[Label, ...] | None
    # Set wherever there are two classes.
    threshold: Threshold | None
    profile: Profile
    # Made-up rows of the schema's matrix, from which explanations start.
    background: Floats
    selection: Selection | None
    # The position of the class that rows are picked or ranked by.
    positive: int
    # What validation found, as sentences.
    verdict: tuple[str, ...]
    # The column that weighed the training rows, and so weighs new ones in their score.
    weight: Input | None = None
    # None where new rows cannot show that they are later.
    period: Period | None = None
    # Of its intervals.
    level: float = LEVEL
    # With balanced bags and no threshold: the answer is the members' vote, not the likelier class.
    answers_by_vote: bool = False
    # Whether the user has asked for the leaks.
    uses_leaks: bool = False
    # For a series; or else why there is no forecast.
    forecaster: Forecaster | None = None
    no_forecast: str = "This model holds no forecast. Analyse its table and save the model again."

    @property
    def classes(self) -> tuple[str, ...] | None:
        return self.schema.target.levels

    @property
    def leaks(self) -> tuple[str, ...]:
        """The columns that the verdict left out for leaking the target."""
        optional = (entry.name for entry in self.schema.inputs if entry.optional)
        return tuple(name for name in optional if name in self.profile.columns)

    @property
    def description(self) -> list[str]:
        """What it predicts from which columns, and by which rule."""
        model, inputs = self.variants[0].model, self.schema.inputs
        needed, optional = ([x.name for x in inputs if x.optional == one] for one in (False, True))
        target = quoted(self.schema.target.name)
        kind = "a number" if self.classes is None else f"one of {listed(self.classes)}"
        sentences = [
            f"The model is {model.description}. It predicts {target}, {kind}.",
            f"New rows need {counted(len(needed), 'column')}: {listed(needed, LISTED_COLUMNS)}.",
        ]
        if optional := [name for name in optional if self.uses_leaks or name not in self.leaks]:
            sentences[-1] += f" It also uses {listed(optional)} where they have that."
        if self.leaks and not self.uses_leaks:
            sentences[-1] += f" For leaking the target, it leaves out {listed(self.leaks)}."
        is_even = self.threshold and self.threshold.is_even and not self.answers_by_vote
        return (
            [*sentences, self.rule] if self.rule and (self.selection or not is_even) else sentences
        )

    @property
    def rule(self) -> str:
        """How probabilities become answers, where there is a choice."""
        if self.selection:
            return self.selection.sentence
        if self.answers_by_vote:
            return "Its bags are balanced, so it may answer a rare class that is not the likeliest."
        return self.threshold.sentence if self.threshold else ""

    def __repr__(self) -> str:
        return "\n".join([*self.description, *self.verdict])

    @property
    def _written_classes(self) -> list[Label]:
        """Numbers among them take a file's decimal mark, and are numbers in a workbook."""
        is_numbered = self.schema.target.spelling.numbered
        return [float(name) if is_numbered else name for name in self.classes or ()]

    def answers(self, outputs: Floats, chosen: Ints) -> Ints:
        """Each row's class position."""
        chances = self._voted(outputs, chosen) if self.answers_by_vote else outputs
        return choose_classes(chances, self.classes or (), self.threshold)

    def _voted(self, outputs: Floats, chosen: Ints) -> Floats:
        factors = [variant.model.class_factors for variant in self.variants]
        if all(own is None for own in factors):
            return outputs
        ones = np.ones(outputs.shape[1])
        return as_voted(outputs, np.array([ones if x is None else x for x in factors])[chosen])

    def at_level(self, level: float) -> "Predictor":
        """With intervals that should hold this share of the true values."""
        if level == self.level:
            return self
        if (widths := self.variants[0].widths) is None:
            raise InputError(
                f"A level is for intervals, and {quoted(self.schema.target.name)} has classes."
            )
        widths.at(np.empty(0), level)
        return replace(self, level=level)

    def using(self, columns: Iterable[str]) -> "Predictor":
        """With the leaks that were left out, in the rows where they are filled in."""
        names = [columns] if isinstance(columns, str) else list(map(str, columns))
        if unknown := [name for name in names if name not in self.schema.places]:
            known = f"It left out {listed(self.leaks)}." if self.leaks else "It left out no leak."
            raise InputError(f"The model cannot use {listed(unknown)}. {known}")
        if not set(names) & set(self.leaks):
            return self
        if not set(names) >= set(self.leaks):
            raise InputError(
                f"The model uses {listed(self.leaks, LISTED_COLUMNS)} together or not at all. Name "
                "them all, or analyse the table again with those that you want."
            )
        return replace(self, uses_leaks=True)

    def with_texts(self, texts: Mapping[int, Texts]) -> "Predictor":
        """For rows that have these, which `Schema.texts` finds."""
        variants = tuple(variant.reading(texts) for variant in self.variants)
        return replace(self, variants=variants) if texts else self

    def read(self, source: Source, **reading: Any) -> Table:
        own = from_plain(ReadOptions, reading, "reading options")
        return read_new_rows(self.schema, source, self.reading, own=own)

    def predict(
        self,
        source: Source,
        *,
        reasons: int = 0,
        level: float = LEVEL,
        by: str | None = None,
        use: Iterable[str] = (),
        **reading: Any,
    ) -> pd.DataFrame:
        """The rows of a file or frame with their predictions; notes are in `attrs["notes"]`.

        `source` may also be a record or a list of them. `reasons` adds so many of each row's
        largest contributions, in words. `level` is the share that a number's intervals should
        hold. `by` names a column for each of whose values the notes give a total. `use` names
        the leaks to predict with after all. `reading` takes options for this file alone, such
        as `sheet="March"`.
        """
        check_count(reasons)
        source = as_pandas(source) if is_frame(source) else source
        table = self.read(source, **reading)
        model = self.using(use).at_level(level)
        found = model.predict_table(table, labels=self.labels)
        found = found if by is None else found.with_totals_by(str(by))
        found = found.with_reasons(model.reasons(table, reasons)) if reasons else found
        if isinstance(source, pd.DataFrame):
            # A caller's own frame keeps its types and its index.
            frame = pd.concat([source, found.added.set_axis(source.index)], axis=1)
        else:
            frame = found.frame
        frame.attrs["notes"] = found.sentences
        return frame

    def forecast(
        self, horizon: int, *, level: float = LEVEL, names: Source | None = None
    ) -> pd.DataFrame:
        """Each series' next `horizon` steps, with intervals; notes are in `attrs["notes"]`.

        A model file holds rare names only as hashes. `names` is a table that has them.
        """
        return self.look_ahead(horizon, level, None if names is None else self.read(names)).frame

    def look_ahead(self, horizon: int, level: float, names: Table | None = None) -> Forecast:
        if self.forecaster is None:
            raise InputError(self.no_forecast)
        schema = self.schema.named_by(names) if names else self.schema
        return self.forecaster.forecast(schema, horizon, level)

    def explain(
        self,
        source: Source,
        progress: Progress = silent,
        *,
        use: Iterable[str] = (),
        **reading: Any,
    ) -> pd.DataFrame:
        """For each row of a file or frame, "baseline" and a Shapley value for each used column.

        They add up to the predicted number, or to the probability of the positive class (of two)
        or the predicted one (of more). `attrs["notes"]` gives their sampling error.
        """
        table = self.read(source, **reading)
        X = self.schema.encode(table)[0]
        ready = self.with_texts(self.schema.texts(table))
        found = ready.explain_rows(X, self.using(use).route(X), progress)
        frame = found.frame
        if isinstance(source, pd.DataFrame):
            frame.index = source.index
        elif table.original:
            # In line with `predict`, which keeps a file's empty rows.
            frame.index = table.original.rows
        frame.attrs["notes"] = [found.error_sentence]
        return frame

    def reasons(
        self, table: Table, count: int, progress: Progress = silent, position: int | None = None
    ) -> Reasons:
        X, ready = self.schema.encode(table)[0], self.with_texts(self.schema.texts(table))
        return word_reasons(
            ready.explain_rows(X, self.route(X), progress, position), table, X, count
        )

    def explain_rows(
        self, X: Floats, chosen: Ints, progress: Progress = silent, position: int | None = None
    ) -> Explanation:
        """By the `chosen` variants. `position` asks for one class's probability in every row."""
        if position is None and self.threshold and self.classes:
            position = self.classes.index((self.selection or self.threshold).label)
        assignments = [
            Assignment(variant.model, variant.features, np.flatnonzero(chosen == place))
            for place, variant in enumerate(self.variants)
            if place in chosen
        ]
        position = position if self.classes else 0
        return explain(self.schema, self.background, X, assignments, position, progress)

    def check(
        self, source: Source, *, use: Iterable[str] = (), **reading: Any
    ) -> list[ShiftWarning]:
        """How the rows of a file or frame differ from the training rows."""
        table = self.read(source, **reading)
        return self.using(use).compare(self.schema.encode(table)[0], table)

    def compare(self, X: Floats, table: Table | None = None) -> list[ShiftWarning]:
        """`table` holds the same rows, and names the labels that a loaded model does not hold."""
        used = {entry.name for entry in self.schema.inputs if not entry.optional}
        for place in np.unique(self.route(X)):
            used.update(self.variants[place].needs)
        # Later rows are bound to have other months and hours.
        used -= {part.column for entry in self.schema.inputs for part in entry.joined}
        schema = self.schema.named_by(table) if table else self.schema
        return compare(self.profile, schema.features, X, used)

    def route(self, X: Floats) -> Ints:
        """For each row of the schema's matrix, the position of its variant."""
        chosen = np.full(len(X), np.argmin([len(x.needs) for x in self.variants]))
        is_later = self.is_later(X)
        for place, variant in sorted(enumerate(self.variants), key=lambda x: len(x[1].needs)):
            fits = [self._has(name, X) for name in variant.needs]
            if self.period and variant.question != "groups":
                fits.append(is_later == (variant.question == "time"))
            chosen[np.all(fits, axis=0)] = place
        return chosen

    def is_later(self, X: Floats) -> Bools:
        """Or earlier, which no shuffled test covers either. Undated rows go with the headline."""
        if self.period is None:
            return np.zeros(len(X), bool)
        beyond = self.period.beyond(self.period.moments(self.schema, X))
        return (beyond > 0) | (np.isnan(beyond) & (self.variants[0].question != "rows"))

    def period_notes(self, X: Floats) -> list[str]:
        period = self.period
        return period.notes(period.moments(self.schema, X), self.classes is None) if period else []

    def predict_table(
        self,
        table: Table,
        progress: Progress = silent,
        write: Writer | None = None,
        labels: Sequence[Label] | None = None,
    ) -> Predictions:
        """With `write`, the added columns go there a batch at a time, and the result has none.

        `labels` stand for the classes, if those are not to be written as in a file.
        """
        X, notes = self.schema.encode(table)
        chosen, kept = self.route(X), np.empty((4, len(X)))
        far, labels = self.far_columns(X, chosen), labels or self._written_classes
        notes = (*self.period_notes(X), *far_notes(far), *notes)
        batches = (
            pd.DataFrame(with_free_names(ours, table.columns))
            for ours in self._batches(
                X, self.schema.texts(table), chosen, far, kept, labels, progress
            )
        )
        if write:
            write(batches)
        parts = list(batches) or [pd.DataFrame()]
        added = pd.concat(parts, ignore_index=True) if parts[1:] else parts[0]
        promise = float(np.array([x.promise for x in self.variants])[chosen].mean())
        has_rule = self.threshold is not None and not self.threshold.is_even
        score = score_new_rows(
            self.schema, self.weight, table, kept[:3], promise, has_rule, self.level
        )
        notes, warnings = (*self.route_notes(chosen), *notes), tuple(self.compare(X, table))
        return Predictions(table, added, notes, warnings, score, self._totals(table, chosen, kept))

    def _totals(self, table: Table, chosen: Ints, kept: Floats) -> Totals | None:
        _, lower, upper, predicted = kept
        weights = new_weights(self.schema, self.weight, table)
        if len(chosen) < 2 or (weights is not None and not weights.any()):
            return None
        units = np.empty(len(chosen))
        for place in np.unique(chosen):
            rows, widths = chosen == place, self.variants[place].widths
            units[rows] = spreads(predicted[rows], widths)
            if widths:
                # As far as the row's own interval has widened.
                usual, own = widths.at(predicted[rows], self.level), (upper - lower)[rows] / 2
                units[rows] *= np.divide(own, usual, np.ones(len(own)), where=usual > 0).clip(1)
        assumed = Misses.assumed(len(self.classes or "y"))
        return Totals(
            self.schema.target.name,
            self.classes[self.positive] if self.classes else None,
            self.level,
            predicted.copy(),
            units,
            chosen,
            tuple(variant.misses or assumed for variant in self.variants),
            self.positive,
            np.ones(len(chosen)) if weights is None else weights,
            self.weight.name if self.weight and weights is not None else None,
        )

    def _batches(
        self,
        X: Floats,
        texts: Mapping[int, Texts],
        chosen: Ints,
        far: Array | None,
        kept: Floats,
        labels: Sequence[Label],
        progress: Progress,
    ) -> Iterator[dict[str, Array]]:
        """The added columns. `kept` gets what the score and the totals need of them."""
        size = self.variants[0].model.batch_rows
        spans = [slice(start, start + size) for start in range(0, len(X), size)]

        def answer(span: slice) -> tuple[Floats, dict[str, Array]]:
            ready = self.with_texts({k: own.only(X[span, k]) for k, own in texts.items()})
            outputs = ready._outputs(X[span], chosen[span])
            return outputs, ready._columns(X[span], outputs, chosen[span], labels)

        found: Iterable[tuple[Floats, Any]] = (answer(x) for x, _ in steps(spans, progress))
        picks: dict[str, Array] = {}
        if self.selection:
            # A rank depends on all the rows.
            found = list(found)
            picks = self.selection.columns(np.concatenate([x[:, self.positive] for x, _ in found]))
        if far is not None:
            picks[FAR_COLUMN] = far
        for span, (outputs, ours) in zip(spans, found, strict=True):
            kept[0, span] = decide(self._voted(outputs, chosen[span]), self.classes is not None)
            kept[1:, span] = *list(ours.values())[-2:], outputs[:, self.positive]
            yield ours | {name: values[span] for name, values in picks.items()}

    def _outputs(self, X: Floats, chosen: Ints) -> Floats:
        outputs = np.empty((len(X), len(self.classes or "y")))
        for place in np.unique(chosen):
            outputs[chosen == place] = self.variants[place].outputs(X[chosen == place])
        return outputs

    def _columns(
        self, X: Floats, outputs: Floats, chosen: Ints, labels: Sequence[Label]
    ) -> dict[str, Array]:
        if self.classes is not None:
            is_plain = len(set(map(type, labels))) == 1 and not isinstance(labels[0], str)
            names = np.array(labels, None if is_plain else object)
            answers = names[self.answers(outputs, chosen)]
            chances = {f"probability_{x}": outputs[:, k] for k, x in enumerate(self.classes)}
            return {"prediction": answers, **chances}
        ends = np.empty((2, len(outputs)))
        for place in np.unique(chosen):
            rows = chosen == place
            ends[:, rows] = self.interval(self.variants[place], X[rows], outputs[rows, 0])
        level = level_name(self.level)
        return {"prediction": outputs[:, 0], f"lower_{level}": ends[0], f"upper_{level}": ends[1]}

    def interval(self, variant: Variant, X: Floats, predicted: Floats) -> tuple[Floats, Floats]:
        """It widens for rows outside the table's range, and for those outside its dates."""
        assert variant.widths
        halves = wider = variant.widths.at(predicted, self.level)
        if self.period and (is_later := self.is_later(X)).any():
            # A test on new subjects mixes their dates, so it cannot show what time does.
            later = (x.widths for x in self.variants if x.question == "time" and x.widths)
            least = next(later, variant.widths) if variant.question == "groups" else variant.widths
            stretch = self.period.stretch(self.period.moments(self.schema, X))
            wider = np.maximum(halves, is_later * stretch * least.at(predicted, self.level))
        if variant.ranges:
            own, model = variant.own(X), variant.model
            wider = wider + variant.ranges.added_widths(own, model, predicted, wider, self.level)
        return variant.widths.interval(predicted, self.level, wider - halves)

    def far_columns(self, X: Floats, chosen: Ints) -> Array | None:
        """For each row, the names of those in which it lies far out. None if no row does."""
        names = None
        for place, variant in enumerate(self.variants):
            if variant.ranges and len(rows := np.flatnonzero(chosen == place)):
                columns = np.array(variant.features)[variant.ranges.columns]
                is_far = replace(variant.ranges, columns=columns).is_far(X)[rows]
                for own in np.flatnonzero(is_far.any(axis=0)):
                    names = np.full(len(X), "", object) if names is None else names
                    marked = rows[is_far[:, own]]
                    names[marked[names[marked] != ""]] += ", "
                    names[marked] += self.schema.features[columns[own]].column
        return names

    def _has(self, column: str, X: Floats) -> Bools:
        cells = X[:, self.schema.places[column][1]]
        if column in self.profile.columns:
            return filled_rows(self.profile, column, cells) & self.uses_leaks
        # The group column, in which a label that training never saw is missing.
        return ~np.isnan(cells)

    def route_notes(self, chosen: Ints) -> list[str]:
        """Which model answered for how many rows, and what its intervals are worth."""
        notes, counts = [], np.bincount(chosen, minlength=len(self.variants))
        optional = {entry.name: entry.stem for entry in self.schema.inputs if entry.optional}
        groups = {x: subject_name(x, optional[x]) for x in optional.keys() - self.profile.columns}
        leaks = self.leaks
        for variant, count in zip(self.variants, counts.tolist(), strict=True):
            ways = [f"for a {'known' if x in variant.needs else 'new'} {groups[x]}" for x in groups]
            ways += ["for later dates"] * (self.period is not None and variant.question == "time")
            if leaks and leaks[0] in variant.needs:
                ways.append(f"with {listed(leaks)}, filled here as in training")
            elif leaks:
                ways.append(f"without {listed(leaks)}")
            if count and ways:
                verb = "is" if count == 1 else "are"
                notes.append(
                    f"{counted(count, 'row')} {verb} predicted by the model {', '.join(ways)}."
                )
        widths = self.variants[int(counts.argmax())].widths
        return [*notes, widths.sentence(self.level)] if widths else notes


def far_notes(far: Array | None) -> list[str]:
    if far is None:
        return []
    count = int(np.count_nonzero(far != ""))
    return [
        f"{counted(count, 'row')} {'lies' if count == 1 else 'lie'} far outside the training "
        f"range, where the model was never tested. {quoted(FAR_COLUMN)} says in which columns."
    ]
