"""The one result that the page, the terminal, the report and Python all show.

The modules that put it into words and pictures import it, so its methods import them late.
"""

import re
import warnings
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from scipy import stats

from bagging_core.analysis.classes import confusion, has_rare_class
from bagging_core.analysis.decisions import Decision, Stakes, decision_sentence, make_decision
from bagging_core.analysis.explain.importance import MAX_COLUMNS
from bagging_core.analysis.scenarios import Screening
from bagging_core.analysis.scoring import Score, SizeCurve, Tested, size_curve
from bagging_core.analysis.setup import AUTO, Setup
from bagging_core.arrays import Floats, Ints
from bagging_core.audit.preparing import Prepared
from bagging_core.audit.shift import Profile, profile_of
from bagging_core.datasets.dataset import Dataset, Task
from bagging_core.engine.jobs import Deferred, Progress, part, silent, steps
from bagging_core.engine.sampling import at_most
from bagging_core.errors import InputError
from bagging_core.evaluation.cross_validation import CrossValidation
from bagging_core.evaluation.intervals import Comparison, Estimate
from bagging_core.evaluation.losses import rarest_class, resolve_metric
from bagging_core.evaluation.measures import MEASURES, measured, measured_lead
from bagging_core.evaluation.residuals import LEVEL, Residuals, held_out_residuals
from bagging_core.exports.saving import saving
from bagging_core.models.plan import Plan
from bagging_core.models.protocol import KindResult
from bagging_core.models.ranges import fit_ranges
from bagging_core.predictor.background import make_background, rows_to_summarise
from bagging_core.predictor.period import Period, period_of, prediction_widths
from bagging_core.predictor.predictor import Label, Predictions, Predictor, Variant
from bagging_core.predictor.privacy import rows_warning
from bagging_core.predictor.reasons import Reasons, check_count
from bagging_core.predictor.saved.file import model_bytes
from bagging_core.predictor.threshold import Threshold, check_class, check_threshold, even_threshold
from bagging_core.predictor.totals import held_out_misses
from bagging_core.stored import from_plain
from bagging_core.tables.files.reading import Source
from bagging_core.tables.schema import Schema
from bagging_core.tables.table import Table, with_free_names
from bagging_core.wording import counted, quoted, score_text

if TYPE_CHECKING:
    from bagging_core.analysis.forecasting import Backtest
    from bagging_core.analysis.summary.content import Summary

# Up to this share, the rarer class leads with its ranking where accuracy shows nothing.
LESS_COMMON = 0.35
SKEWED = 1.0


