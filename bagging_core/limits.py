"""The largest inputs that are accepted. An operator sets each with an environment variable."""

import os
from dataclasses import dataclass

from bagging_core.errors import InputError


@dataclass(frozen=True)
class Limit:
    variable: str
    default: int
    unit: str

    @property
    def value(self) -> int:
        if (setting := os.environ.get(self.variable)) is None:
            return self.default
        if not setting.isdecimal() or int(setting) < 1:
            raise InputError(f"{self.variable} must be a whole number above 0, not {setting!r}.")
        return int(setting)

    def check(self, amount: float, subject: str) -> None:
        """Refuse an amount past the limit. `subject` starts the sentence: "The file"."""
        if amount > self.value:
            raise InputError(
                f"{subject} is past the limit of {self.value:,} {self.unit} ({self.variable})."
            )


FILE_MB = Limit("BAGGING_LAB_MAX_FILE_MB", 256, "MB")
UNPACKED_MB = Limit("BAGGING_LAB_MAX_UNPACKED_MB", 2_048, "MB when unpacked")
MODEL_MB = Limit("BAGGING_LAB_MAX_MODEL_MB", 512, "MB of a saved model, unpacked")
ROWS = Limit("BAGGING_LAB_MAX_ROWS", 2_500_000, "rows")
COLUMNS = Limit("BAGGING_LAB_MAX_COLUMNS", 25_000, "columns")
CELLS = Limit("BAGGING_LAB_MAX_CELLS", 125_000_000, "cells, rows × columns")
CLASSES = Limit("BAGGING_LAB_MAX_CLASSES", 200, "classes")
MEMBER_ROWS = Limit("BAGGING_LAB_MAX_MEMBER_ROWS", 100_000_000, "members × rows per bag")
# Unless it is set, the server finds its container's limit.
MEMORY_MB = Limit("BAGGING_LAB_MEMORY_MB", 0, "MB of memory")
VISITOR_CACHE_MB = Limit("BAGGING_LAB_VISITOR_CACHE_MB", 400, "MB of one visitor's results")
SERVER_CACHE_MB = Limit("BAGGING_LAB_SERVER_CACHE_MB", 2_048, "MB of all visitors' results")
HEAVY_JOBS = Limit("BAGGING_LAB_HEAVY_JOBS", 1, "heavy jobs at once")
KEEP_SECONDS = Limit("BAGGING_LAB_KEEP_SECONDS", 120, "seconds after a visitor leaves")
