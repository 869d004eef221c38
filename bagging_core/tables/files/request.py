"""What a caller wants of a file, as the reader of each format receives it."""

from dataclasses import dataclass

from bagging_core.engine.jobs import Progress
from bagging_core.tables.options import ReadOptions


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
    options: ReadOptions
    progress: Progress
    target: str | None = None
    # Set for rows to predict.
    first: FirstFile | None = None

    @property
    def expected(self) -> tuple[str, ...]:
        return self.first.headings if self.first else ()
