"""One sentence of the verdict."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    # Plain text, which may hold the user's names and labels.
    text: str
    # Whether it is a reason not to take the headline at face value.
    caution: bool = False
    is_headline: bool = False
    # Where the text quotes single rows, the same without them.
    without_rows: str | None = None
