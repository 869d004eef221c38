"""The part of an identifier that names a subject, such as S07 in voice_S07_3.wav."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from bagging_core.wording import quoted

# Words are parted by anything but letters and digits, and runs also where those two meet.
Unit = Literal["words", "runs"]
_PATTERNS = {"words": re.compile(r"[^\W_]+"), "runs": re.compile(r"\d+|[^\W\d_]+")}


@dataclass(frozen=True)
class Stem:
    """A slice of an identifier's parts. As in Python, negative positions count from the end."""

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
