"""Neural nets as scikit-learn estimators. In an ensemble, Adam trains a group of them at once."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import Any, ClassVar

import numpy as np
from sklearn.utils import check_array
from sklearn.utils._param_validation import Interval

from bagging_core.arrays import Array, Floats
from bagging_core.engine.jobs import Progress, chunks, run_batches, silent, steps, thread_count
from bagging_core.engine.learners.families import (
    Standalone,
    StandaloneClassifier,
    StandaloneRegressor,
)
from bagging_core.engine.learners.nets.devices import Device, Tensor, explaining_memory, find_device
from bagging_core.engine.learners.nets.members import Nets, Scaling
from bagging_core.engine.learners.nets.network import EPSILON, MOMENTUM, Network
from bagging_core.engine.learners.protocol import Training
from bagging_core.engine.learners.scikit import sees_every_feature
from bagging_core.engine.learners.standard import mean_and_spread
from bagging_core.engine.sampling import Bags
from bagging_core.errors import InputError

SMOOTHING = 0.9
# The shares of the steps in which the learning rate rises, and falls.
WARM_UP, COOL_DOWN = 0.05, 0.5
MIN_STEPS, MAX_STEPS = 120, 4_000
MIN_BATCH, MAX_BATCH = 32, 256
# The drawn rows and the weights that a group may hold in main memory, whatever its device.
GROUP_NUMBERS = 2**21
# In units of a device's cells: the work of one group.
GROUP_WORK = 1_000


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    # The L2 penalty against the mean loss.
    decay: float

    def rate(self, step: int) -> float:
        """Up quickly, then down to nothing, so that the last batches leave no noise behind."""
        done = (step + 0.5) / self.steps
        return self.learning_rate * min(done / WARM_UP, 1, (1 - done) / COOL_DOWN)


@dataclass(frozen=True, eq=False)
class NetProblem:
    """All that is needed to train any member."""

    # Standardised, in float32, with a last column of ones.
    table: Array
    y: Array
    bags: Bags
    network: Network
    schedule: Schedule
    device: Device


def train_group(
    problem: NetProblem, members: range, progress: Progress = silent
) -> tuple[Array, Floats]:
    """Each member's weights, and the mean and the spread by which its target was standardised."""
    network, schedule = problem.network, problem.schedule
    starts, bags, scales = [], [], []
    for member, seed in zip(members, problem.bags.learner_seeds(members), strict=True):
        generator = np.random.default_rng(seed)
        starts.append(network.first_weights(generator))
        rows = generator.permutation(problem.bags.draws(member))
        bags.append(rows[: schedule.steps * schedule.batch_size].copy())
        scales.append((0.0, 1.0) if network.n_classes else mean_and_spread(problem.y[rows]))
    batches = _batches(problem, members, bags, scales)
    weights = _descend(problem, problem.device.put(np.array(starts)), batches, progress)
    return problem.device.fetch(weights), np.array(scales)


def _batches(
    problem: NetProblem, members: range, bags: list[Array], scales: list[tuple[float, float]]
) -> Iterator[tuple[Tensor, Tensor]]:
    """Inputs and targets. Each member goes round its own shuffled bag, whatever its length."""
    xp, put, network = problem.device.xp, problem.device.put, problem.network
    size, shape = problem.schedule.batch_size, (len(members), problem.schedule.batch_size, -1)
    # A bag is followed by its own beginning, so that a batch may start anywhere in it.
    wrapped = [bag.take(np.arange(len(bag) + size), mode="wrap") for bag in bags]
    standard = [
        (problem.y[own] - mean) / (spread or 1)
        for own, (mean, spread) in zip(wrapped, scales, strict=True)
    ]
    rows, targets = put(np.concatenate(wrapped)), put(np.concatenate(standard, dtype=np.float32))
    lengths = np.array([[len(bag)] for bag in bags])
    first = put(np.cumsum(lengths + size, axis=0) - (lengths + size) + np.arange(size))
    lengths, table = put(lengths), put(problem.table)
    classes = put(np.arange(network.n_outputs, dtype=np.float32)[:, None])
    columns = columns_of(problem.bags, members)
    columns = None if columns is None else put(columns[:, None, :])
    for step in range(problem.schedule.steps):
        places = xp.reshape(first + (step * size) % lengths, (-1,))
        drawn = xp.take(rows, places)
        if columns is None:
            inputs = xp.take(table, drawn, axis=0)
        else:
            cells = xp.reshape(drawn, shape) * table.shape[1] + columns
            inputs = xp.take(xp.reshape(table, (-1,)), xp.reshape(cells, (-1,)))
        wanted = xp.reshape(xp.take(targets, places), (len(members), 1, size))
        if network.n_outputs > 1:
            wanted = xp.astype(wanted == classes, xp.float32)
        yield xp.reshape(inputs, shape).mT, wanted


def columns_of(bags: Bags, members: range) -> Array | None:
    """Each member's columns of the table, the ones included; None where all read every column."""
    if sees_every_feature(bags):
        return None
    return np.column_stack([bags.features(members), np.full(len(members), bags.n_features)])


