"""The one result that the page, the terminal, the report and Python all show."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from bagging_core.analysis.classes import confusion
from bagging_core.analysis.decisions import Stakes, decision_sentence
from bagging_core.analysis.evidence import Evidence
from bagging_core.analysis.explain.importance import MAX_COLUMNS
from bagging_core.analysis.explain.rows import held_out_reasons
from bagging_core.analysis.finding import Finding
from bagging_core.analysis.findings import findings, promise
from bagging_core.analysis.scoring import Tested
from bagging_core.analysis.setup import AUTO
from bagging_core.arrays import Array, Floats
from bagging_core.engine.jobs import Deferred, Progress, part, silent, steps
from bagging_core.engine.sampling import at_most
from bagging_core.evaluation.intervals import Estimate
from bagging_core.evaluation.residuals import held_out_residuals
from bagging_core.predictor.background import make_background, rows_to_summarise
from bagging_core.predictor.labels import Label
from bagging_core.predictor.predictor import Predictions, Predictor, Variant
from bagging_core.predictor.reasons import Reasons
from bagging_core.predictor.saved.file import model_bytes
from bagging_core.predictor.shift import Profile, profile_of
from bagging_core.predictor.threshold import Threshold, check_class, check_threshold, even_threshold
from bagging_core.tables.files.reading import Source
from bagging_core.tables.schema import Schema
from bagging_core.tables.table import with_free_names
from bagging_core.wording import quoted, score_text


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Evidence):
    """The verdict on a table. Whatever else costs time is computed when first asked for."""

    measure_importance: Deferred[dict[str, Estimate]]
    # The classes as the values that the target holds, such as whole numbers.
    labels: tuple[Label, ...] | None

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return findings(self)

    @property
    def method_notes(self) -> tuple[str, ...]:
        """What was done to the table and the settings on the way to the verdict."""
        notes = [
            f"For the bagged trees alone: {note}" if self.kinds else note
            for note in self.plan.notes
        ]
        if len(self.used) > MAX_COLUMNS:
            notes.append(
                f"Importance is measured for the {MAX_COLUMNS} columns that look most useful in "
                "each fold's training rows; the others count as 0."
            )
        if self.decision:
            notes.append(decision_sentence(self.decision, self.data.n_rows))
        elif threshold := self.threshold:
            accuracy = score_text(confusion(self.validation, threshold).accuracy, self.task)
            notes.append(
                f"Predictions answer {quoted(threshold.label)} from a probability of "
                f"{threshold.value:.0%} up, which is right for {accuracy} of held-out rows. The "
                "scores above are for the likelier class."
            )
        return (*notes, *self.prepared.notes)

    @property
    def notes(self) -> tuple[str, ...]:
        return (*(finding.text for finding in self.findings), *self.method_notes)

    @property
    def importance(self) -> dict[str, float]:
        return {name: value.mean for name, value in self.measure_importance().items()}

    def final_model(self, progress: Progress = silent) -> Any:
        """The headline's model on every row."""
        return self.tested[0].model(progress)

    def predictor(self, progress: Progress = silent) -> Predictor:
        schema = self.screening.schema
        usable = [tested for tested in self.tested if tested.scenario.needs is not None]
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
        )

    def model_file(self, progress: Progress = silent) -> bytes:
        """What `load_model` reads."""
        return model_bytes(self.predictor(progress), self.prepared.dataset)

    @cached_property
    def _profile(self) -> Profile:
        data = self.prepared.dataset
        return profile_of(data, self.prepared.time_column)

    @cached_property
    def _background(self) -> Floats:
        schema = self.screening.schema
        rows = at_most(self.screening.rows, rows_to_summarise(len(schema.features)))
        headline = _variant(self.tested[0], schema, silent)
        return make_background(self.prepared.matrix(rows), schema.features, headline.outputs)

    def predict(self, source: Source, *, reasons: int = 0, **reading: Any) -> pd.DataFrame:
        """The rows of a file or frame with their predictions; notes are in `attrs["notes"]`.

        `reasons` adds so many of each row's largest contributions, in words. `reading` takes
        options for this file alone, such as `sheet="March"`.
        """
        return self.predictor().predict(source, reasons=reasons, **reading)

    def with_threshold(self, threshold: Threshold | None) -> Self:
        """The same fits, with another rule for predictions."""
        check_threshold(threshold, self.data)
        return replace(self, setup=replace(self.setup, threshold=threshold, stakes=None))

    def with_stakes(self, stakes: Stakes) -> Self:
        """The same fits, with the rows to pick chosen by these."""
        check_class(stakes.label, self.data.target, self.data.classes)
        return replace(self, setup=replace(self.setup, threshold=None, stakes=stakes))

    def held_out_rows(self) -> Predictions:
        """The table's tested rows, with their number and the probabilities of models that did not
        train on them.
        """
        held, classes = self.validation.held_out, self.classes or ()
        order = np.argsort(held.rows)
        rows, outputs = self.table_rows[held.rows[order]], held.outputs[order]
        ours: dict[str, Array] = {"row": rows + 1}
        ours |= {f"probability_{label}": outputs[:, place] for place, label in enumerate(classes)}
        ours |= self.decision.selection.columns(outputs[:, self.positive]) if self.decision else {}
        added = pd.DataFrame(with_free_names(ours, self.table.columns))
        return Predictions(self.table.take(rows), added)

    def ranked_reasons(
        self, position: int, count: int, n_rows: int | None = None, progress: Progress = silent
    ) -> Reasons:
        """For `held_out_rows` as ranked by the class at `position`, or for the first `n_rows`."""
        held = self.held_out_rows()
        rows = held.added.iloc[held.order(position)[:n_rows], 0].to_numpy() - 1
        predictor = self.predictor(part(progress, 0, 0.1))
        return held_out_reasons(self, predictor, rows, position, count, part(progress, 0.1, 1))

    def to_dict(self) -> dict[str, Any]:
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
            "gives_away": list(self.leaking),
            "extreme_rows": (self.prepared.rows[self.screening.extremes] + 1).tolist(),
            "scores": [tested.to_dict() for tested in self.tested],
            "learner": AUTO if self.kinds else self.plan.recipe.learner,
            "kinds": [
                {
                    "name": x.name,
                    "alone": x.alone.score.mean,
                    "bagged": x.bagged.score.mean,
                    "weight": x.weight,
                }
                for x in self.kinds
            ],
            "decision": self.decision.to_dict() if self.decision else None,
            "enough_members": self.curve.enough,
            "importance": self.importance,
            "notes": list(self.notes),
        }

    def __repr__(self) -> str:
        return "\n".join(self.notes)


def _variant(tested: Tested, schema: Schema, progress: Progress) -> Variant:
    data = tested.scenario.data
    places = {feature: place for place, feature in enumerate(schema.features)}
    return Variant(
        tuple(places[feature] for feature in data.features),
        tested.scenario.needs or (),
        tested.model(progress),
        None if data.classes else held_out_residuals(tested.validation).widths,
        tested.score.bagged,
    )
