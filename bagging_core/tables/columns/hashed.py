"""Labels that a saved model recognises by their salted hashes, without holding them."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bagging_core.arrays import Ints

# What stands for such a label among a column's levels. No real one is empty.
HIDDEN = ""


@dataclass(frozen=True, eq=False)
class HashedLabels:
    salt: str
    # For each: its position among the levels, its hash, and the hash of its `loose_key`.
    positions: Ints
    exact: Ints
    loose: Ints
    # Whether any of them has a digit, and whether any is a code that a spreadsheet would round.
    has_digits: bool
    has_long_codes: bool

    def find(self, texts: Iterable[str], among: Ints) -> Iterator[tuple[str, float]]:
        """Each text with the position of each level whose hash, `exact` or `loose`, it has."""
        texts = list(texts)
        text_of = dict(zip(hashes(texts, self.salt).tolist(), texts, strict=True))
        found = np.isin(among, np.fromiter(text_of, np.int64))
        for own, position in zip(
            among[found].tolist(), self.positions[found].tolist(), strict=True
        ):
            yield text_of[own], float(position)


def hashes(texts: Iterable[str], salt: str) -> Ints:
    digests = (hashlib.sha256((salt + text).encode()).digest()[:8] for text in texts)
    return np.frombuffer(b"".join(digests), "<i8")