def _descend(
    problem: NetProblem,
    weights: Tensor,
    batches: Iterator[tuple[Tensor, Tensor]],
    progress: Progress,
) -> Tensor:
    xp, put = problem.device.xp, problem.device.put
    network, schedule = problem.network, problem.schedule
    # Adam moves every weight equally far, so a unit with many inputs needs shorter steps.
    strides = put((network.fan_ins() ** -0.5).astype(np.float32))
    decay = put((schedule.decay * ~network.is_bias()).astype(np.float32))
    first_moment, second_moment = xp.zeros_like(weights), xp.zeros_like(weights)
    for step, (inputs, targets) in enumerate(batches):
        slope = network.gradient(xp, weights, inputs, targets)
        slope += decay * weights
        first_moment *= MOMENTUM
        first_moment += slope
        slope *= slope
        slope += EPSILON**2
        second_moment *= SMOOTHING
        second_moment += slope
        # Both are decayed sums; dividing by the sums of their decays makes them means.
        sums = [(1 - kept ** (step + 1)) / (1 - kept) for kept in (MOMENTUM, SMOOTHING)]
        move = first_moment / xp.sqrt(second_moment)
        move *= strides * (schedule.rate(step) * sums[1] ** 0.5 / sums[0])
        weights -= move
        progress((step + 1) / schedule.steps)
    return weights


class Net(Standalone):
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "hidden_layer_sizes": ["array-like", Integral],
        "epochs": [Interval(Integral, 1, None, closed="left"), None],
        "batch_size": [Interval(Integral, 1, None, closed="left"), None],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "alpha": [Interval(Real, 0, None, closed="left")],
        "device": [str],
        "random_state": ["random_state"],
    }

    def __init__(
        self,
        hidden_layer_sizes: Any = (32,),
        *,
        epochs: int | None = None,
        batch_size: int | None = None,
        learning_rate: float = 0.4,
        alpha: float = 0.02,
        device: str = "cpu",
        random_state: Any = None,
    ) -> None:
        self.hidden_layer_sizes = hidden_layer_sizes
        self.epochs = epochs
        self.batch_size = batch_size
        self.learning_rate = learning_rate
        self.alpha = alpha
        self.device = device
        self.random_state = random_state

    def _fit_members(self, training: Training) -> Nets:
        self._validate_params()
        device, bags = find_device(self.device), training.bags
        X = check_array(training.X, input_name="X", estimator=self)
        scaling = Scaling.of(X if bags.chances is None else X[bags.drawable])
        network = Network(bags.subspace or bags.n_features, self._hidden(), training.n_classes)
        table, schedule = scaling.table(X, len(X)), self._schedule(bags.size)
        problem = NetProblem(table, training.y, bags, network, schedule, device)
        if self.device == "cpu":
            work, n_jobs = partial(train_group, problem), training.n_jobs
            groups = _groups(problem, thread_count(n_jobs))
            trained = run_batches(work, groups, n_jobs, training.progress)
        else:
            # A GPU takes one group at a time. Its groups are long, so they report as they go.
            with explaining_memory():
                turns = steps(_groups(problem, 1), training.progress)
                trained = [train_group(problem, group, progress) for group, progress in turns]
        weights, scales = (np.concatenate(parts) for parts in zip(*trained, strict=True))
        if not np.isfinite(weights).all():
            raise InputError("The neural nets' weights overflowed. Lower learning_rate.")
        columns = columns_of(bags, range(bags.n_members))
        return Nets(network, scaling, weights, columns, scales, self.device)

    def _hidden(self) -> tuple[int, ...]:
        sizes = np.atleast_1d(self.hidden_layer_sizes).tolist()
        if not sizes or not all(isinstance(size, int) and size > 0 for size in sizes):
            raise InputError(
                "hidden_layer_sizes must hold the width of each hidden layer, such as (32,) or "
                f"(32, 32), not {self.hidden_layer_sizes!r}."
            )
        return tuple(sizes)

    def _schedule(self, bag_size: int) -> Schedule:
        """Larger bags get more steps and larger batches, but fewer passes."""
        root = math.sqrt(bag_size)
        batch_size = self.batch_size or np.clip(16 * round(root / 8), MIN_BATCH, MAX_BATCH)
        batch_size = int(min(batch_size, bag_size))
        if self.epochs is None:
            n_steps = int(np.clip(4 * bag_size**0.75, MIN_STEPS, MAX_STEPS))
        else:
            n_steps = math.ceil(self.epochs * bag_size / batch_size)
        return Schedule(n_steps, batch_size, float(self.learning_rate), self.alpha / bag_size)


class NetClassifier(StandaloneClassifier, Net):
    """A ReLU net trained with Adam on the cross-entropy. It standardises its own inputs.

    `epochs` and `batch_size` follow the number of rows unless they are given. `learning_rate` is
    the peak of a schedule that falls to zero, and each layer divides it by the root of its number
    of inputs. `alpha` weighs half the squared weights against the summed loss. `device` is "cpu"
    or, with the `gpu` extra, "cuda".
    """


class NetRegressor(StandaloneRegressor, Net):
    """`NetClassifier` for numbers: the loss is the squared error of the standardised target."""


def _groups(problem: NetProblem, n_threads: int) -> list[range]:
    network, schedule, cells = problem.network, problem.schedule, problem.device.cells
    step_cells = schedule.batch_size * network.n_signals + network.n_weights
    held_rows = min(problem.bags.size, schedule.steps * schedule.batch_size)
    largest = min(
        cells // step_cells,
        GROUP_NUMBERS // max(held_rows, network.n_weights),
        GROUP_WORK * cells // (step_cells * schedule.steps),
    )
    n_members = problem.bags.n_members
    n_groups = math.ceil(n_members / max(1, largest))
    if n_groups > 1:
        # Equal groups, and as many for each thread.
        n_groups += -n_groups % n_threads
    return chunks(range(n_members), math.ceil(n_members / n_groups))
