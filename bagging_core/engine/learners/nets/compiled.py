"""Adam for one net as a compiled loop, whose steps cost little beyond their matrix products.

It trains one of the mix's nets four times as fast as the trainer in `estimators.py`, which also
runs on a GPU. A layer's signals are units × rows and end in a row of ones.
"""

from typing import NamedTuple

import numpy as np

from bagging_core.arrays import Array, Ints
from bagging_core.engine.compiled import inlined, kernel
from bagging_core.engine.learners.nets.network import EPSILON, GATE_SLOPE, MOMENTUM

SMOOTHING = 0.99
WARM_UP_STEPS = 10
# At step t, the running average moves this many t-ths of the way to the weights.
RECENCY = 8
# Scores further down give probabilities so small that they would slow float32 arithmetic.
LOWEST_SCORE = np.float32(-30)
_ZERO, _HALF, _ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Adam(NamedTuple):
    """Each is a flat float32 array, with a place for every weight."""

    weights: Array
    # It leaves out the noise of the last batches, as a falling learning rate would, at any step.
    average: Array
    first_moment: Array
    second_moment: Array
    strides: Array


@kernel
def descend(
    table: Array,
    y: Array,
    n_classes: int,
    batches: Ints,
    shapes: Ints,
    adam: Adam,
    done: int,
    rate: float,
    smoothing: float,
) -> None:
    """Train a smooth net on `batches` (steps × rows) of `table`, after `done` earlier steps.

    With `smoothing`, a number's loss is absolute for misses larger than that.
    """
    depth, size = len(shapes), batches.shape[1]
    # Where each layer's weights begin, and its inputs among the signals.
    starts, tops = np.zeros(depth + 1, np.int64), np.zeros(depth + 1, np.int64)
    for layer in range(depth):
        starts[layer + 1] = starts[layer] + shapes[layer, 0] * shapes[layer, 1]
        tops[layer + 1] = tops[layer] + shapes[layer, 1]
    signals = np.ones((tops[-1] + shapes[-1, 0], size), np.float32)
    # For each signal: the activation's slope, and the loss's gradient.
    slopes, deltas = np.ones_like(signals), np.ones_like(signals)
    gradient = np.empty_like(adam.weights)
    for step in range(len(batches)):
        rows = batches[step]
        for place in range(size):
            for column in range(table.shape[1]):
                signals[column, place] = table[np.uint64(rows[place]), column]
        for layer in range(depth):
            units, top = shapes[layer, 0], tops[layer + 1]
            weights = adam.weights[starts[layer] : starts[layer + 1]].reshape(units, -1)
            np.dot(weights, signals[tops[layer] : top], signals[top : top + units])
            if layer < depth - 1:
                _activate(signals[top : top + units].reshape(-1), slopes[top:].reshape(-1))
        _score_gradient(
            signals[tops[-1] :], y, rows, n_classes, np.float32(smoothing), deltas[tops[-1] :]
        )
        for layer in range(depth - 1, -1, -1):
            units, low, top = shapes[layer, 0], tops[layer], tops[layer + 1]
            own, delta = slice(starts[layer], starts[layer + 1]), deltas[top : top + units]
            np.dot(delta, signals[low:top].T, gradient[own].reshape(units, -1))
            if layer:
                np.dot(adam.weights[own].reshape(units, -1).T, delta, deltas[low:top])
                below, slope = deltas[low:top].reshape(-1), slopes[low:].reshape(-1)
                for cell in range(len(below)):
                    below[cell] *= slope[cell]
        _move(adam, gradient, done + step + 1, rate)


@inlined
def _activate(signals: Array, slopes: Array) -> None:
    for cell in range(len(signals)):
        rise = np.float32(GATE_SLOPE) * signals[cell]
        gate = min(max(_HALF + rise, _ZERO), _ONE)
        signals[cell] *= gate
        slopes[cell] = gate + rise * np.float32(abs(rise) < _HALF)


@inlined
def _score_gradient(
    scores: Array, y: Array, rows: Ints, n_classes: int, smoothing: np.float32, deltas: Array
) -> None:
    """The mean loss's slope in each score."""
    share = np.float32(1 / len(rows))
    for place in range(len(rows)):
        score, target = scores[0, place], y[rows[place]]
        if n_classes <= 2:
            expected = _ONE / (_ONE + np.exp(-max(score, LOWEST_SCORE))) if n_classes else score
            miss = expected - target
            deltas[0, place] = share * (miss / max(abs(miss), smoothing) if smoothing else miss)
            continue
        total = _ZERO
        for label in range(n_classes):
            score = max(score, scores[label, place])
        for label in range(n_classes):
            deltas[label, place] = np.exp(max(scores[label, place] - score, LOWEST_SCORE))
            total += deltas[label, place]
        for label in range(n_classes):
            deltas[label, place] *= share / total
        deltas[int(target), place] -= share


@inlined
def _move(adam: Adam, gradient: Array, step: int, rate: float) -> None:
    # Both are decayed sums; dividing by the sums of their decays makes them means.
    rate *= min(1, step / WARM_UP_STEPS) * (1 - MOMENTUM) / (1 - MOMENTUM**step)
    stride = np.float32(rate * np.sqrt((1 - SMOOTHING**step) / (1 - SMOOTHING)))
    pull = np.float32(min(1, RECENCY / step))
    weights, average, first_moment, second_moment, strides = adam
    # The tiny term keeps an idle weight's sums from decaying into slow, subnormal numbers.
    for cell in range(len(weights)):
        slope = gradient[cell] + np.float32(EPSILON**2)
        first_moment[cell] = first_moment[cell] * np.float32(MOMENTUM) + slope
        decayed = second_moment[cell] * np.float32(SMOOTHING)
        second_moment[cell] = decayed + slope * slope + np.float32(EPSILON**2)
    for cell in range(len(weights)):
        weights[cell] -= stride * strides[cell] * first_moment[cell] / np.sqrt(second_moment[cell])
    for cell in range(len(weights)):
        average[cell] += pull * (weights[cell] - average[cell])


def compile_descent() -> None:
    table, no_steps = np.ones((1, 1), np.float32), np.empty((0, 1), np.int64)
    descend(
        table, table[0], 0, no_steps, np.ones((1, 2), np.int64), Adam(*[table[0]] * 5), 0, 1.0, 0.0
    )
