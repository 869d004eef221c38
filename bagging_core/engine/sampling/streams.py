"""Random streams that are cheap enough to start one for every member (SplitMix64)."""

import numpy as np

from bagging_core.arrays import Array
from bagging_core.engine.compiled import inlined, kernel

_STEP = np.uint64(0x9E3779B97F4A7C15)


@inlined
def _scramble(state: np.uint64) -> np.uint64:
    state = (state ^ (state >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return state ^ (state >> np.uint64(31))


@inlined
def below(stream: Array, bound: int) -> int:
    """The next integer in [0, bound). `stream` holds one uint64, which advances."""
    stream[0] += _STEP
    return np.int64((_scramble(stream[0]) >> np.uint64(11)) * 2.0**-53 * bound)  # type: ignore[return-value]


@kernel
def member_seeds(seed: int, purpose: int, start: int, stop: int) -> Array:
    """Independent seeds that depend only on the ensemble's seed, their purpose and the member."""
    root = _scramble(_scramble(np.uint64(seed) + _STEP) + np.uint64(purpose))
    seeds = np.empty(stop - start, np.uint64)
    for member in range(start, stop):
        seeds[member - start] = _scramble(root + np.uint64(member) * _STEP)
    return seeds


@kernel
def draw(seeds: Array, population: int, size: int, replace: bool) -> Array:
    """For each seed, `size` integers below `population` in the order of drawing."""
    drawn = np.empty((len(seeds), size), np.int64)
    urn = np.empty(0 if replace else population, np.int64)
    stream = np.empty(1, np.uint64)
    for member in range(len(seeds)):
        stream[0] = seeds[member]
        for ball in range(len(urn)):
            urn[ball] = ball
        for turn in range(size):
            if replace:
                drawn[member, turn] = below(stream, population)
            else:
                place = turn + below(stream, population - turn)
                drawn[member, turn] = urn[place]
                urn[place] = urn[turn]
    return drawn


@kernel
def tally(drawn: Array, population: int) -> Array:
    """How often each integer occurs in each row of `drawn`."""
    counts = np.zeros((len(drawn), population), np.int32)
    for member in range(len(drawn)):
        for turn in range(drawn.shape[1]):
            counts[member, drawn[member, turn]] += 1
    return counts
