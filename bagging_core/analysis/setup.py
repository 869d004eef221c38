"""Every choice behind an analysis, and its versioned JSON."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated, Any, get_args

from pydantic import Field

from bagging_core.analysis.decisions import Stakes
from bagging_core.errors import InputError
from bagging_core.evaluation.losses import Metric
from bagging_core.models.mix.effort import EFFORTS, Effort
from bagging_core.models.recipe import Recipe
from bagging_core.predictor.threshold import Threshold
from bagging_core.stored import from_plain, to_plain
from bagging_core.tables import ReadOptions, TableSetup
from bagging_core.wording import listed

FORMAT, VERSION = "bagging-lab-setup", 3
MAX_BYTES = 2**24
AUTO = "auto"


@dataclass(frozen=True)
class Setup:
    reading: ReadOptions = field(default_factory=ReadOptions)
    table: TableSetup = field(default_factory=TableSetup)
    recipe: Annotated[Recipe, Field(alias="model")] = field(default_factory=Recipe)
    # Whether a very wide table may give each member only some of its features.
    subspaces: bool = True
    threshold: Threshold | None = None
    # Where it is set, it chooses the threshold.
    stakes: Stakes | None = None
    # How hard the mix of several learners tries. None is the plain ensemble of `recipe`.
    effort: Effort | None = "normal"
    # What the mix minimises. None is the task's default.
    metric: Metric | None = None

    def with_model(self, settings: Mapping[str, Any]) -> "Setup":
        """With these fields of the recipe changed, each checked as it is in a file."""
        settings, effort, metric = dict(settings), self.effort, self.metric
        if settings.get("learner") == AUTO or settings.keys() & {"effort", "metric"}:
            return self._with_mix(settings)
        if settings.keys() - {"seed"}:
            effort = metric = None
        checked = from_plain(Recipe, settings, "model's settings")
        recipe = replace(self.recipe, **{name: getattr(checked, name) for name in settings})
        subspaces = self.subspaces and "feature_share" not in settings
        return replace(self, recipe=recipe, subspaces=subspaces, effort=effort, metric=metric)

    def _with_mix(self, settings: dict[str, Any]) -> "Setup":
        effort = settings.pop("effort", self.effort or "normal")
        metric = settings.pop("metric", self.metric)
        if settings.get("learner") == AUTO:
            del settings["learner"]
        if others := sorted(settings.keys() - {"seed"}):
            raise InputError(
                f"The learner {AUTO}, which alone has an effort and a metric, chooses its own "
                f"members and bags. Leave out {listed(others)}, or name a learner and neither."
            )
        if effort not in EFFORTS:
            raise InputError(f"The effort must be one of {', '.join(EFFORTS)}, not {effort!r:.60}.")
        if metric not in (None, *(metrics := get_args(Metric))):
            raise InputError(f"The metric must be one of {', '.join(metrics)}, not {metric!r:.60}.")
        recipe = Recipe(seed=self.recipe.seed)
        mix = replace(self, recipe=recipe, subspaces=True, effort=effort, metric=metric)
        return mix.with_model(settings)

    def with_table(self, ignore: Iterable[str] = (), **choices: Any) -> "Setup":
        """With more columns left out, and those of the table's choices that are not None."""
        given = {name: value for name, value in choices.items() if value is not None}
        table = self.table
        if table.target is not None and given.get("target", table.target) != table.target:
            table = table.with_target(given["target"])
        if any(given[x] != getattr(table, x) for x in given.keys() & {"group", "time"}):
            table = replace(table, question=None)
        entries = {**to_plain(table), "ignored": [*table.ignored, *ignore]}
        return replace(self, table=from_plain(TableSetup, entries | given, "set-up"))

    def to_dict(self) -> dict[str, Any]:
        entries = to_plain(self)
        mix = {name: entries.pop(name) for name in ("effort", "metric")}
        if self.effort:
            entries["model"] = {"learner": AUTO, **mix, "seed": self.recipe.seed}
        return {"format": FORMAT, "version": VERSION, **entries}

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2) + "\n"

    @classmethod
    def from_dict(cls, entries: Any) -> "Setup":
        if not isinstance(entries, Mapping) or entries.get("format") != FORMAT:
            raise InputError("This is not a set-up that Bagging Lab saved.")
        if entries.get("version") not in range(1, VERSION + 1):
            raise InputError(
                f"The set-up has version {entries.get('version')!r:.20}, and this Bagging Lab "
                f"reads versions up to {VERSION}."
            )
        choices = {name: entries[name] for name in entries if name not in ("format", "version")}
        model = choices.get("model")
        if isinstance(model, Mapping) and model.get("learner") == AUTO:
            return from_plain(cls, choices | {"model": {}}, "set-up").with_model(model)
        return from_plain(cls, {**choices, "effort": None}, "set-up")

    @classmethod
    def from_json(cls, text: str | bytes) -> "Setup":
        if len(text) > MAX_BYTES:
            raise InputError("This file is too large to be a set-up.")
        try:
            entries = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise InputError("The set-up is not valid JSON.") from error
        return cls.from_dict(entries)

    @classmethod
    def load(cls, path: str | Path) -> "Setup":
        try:
            with Path(path).open("rb") as file:
                return cls.from_json(file.read(MAX_BYTES + 1))
        except OSError as error:
            raise InputError(f"The set-up {path} cannot be read: {error.strerror}.") from error
