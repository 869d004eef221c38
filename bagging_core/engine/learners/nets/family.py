"""Reads a net as settings, and trains one on every bag, in groups that bound the memory."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_array

from bagging_core.engine.jobs import chunks, run_batches, steps, thread_count
from bagging_core.engine.learners.nets.devices import explaining_memory, find_device
from bagging_core.engine.learners.nets.members import Nets, Scaling
from bagging_core.engine.learners.nets.network import Network
from bagging_core.engine.learners.nets.training import NetProblem, Schedule, columns_of, train_group
from bagging_core.engine.learners.protocol import Training
from bagging_core.errors import InputError

MIN_STEPS, MAX_STEPS = 120, 4_000
MIN_BATCH, MAX_BATCH = 32, 256
# The drawn rows and the weights that a group may hold in main memory, whatever its device.
GROUP_NUMBERS = 2**21
# In units of a device's cells: the work of one group.
GROUP_WORK = 1_000


@dataclass(frozen=True)
class NetFamily:
    template: Any

    def fit(self, training: Training) -> Nets:
        self.template._validate_params()
        device, bags = find_device(self.template.device), training.bags
        X = check_array(training.X, input_name="X", estimator=self.template)
        scaling = Scaling.of(X if bags.chances is None else X[bags.drawable])
        network = Network(bags.subspace or bags.n_features, self._hidden(), training.n_classes)
        table, schedule = scaling.table(X, len(X)), self._schedule(bags.size)
        problem = NetProblem(table, training.y, bags, network, schedule, device)
        if self.template.device == "cpu":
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
        return Nets(network, scaling, weights, columns, scales, self.template.device)

    def _hidden(self) -> tuple[int, ...]:
        sizes = np.atleast_1d(self.template.hidden_layer_sizes).tolist()
        if not sizes or not all(isinstance(size, int) and size > 0 for size in sizes):
            raise InputError(
                "hidden_layer_sizes must hold the width of each hidden layer, such as (32,) or "
                f"(32, 32), not {self.template.hidden_layer_sizes!r}."
            )
        return tuple(sizes)

    def _schedule(self, bag_size: int) -> Schedule:
        """Larger bags get more steps and larger batches, but fewer passes."""
        net, root = self.template, math.sqrt(bag_size)
        batch_size = net.batch_size or np.clip(16 * round(root / 8), MIN_BATCH, MAX_BATCH)
        batch_size = int(min(batch_size, bag_size))
        if net.epochs is None:
            n_steps = int(np.clip(4 * bag_size**0.75, MIN_STEPS, MAX_STEPS))
        else:
            n_steps = math.ceil(net.epochs * bag_size / batch_size)
        return Schedule(n_steps, batch_size, float(net.learning_rate), net.alpha / bag_size)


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
