"""The user's choices about a table's columns. All that is left open is found from the data."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

from bagging_core.datasets.dataset import Task
from bagging_core.tables import stored

Kind = Literal["number", "category", "date", "time of day", "text"]
Use = Literal["feature", "ignored"]


@dataclass(frozen=True)
class TableSetup:
    # A name, or a position from 1. None is the last usable column.
    target: str | int | None = None
    task: Task | None = None
    # Columns to leave out. A name that the table lacks is an error, as it may be a typing slip.
    ignored: tuple[str, ...] = ()
    # Pairs of a column and a choice. These may name columns that only an earlier file had.
    roles: tuple[tuple[str, Use], ...] = ()
    kinds: tuple[tuple[str, Kind], ...] = ()
    missing_codes: tuple[tuple[str, str], ...] = ()
    # Columns whose labels are taken as written: "NA" is no missing mark, and "Yes" is not "yes".
    verbatim: tuple[str, ...] = ()
    # A column's name, True to find one from the data, or False for none.
    group: str | bool = True
    time: str | bool = True

    def __post_init__(self) -> None:
        # Equal choices compare and hash alike, in whatever order they were made.
        object.__setattr__(self, "ignored", tuple(sorted(set(self.ignored))))
        object.__setattr__(self, "roles", tuple(sorted(dict(self.roles).items())))
        object.__setattr__(self, "kinds", tuple(sorted(dict(self.kinds).items())))
        object.__setattr__(self, "missing_codes", tuple(sorted(set(self.missing_codes))))
        object.__setattr__(self, "verbatim", tuple(sorted(set(self.verbatim))))

    def with_target(self, column: str) -> "TableSetup":
        """Without the choices that another target rules out."""
        group, time = (True if x == column else x for x in (self.group, self.time))
        return replace(self, target=column, task=None, group=group, time=time)

    def with_role(self, column: str, role: Use) -> "TableSetup":
        ignored = tuple(name for name in self.ignored if name != column)
        return replace(self, ignored=ignored, roles=(*self.roles, (column, role)))

    def with_kind(self, column: str, kind: Kind) -> "TableSetup":
        return replace(self, kinds=(*self.kinds, (column, kind)))

    def with_missing_code(self, column: str, code: str) -> "TableSetup":
        return replace(self, missing_codes=(*self.missing_codes, (column, code)))

    def with_missing_codes(self, column: str, codes: Iterable[str]) -> "TableSetup":
        """With these as the column's only codes."""
        others = (pair for pair in self.missing_codes if pair[0] != column)
        return replace(self, missing_codes=(*others, *((column, code.strip()) for code in codes)))

    def codes_by_column(self) -> dict[str, tuple[str, ...]]:
        codes: dict[str, tuple[str, ...]] = {}
        for column, code in self.missing_codes:
            codes[column] = (*codes.get(column, ()), code)
        return codes

    def to_dict(self) -> dict[str, Any]:
        return {
            "target": self.target,
            "task": self.task,
            "ignored": list(self.ignored),
            "roles": dict(self.roles),
            "kinds": dict(self.kinds),
            "missing_codes": {name: list(codes) for name, codes in self.codes_by_column().items()},
            "verbatim": list(self.verbatim),
            "group": self.group,
            "time": self.time,
        }

    @classmethod
    def from_dict(cls, entries: Any) -> "TableSetup":
        checks = {
            "target": stored.optional(stored.either(stored.is_text, stored.is_position)),
            "task": stored.optional(stored.one_of(*get_args(Task))),
            "ignored": stored.list_of(stored.is_text),
            "roles": stored.by_column(stored.one_of(*get_args(Use))),
            "kinds": stored.by_column(stored.one_of(*get_args(Kind))),
            "missing_codes": stored.by_column(stored.list_of(stored.is_text)),
            "verbatim": stored.list_of(stored.is_text),
            "group": stored.either(stored.is_text, stored.is_flag),
            "time": stored.either(stored.is_text, stored.is_flag),
        }
        choices = stored.checked(entries, checks, "table's set-up")
        codes: Mapping[str, list[str]] = choices.get("missing_codes", {})
        choices["missing_codes"] = [(name, code) for name in codes for code in codes[name]]
        return cls(**choices)