@dataclass(frozen=True)
class Finding:
    """One sentence of the verdict, as plain text that may hold the user's names and labels."""

    text: str
    # Whether it is a reason not to take the headline at face value.
    caution: bool = False
    is_headline: bool = False
    # Where the text quotes single rows, the same without them.
    without_rows: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """What `analyze` returns. Whatever costs time is computed when it is first asked for."""

    table: Table
    screening: Screening
    # With the table's choices as they were resolved, so that it can be saved for a later file.
    setup: Setup
    plan: Plan
    # The first is the headline.
    tested: tuple[Tested, ...]
    measure_importance: Deferred[dict[str, Estimate]]
    # The classes as the values that the target holds, such as whole numbers.
    labels: tuple[Label, ...] | None

    @cached_property
    def key(self) -> Hashable:
        """What stands for this analysis in a cache."""
        return self.table.name, self.table.digest, repr(self.setup), self.is_mixed

    @property
    def prepared(self) -> Prepared:
        return self.screening.prepared

    @property
    def data(self) -> Dataset:
        return self.screening.data

    @property
    def table_rows(self) -> Ints:
        """The table's row, from 0, behind each row of `data`."""
        return self.prepared.rows[self.screening.rows]

    @property
    def validation(self) -> CrossValidation:
        return self.tested[0].validation

    @property
    def scores(self) -> tuple[Score, ...]:
        return tuple(tested.score for tested in self.tested)

    @property
    def rows(self) -> int:
        return self.table.n_rows

    @property
    def rows_used(self) -> int:
        return self.prepared.dataset.n_rows

    @property
    def task(self) -> Task:
        return self.data.task

    @property
    def classes(self) -> tuple[str, ...] | None:
        return self.data.classes

    @property
    def metric(self) -> str:
        return "r2" if self.classes is None else "accuracy"

    @property
    def used(self) -> tuple[str, ...]:
        return self.data.columns

    @property
    def headline(self) -> Score:
        return self.tested[0].score

    @property
    def leaking(self) -> tuple[str, ...]:
        return self.screening.leaking

    @property
    def doubted(self) -> tuple[str, ...]:
        """The columns that a nearly perfect score rests on. The last score is without them."""
        return tuple(name for name in self.tested[-1].scenario.without if name not in self.leaking)

    def has_leaks(self, tested: Tested) -> bool:
        """Whether it reads columns that the headline leaves out as leaks."""
        return not set(self.screening.left_out) <= set(tested.scenario.without)

    @property
    def positive(self) -> int:
        """The position of the class that a threshold is about, or 0 for a number."""
        rule = self.setup.stakes or self.setup.threshold
        if rule is None or self.classes is None:
            return rarest_class(self.data) if self.classes else 0
        return self.classes.index(rule.label)

    @cached_property
    def decision(self) -> Decision | None:
        return make_decision(self.validation, self.setup.stakes) if self.setup.stakes else None

    @property
    def threshold(self) -> Threshold | None:
        """The one that the user set, or that follows from their costs."""
        decision = self.decision
        if decision and decision.stakes.budget is None and len(self.classes or ()) == 2:
            return Threshold(decision.stakes.label, decision.threshold)
        return self.setup.threshold

    @property
    def is_mixed(self) -> bool:
        return self.tested[0].improves_on_ensemble

    @property
    def is_final(self) -> bool:
        """False while the bagged trees stand in for the model that was asked for."""
        return self.is_mixed or self.setup.effort is None

    @property
    def kinds(self) -> tuple[KindResult, ...]:
        """Those of the mix; none for a plain ensemble."""
        return self.tested[0].kinds

    @cached_property
    def curve(self) -> SizeCurve:
        return size_curve(self.tested[0].ensemble)

    @cached_property
    def residuals(self) -> Residuals:
        return held_out_residuals(self.validation)

    @cached_property
    def ranks_first(self) -> bool:
        """Whether to lead with how well the rows of the rarer of two classes are ranked."""
        if len(self.classes or ()) != 2 or not self.tested[0].measures["auc"].low > 0.5:
            return False
        is_hidden = has_rare_class(self.data, LESS_COMMON) and not self.headline.lead.low > 0
        return bool(has_rare_class(self.data) or is_hidden)

    @cached_property
    def is_skewed(self) -> bool:
        return self.classes is None and bool(
            abs(stats.skew(self.data.y / self.data.y.std())) > SKEWED
        )

    @property
    def leading_measure(self) -> str | None:
        """The key of the measure that the verdict leads with, if not accuracy or R²."""
        if self.is_mixed and self.setup.metric == "mae":
            return "mean_absolute_error"
        return "auc" if self.ranks_first else None

    def leading(self, validation: CrossValidation) -> tuple[Estimate, str]:
        """A result in the measure that leads the verdict, and as text."""
        if key := self.leading_measure:
            found = measured(validation, key)
            return found, MEASURES[key].text(found.mean)
        return validation.score, score_text(validation.score.mean, self.task)

    @cached_property
    def gains(self) -> dict[str, Comparison]:
        """What bagging adds to one model, and mixing to that, in the measure that leads."""
        tested, key = self.tested[0], self.leading_measure
        gains = {"bagging": measured_lead(tested.ensemble, tested.single, key)}
        if self.is_mixed:
            gains["mixing"] = measured_lead(tested.validation, tested.ensemble, key)
        return gains

    def beside_headline(self, **differences: object) -> Score | None:
        """The score whose scenario differs from the headline's in just these ways."""
        names = ("split", "without", "known_groups", "with_extremes")
        wanted = {name: getattr(self.headline, name) for name in names} | differences
        alike = (x for x in self.scores if all(getattr(x, k) == v for k, v in wanted.items()))
        return next(alike, None)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        from bagging_core.analysis.findings import findings

        return findings(self)

    @property
    def method_notes(self) -> tuple[str, ...]:
        """What was done to the table and the settings on the way to the verdict."""
        notes = [
            f"For the bagged trees alone: {note}" if self.is_mixed else note
            for note in self.plan.notes
        ]
        if len(self.used) > MAX_COLUMNS:
            notes.append(
                f"Importance is measured for the {MAX_COLUMNS} columns that look most useful in "
                "each fold's training rows; the others count as 0."
            )
        if self.decision:
            notes.append(decision_sentence(self.decision))
        elif threshold := self.threshold:
            answer = "balanced vote" if self.plan.recipe.balanced else "likelier class"
            accuracy = score_text(confusion(self.validation, threshold).accuracy, self.task)
            notes.append(
                f"Predictions answer {quoted(threshold.label)} from a probability of "
                f"{threshold.value:.0%} up, which is right for {accuracy} of held-out rows. The "
                f"scores above are for the {answer}."
            )
        return (*notes, *self.prepared.notes)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*(finding.text for finding in self.findings), *self.method_notes)

    @property
    def importance(self) -> dict[str, float]:
        return {name: value.mean for name, value in self.measure_importance().items()}

    @cached_property
    def summarise(self) -> "Deferred[Summary]":
        from bagging_core.analysis.summary.content import summarise

        # Of a copy, or the analysis would refer to itself and outlive its last use.
        return Deferred(partial(summarise, replace(self)))

    @property
    def summary(self) -> "Summary":
        """The key numbers, the drivers and the segments."""
        return self.summarise()

    def what_if(
        self, changes: Mapping[str, object], segment: int | None = None
    ) -> dict[str, float]:
        """The mean prediction, or probability of the positive class, "before" and "after" these
        columns get these values. `segment`, from 0, keeps to the rows of one of the summary's.
        """
        from bagging_core.analysis.summary.what_if import what_if

        segments = () if segment is None else self.summary.segments
        if segment not in (None, *range(len(segments))):
            raise InputError(
                f"The summary has {counted(len(segments), 'segment')}, counted from 0. There is "
                f"no segment {segment!r:.60}."
            )
        found = what_if(self, changes, None if segment is None else segments[int(segment)])
        return {"before": found.before, "after": found.after}

    def final_model(self, progress: Progress = silent) -> Any:
        """The headline's model on every row."""
        return self.tested[0].model(progress)

    def predictor(self, progress: Progress = silent, with_leaks: bool = False) -> Predictor:
        """`with_leaks` adds the models for whoever asks for the leaks that were left out."""
        from bagging_core.analysis.findings import promise
        from bagging_core.analysis.forecasting import why_no_forecast

        schema = self.screening.schema
        usable = [tested for tested in self.tested if tested.scenario.needs is not None]
        usable = [tested for tested in usable if with_leaks or not self.has_leaks(tested)]
        variants = tuple(_variant(tested, schema, step) for tested, step in steps(usable, progress))
        threshold = self.threshold or even_threshold(self.data)
        return Predictor(
            schema,
            self.setup.reading,
            variants,
            self.labels,
            threshold,
            self._profile,
            self._background,
            self.decision.selection if self.decision else None,
            self.positive,
            promise(self),
            self.prepared.weight,
            self._period,
            answers_by_vote=self.answers_by_vote,
            no_forecast=why_no_forecast(self) or "",
        )

    @property
    def answers_by_vote(self) -> bool:
        return self.plan.recipe.balanced and not self.is_mixed and self.threshold is None

    def model_file(self, progress: Progress = silent) -> bytes:
        """What `load_model` reads."""
        predictor = self.predictor(part(progress, 0, 0.5), with_leaks=True)
        if not predictor.no_forecast:
            predictor = replace(
                predictor, forecaster=self.backtest(part(progress, 0.5, 1)).forecaster
            )
        return model_bytes(predictor, self.prepared.whole)

    @cached_property
    def backtest(self) -> "Deferred[Backtest]":
        """The model that forecasts, with its past forecasts."""
        from bagging_core.analysis.forecasting import run_backtest

        return Deferred(partial(run_backtest, replace(self)))

    def forecast(self, horizon: int, *, level: float = LEVEL) -> pd.DataFrame:
        """Each series' next `horizon` steps, with intervals; notes are in `attrs["notes"]`.

        A step is the table's own, such as a day. Columns whose future is unknown are done without.
        """
        return self.backtest().forecaster.forecast(self.screening.schema, horizon, level).frame

    @cached_property
    def _profile(self) -> Profile:
        return profile_of(self.prepared.whole, self.prepared.time_column)

    @cached_property
    def _period(self) -> Period | None:
        later = [x.validation for x in self.tested if x.scenario.data.split == "time"]
        return period_of(later[0]) if later else None

    @cached_property
    def _background(self) -> Floats:
        schema = self.screening.schema
        rows = at_most(self.screening.rows, rows_to_summarise(len(schema.features)))
        headline = _variant(self.tested[0], schema, silent)
        return make_background(self.prepared.matrix(rows), schema.features, headline.outputs)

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
        predictor = self.predictor(with_leaks=bool(use)).using(use)
        return predictor.predict(source, reasons=reasons, level=level, by=by, **reading)

    def with_threshold(self, threshold: Threshold | None) -> Self:
        """The same fits, with another rule for predictions."""
        check_threshold(threshold, self.data)
        return replace(self, setup=replace(self.setup, threshold=threshold, stakes=None))

    def with_stakes(self, stakes: Stakes) -> Self:
        """The same fits, with the rows to pick chosen by these."""
        check_class(stakes.label, self.data.target, self.data.classes)
        return replace(self, setup=replace(self.setup, threshold=None, stakes=stakes))

    def held_out_rows(self, without: int | None = None) -> Predictions:
        """The table's rows, with their number and the probabilities of models that did not train
        on them. Rows that no fold tested, as the earliest are by time, are marked as unscored.

        `without` is the position of a class whose rows are left off.
        """
        held, classes, rows = self.validation.held_out, self.classes or (), self.table_rows
        outputs = np.full((len(rows), held.outputs.shape[1]), np.nan, held.outputs.dtype)
        outputs[held.rows] = held.outputs
        is_listed = self.data.y != without
        rows, outputs = rows[is_listed], outputs[is_listed]
        ours: dict[str, Any] = {"row": rows + 1}
        ours |= {f"probability_{label}": outputs[:, place] for place, label in enumerate(classes)}
        ours |= self.decision.selection.columns(outputs[:, self.positive]) if self.decision else {}
        notes: tuple[str, ...] = ()
        if unscored := int(np.isnan(outputs[:, 0]).sum()):
            ours["scored"] = scored = ~np.isnan(outputs[:, 0])
            if self.decision:
                ours["rank"] = pd.arrays.IntegerArray(ours["rank"], ~scored)
                ours["selected"] &= scored
            why = "only a sample of the rows was tested"
            if (
                self.data.split == "time"
                and not np.isin(self.validation.folds[0][0], held.rows).any()
            ):
                why = "the earliest rows have none before them to learn from"
            notes = (f"The list ends with {counted(unscored, 'unscored row')}: {why}.",)
        added = pd.DataFrame(with_free_names(ours, self.table.columns))
        return Predictions(self.table.take(rows), added, notes)

    def ranked_reasons(
        self,
        position: int,
        count: int,
        n_rows: int | None = None,
        progress: Progress = silent,
        not_yet: bool = False,
    ) -> Reasons:
        """For `held_out_rows` as ranked by the class at `position`, or for the first `n_rows`."""
        from bagging_core.analysis.explain.rows import held_out_reasons

        held = self.held_out_rows(position if not_yet else None)
        scored = held.order(position)[: held.added.iloc[:, 1].count()]
        rows = held.added.iloc[scored[:n_rows], 0].to_numpy() - 1
        predictor = self.predictor(part(progress, 0, 0.1))
        return held_out_reasons(self, predictor, rows, position, count, part(progress, 0.1, 1))

    def to_dict(self) -> dict[str, Any]:
        measure = self.leading_measure or self.metric
        return {
            "rows": self.rows,
            "rows_used": self.rows_used,
            "target": self.data.target,
            "task": self.task,
            "classes": None if self.classes is None else list(self.classes),
            "metric": self.metric,
            "used": list(self.used),
            "group": self.prepared.group_column,
            "time": self.prepared.time_column,
            "weight": self.setup.table.weight,
            "gives_away": list(self.leaking),
            "extreme_rows": (self.prepared.rows[self.screening.extremes] + 1).tolist(),
            "scores": [tested.to_dict() for tested in self.tested],
            "learner": AUTO if self.is_mixed else self.plan.recipe.learner,
            "minimises": resolve_metric(self.setup.metric, self.task) if self.is_mixed else None,
            "kinds": [
                {
                    "name": x.name,
                    "alone": x.alone.score.mean,
                    "bagged": x.bagged.score.mean,
                    "weight": x.weight,
                }
                for x in self.kinds
            ],
            "gains": {
                name: {"measure": measure, "gain": gain.mean, "interval": gain.ends}
                for name, gain in self.gains.items()
            },
            "decision": self.decision.to_dict() if self.decision else None,
            "enough_members": self.curve.enough,
            "importance": self.importance,
            "drivers": [{"columns": list(x.columns), "text": x.text} for x in self.summary.drivers],
            "segments": [
                {"rule": x.rule, "rows": len(x.rows), "mean": x.mean} for x in self.summary.segments
            ],
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return "\n".join(self.notes)

    def write_report(self, path: str | Path, *, rows: bool = False, title: str = "") -> None:
        """One HTML file that opens offline. It shows single rows only with `rows`."""
        from bagging_core.analysis.report import report

        content = report(self, rows, str(title or ""))
        with saving(path) as stream:
            stream.write(content)

    def save_model(self, path: str | Path) -> None:
        """A file for `load_model`, `bagging-lab predict` and the page.

        It holds no training row, unless the learner needs them, and then a warning says so.
        """
        content = self.model_file()
        with saving(path) as stream:
            stream.write(content)
        if warning := rows_warning(self.predictor()):
            warnings.warn(warning, stacklevel=2)

    def explain(
        self,
        source: Source,
        progress: Progress = silent,
        *,
        use: Iterable[str] = (),
        **reading: Any,
    ) -> pd.DataFrame:
        """For each row, "baseline" and each used column's contribution to its prediction."""
        return self.predictor(with_leaks=bool(use)).explain(source, progress, use=use, **reading)

    def decide(
        self,
        *,
        hit: float = 0,
        false_alarm: float = 0,
        miss: float = 0,
        budget: int | None = None,
        positive: object = None,
    ) -> Self:
        """The same analysis, whose predictions also pick rows of the class `positive`.

        Give what a hit is worth and what a false alarm and a miss cost, or a budget of rows.
        """
        amounts = {"hit": hit, "false_alarm": false_alarm, "miss": miss, "budget": budget}
        return self.with_stakes(
            from_plain(Stakes, {"class": self._class(positive), **amounts}, "stakes")
        )

    def ranked(
        self,
        source: Source | None = None,
        positive: object = None,
        *,
        reasons: int = 0,
        not_yet: bool = False,
    ) -> pd.DataFrame:
        """New rows with their predictions, or the table's own, with the likeliest first.

        `not_yet` leaves off the table's own rows that already have the class.
        """
        label = self._class(positive)
        position = (self.classes or ()).index(label)
        if source is None:
            check_count(reasons)
            ranked = self.held_out_rows(position if not_yet else None).ranked(position)
            if reasons:
                ranked = ranked.with_reasons(
                    self.ranked_reasons(position, reasons, not_yet=not_yet)
                )
            ranked.frame.attrs["notes"] = ranked.sentences
            return ranked.frame
        if not_yet:
            raise InputError("not_yet is for the table's own rows, whose class is known.")
        predicted = self.predict(source, reasons=reasons)
        ours = re.compile(f"probability_{re.escape(label)}(_new)*")
        column = [name for name in predicted if ours.fullmatch(str(name))][-1]
        return predicted.sort_values(column, ascending=False, kind="stable")

    def _class(self, label: object) -> str:
        """The name of the class that is given by its name or its value; by default, the rarest."""
        names = dict(zip(self.labels or (), self.classes or (), strict=True))
        name = names.get(label, str(label))  # type: ignore[call-overload]
        name = self.classes[self.positive] if label is None and self.classes else name
        check_class(name, self.data.target, self.data.classes)
        return name

    def _repr_html_(self) -> str:
        from bagging_core.analysis.report import first_page

        # In a frame, so that its style does not reach the notebook.
        return (
            f'<iframe sandbox="" srcdoc="{escape(first_page(self))}" title="The summary" '
            'style="width: 100%; height: 1000px; border: 0"></iframe>'
        )


def _variant(tested: Tested, schema: Schema, progress: Progress) -> Variant:
    if tested.postponed:
        tested, progress = tested.postponed(part(progress, 0, 0.9)), part(progress, 0.9, 1)
    data = tested.scenario.data
    places = {feature: place for place, feature in enumerate(schema.features)}
    widths = None if data.classes else prediction_widths(tested.validation)
    return Variant(
        tuple(places[feature] for feature in data.features),
        tested.scenario.needs or (),
        tested.model(progress),
        widths,
        tested.score.bagged,
        fit_ranges(data),
        data.split,
        misses=held_out_misses(tested.validation, widths),
    )
