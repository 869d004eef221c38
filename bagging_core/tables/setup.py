"""The user's choices about a table's columns. All that is left open is found from the data."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

from pydantic import FailFast, PlainSerializer, PositiveInt, ValidateAs

from bagging_core.datasets.dataset import Split, Task
from bagging_core.wording import quoted

# Words are parted by anything but letters and digits, and runs also where those two meet.
Unit = Literal["words", "runs"]
_PATTERNS = {"words": re.compile(r"[^\W_]+"), "runs": re.compile(r"\d+|[^\W\d_]+")}


@dataclass(frozen=True)
class Stem:
    """The parts of an identifier that name a subject, such as S07 in voice_S07_3.wav.

    As in a slice, negative positions count from the end.
    """

    unit: Unit
    start: int
    stop: int | None

    def of(self, identifier: str) -> str:
        return self.of_parts(parts_of(identifier, self.unit))

    def of_parts(self, parts: Sequence[str]) -> str:
        return "_".join(parts[self.start : self.stop])


def subject_name(column: str, stem: Stem | None) -> str:
    """What a sentence calls one of the groups that a column makes."""
    return f"subject in {quoted(column)}" if stem else quoted(column)


def parts_of(identifier: str, unit: Unit) -> list[str]:
    return _PATTERNS[unit].findall(identifier)


Kind = Literal["number", "category", "date", "time of day", "text"]
# Set-ups store a column that leaks the target as "give-away".
Use = Literal["feature", "ignored", "give-away"]
# FailFast, or a file with a million wrong values would have each of them described.
Names = Annotated[tuple[str, ...], FailFast()]


def _read_by_column(choice: Any, to_pairs: Any = dict.items) -> ValidateAs:
    return ValidateAs(Annotated[dict[str, choice], FailFast()], to_pairs)


def _codes_by_column(pairs: Iterable[tuple[str, str]]) -> dict[str, Names]:
    codes: dict[str, Names] = {}
    for column, code in pairs:
        codes[column] = (*codes.get(column, ()), code)
    return codes


# Pairs of a column and a choice, so that they can be hashed. A file has them by column.
Roles = Annotated[tuple[tuple[str, Use], ...], _read_by_column(Use), PlainSerializer(dict)]
Kinds = Annotated[tuple[tuple[str, Kind], ...], _read_by_column(Kind), PlainSerializer(dict)]
Stems = Annotated[tuple[tuple[str, Stem], ...], _read_by_column(Stem), PlainSerializer(dict)]
Codes = Annotated[
    tuple[tuple[str, str], ...],
    _read_by_column(Names, lambda codes: [(name, code) for name in codes for code in codes[name]]),
    PlainSerializer(_codes_by_column),
]


@dataclass(frozen=True)
class TableSetup:
    # A name, or a position from 1. None is the last usable column.
    target: str | PositiveInt | None = None
    task: Task | None = None
    # Columns to leave out. A name that the table lacks is an error, as it may be a typing slip.
    ignored: Names = ()
    # These may name columns that only an earlier file had.
    roles: Roles = ()
    kinds: Kinds = ()
    missing_codes: Codes = ()
    # Whether a value such as -999 stays a number unless it is among those.
    keep_codes: bool = False
    # Columns whose labels are taken as written: "NA" is no missing mark, and "Yes" is not "yes".
    verbatim: Names = ()
    # A column's name, True to find one from the data, or False for none.
    group: str | bool = True
    time: str | bool = True
    # Which rows will be predicted: more like these, later ones, or new subjects. None measures it.
    question: Split | None = None
    # The part of an identifier that names the subject, if that column is the group.
    stems: Stems = ()
    # Whether wild target values stay in the headline.
    keep_extremes: bool = False
    # The column that says how much each row counts.
    weight: str | None = None

    def __post_init__(self) -> None:
        # Equal choices compare and hash alike, in whatever order they were made.
        object.__setattr__(self, "ignored", tuple(sorted(set(self.ignored))))
        for name in ("roles", "kinds", "stems"):
            object.__setattr__(self, name, tuple(sorted(dict(getattr(self, name)).items())))
        object.__setattr__(self, "missing_codes", tuple(sorted(set(self.missing_codes))))
        object.__setattr__(self, "verbatim", tuple(sorted(set(self.verbatim))))

    def with_target(self, column: str) -> "TableSetup":
        """Without the choices that another target rules out."""
        group, time = (True if x == column else x for x in (self.group, self.time))
        weight = None if self.weight == column else self.weight
        choices: dict[str, Any] = {"group": group, "time": time, "weight": weight}
        return replace(self, target=column, task=None, question=None, **choices)

    def with_role(self, column: str, role: Use | None) -> "TableSetup":
        """None leaves the role open again."""
        ignored = tuple(name for name in self.ignored if name != column)
        roles = tuple(pair for pair in self.roles if pair[0] != column)
        return replace(self, ignored=ignored, roles=(*roles, (column, role)) if role else roles)

    def with_kind(self, column: str, kind: Kind) -> "TableSetup":
        return replace(self, kinds=(*self.kinds, (column, kind)))

    def with_missing_code(self, column: str, code: str) -> "TableSetup":
        return replace(self, missing_codes=(*self.missing_codes, (column, code)))

    def codes_by_column(self) -> dict[str, Names]:
        return _codes_by_column(self.missing_codes)
