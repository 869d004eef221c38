"""Every choice behind an analysis, and its versioned JSON."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from bagging_core.errors import InputError
from bagging_core.learners.catalogue import LEARNERS
from bagging_core.modelling.recipe import ESTIMATORS, Recipe
from bagging_core.tables import ReadOptions, TableSetup, stored

FORMAT, VERSION = "bagging-lab-setup", 1
MAX_MEMBERS = 10_000
MAX_BYTES = 2**24
VOTING_RULES = tuple(dict.fromkeys(r for kind in ESTIMATORS.values() for r in kind.voting_rules))


@dataclass(frozen=True)
class Threshold:
    """Of two classes, answer `label` wherever its probability is at least `value`."""

    label: str
    value: float

    def __post_init__(self) -> None:
        if not _is_number(self.value) or not 0 <= self.value <= 1:
            raise InputError(f"The threshold must be from 0 to 1, not {self.value!r:.60}.")


@dataclass(frozen=True)
class Setup:
    reading: ReadOptions = field(default_factory=ReadOptions)
    table: TableSetup = field(default_factory=TableSetup)
    recipe: Recipe = field(default_factory=Recipe)
    # Whether a very wide table may give each member only some of its features.
    subspaces: bool = True
    threshold: Threshold | None = None

    def with_model(self, settings: Mapping[str, Any]) -> "Setup":
        """With these fields of the recipe changed, each checked as it is in a file."""
        recipe = replace(self.recipe, **_model_settings(_plain(settings)))
        subspaces = self.subspaces and "feature_share" not in settings
        return replace(self, recipe=recipe, subspaces=subspaces)

    def with_table(self, ignore: Iterable[str] = (), **choices: Any) -> "Setup":
        """With more columns left out, and those of the table's choices that are not None."""
        given = {name: value for name, value in _plain(choices).items() if value is not None}
        table = self.table
        if table.target is not None and given.get("target", table.target) != table.target:
            table = table.with_target(given["target"])
        entries = {**table.to_dict(), "ignored": [*table.ignored, *ignore]}
        return replace(self, table=TableSetup.from_dict(entries | given))

    def to_dict(self) -> dict[str, Any]:
        threshold = self.threshold
        return {
            "format": FORMAT,
            "version": VERSION,
            "reading": self.reading.to_dict(),
            "table": self.table.to_dict(),
            "model": asdict(self.recipe),
            "subspaces": self.subspaces,
            "threshold": threshold and {"class": threshold.label, "value": threshold.value},
        }

    def to_json(self) -> str:
        return json.dumps(self.to_dict(), indent=2) + "\n"

    @classmethod
    def from_dict(cls, entries: Any) -> "Setup":
        if not isinstance(entries, Mapping) or entries.get("format") != FORMAT:
            raise InputError("This is not a set-up that Bagging Lab saved.")
        if entries.get("version") != VERSION:
            raise InputError(
                f"The set-up has version {entries.get('version')!r:.20}, and this Bagging Lab "
                f"reads version {VERSION}."
            )
        checks: dict[str, stored.Check] = {
            **dict.fromkeys(("format", "version", "reading", "table", "model"), lambda _: True),
            "subspaces": stored.is_flag,
            "threshold": stored.optional(_is_threshold),
        }
        threshold = stored.checked(entries, checks, "set-up").get("threshold")
        return cls(
            ReadOptions.from_dict(entries.get("reading", {})),
            TableSetup.from_dict(entries.get("table", {})),
            Recipe(**_model_settings(entries.get("model", {}))),
            entries.get("subspaces", True),
            threshold and Threshold(threshold["class"], threshold["value"]),
        )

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


def _plain(entries: Mapping[str, Any]) -> dict[str, Any]:
    return {name: v.item() if isinstance(v, np.generic) else v for name, v in entries.items()}


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _is_share(value: Any) -> bool:
    return _is_number(value) and 0 < value <= 1


def _is_whole(low: int, high: int) -> stored.Check:
    return lambda value: type(value) is int and low <= value <= high


def _is_threshold(value: Any) -> bool:
    return (
        isinstance(value, Mapping)
        and set(value) == {"class", "value"}
        and stored.is_text(value["class"])
    )


# What each setting may be, and how to say so. Any other field must have the type of its default.
_ALLOWED: dict[str, tuple[stored.Check, str]] = {
    "learner": (stored.one_of(*LEARNERS), f"one of {', '.join(LEARNERS)}"),
    "complexity": (stored.optional(lambda v: _is_number(v) and 0 <= v <= 1e6), "0 or more"),
    "members": (_is_whole(1, MAX_MEMBERS), f"a whole number from 1 to {MAX_MEMBERS:,}"),
    "bag_size": (stored.either(_is_share, _is_whole(1, 2**31)), "rows, or a share up to 1"),
    "feature_share": (_is_share, "above 0 and at most 1"),
    "split_share": (_is_share, "above 0 and at most 1"),
    "voting": (stored.one_of(*VOTING_RULES), f"one of {', '.join(VOTING_RULES)}"),
    "seed": (_is_whole(0, 2**32 - 1), "a whole number from 0 to 4,294,967,295"),
    "layers": (_is_whole(1, 2), "1 or 2"),
    "min_leaf": (_is_whole(1, 2**31), "a whole number from 1"),
}


def _model_settings(entries: Any) -> dict[str, Any]:
    defaults = {setting.name: setting.default for setting in fields(Recipe)}
    settings = stored.checked(entries, dict.fromkeys(defaults, lambda _: True), "model's settings")
    for name, value in settings.items():
        check, allowed = _ALLOWED.get(name, (None, f"like {defaults[name]!r}"))
        if not (check(value) if check else type(value) is type(defaults[name])):
            raise InputError(f"The setting {name} must be {allowed}, not {value!r:.60}.")
    if settings.get("bag_size") == 1:
        # Nobody means a bag of one row, and some editors save 1.0 as 1.
        settings["bag_size"] = 1.0
    return settings
