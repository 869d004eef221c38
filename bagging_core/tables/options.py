"""How to read a file, for what the file does not show by itself."""

from dataclasses import dataclass
from typing import Any, Literal

from pydantic import NonNegativeInt

from bagging_core.engine.jobs import Progress
from bagging_core.errors import InputError

Decimal = Literal[".", ","]


@dataclass(frozen=True)
class ReadOptions:
    """None means that the choice is found from the file."""

    sheet: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    # Whether the table's first row holds the column names.
    header: bool | None = None
    # Lines above the table.
    skip_lines: NonNegativeInt | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    # Lines with too few cells are skipped or filled up with blanks. Both skip those with too many.
    ragged: Literal["skip", "fill"] | None = None
    # Keep last rows that look like totals or footnotes.
    keep_footer: bool = False
    # Where only one of two files has a unit and the sizes do not show it: whether 30 means 30%.
    same_unit: bool | None = None


class Ambiguity(InputError):
    """A file that can be read in more than one way.

    `option` names the field of `ReadOptions` that settles it, and `choices` maps a description of
    each way to that field's value.
    """

    def __init__(self, message: str, option: str, choices: dict[str, Any]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (str(self), self.option, self.choices)


@dataclass(frozen=True)
class FirstFile:
    """What the training table tells about a file of new rows, which may be too short to show it."""

    # The header's cells above the columns that the model reads.
    headings: tuple[str, ...]
    has_header: bool
    # The cells of its header's lower rows, such as units.
    subheadings: tuple[str, ...]
    # For a file that is not Unicode.
    encoding: str | None = None


@dataclass(frozen=True)
class Request:
    """What a caller wants of a file, as the reader of each format receives it."""

    options: ReadOptions
    progress: Progress
    target: str | None = None
    # Set for rows to predict.
    first: FirstFile | None = None

    @property
    def expected(self) -> tuple[str, ...]:
        return self.first.headings if self.first else ()
