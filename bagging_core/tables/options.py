"""How to read a file, for what the file does not show by itself."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

from bagging_core.errors import InputError
from bagging_core.tables import stored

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
    skip_lines: int | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    # Lines with too few cells are skipped or filled up with blanks. Both skip those with too many.
    ragged: Literal["skip", "fill"] | None = None
    # Keep last rows that look like totals or footnotes.
    keep_footer: bool = False

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, entries: Any) -> "ReadOptions":
        checks = {
            "sheet": stored.optional(stored.is_text),
            "encoding": stored.optional(stored.is_text),
            "delimiter": stored.optional(stored.is_text),
            "header": stored.optional(stored.is_flag),
            "skip_lines": stored.optional(lambda value: type(value) is int and value >= 0),
            "decimal": stored.optional(stored.one_of(".", ",")),
            "day_first": stored.optional(stored.is_flag),
            "ragged": stored.optional(stored.one_of("skip", "fill")),
            "keep_footer": stored.is_flag,
        }
        return cls(**stored.checked(entries, checks, "reading options"))


class Ambiguity(InputError):
    """A file that can be read in more than one way.

    `option` names the field of `ReadOptions` that settles it, and `choices` maps a description of
    each way to that field's value.
    """

    def __init__(self, message: str, option: str, choices: dict[str, Any]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices
