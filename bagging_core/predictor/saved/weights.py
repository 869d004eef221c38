"""Members that are arrays of weights in a model file: linear models, kernel models and nets."""

import numpy as np

from bagging_core.arrays import Ints
from bagging_core.engine.learners.nets.members import Nets, Scaling
from bagging_core.engine.learners.nets.network import Network
from bagging_core.engine.learners.shortcuts.linear import LinearMembers
from bagging_core.models.mix.model import KernelMembers
from bagging_core.predictor.saved.archive import Entries
from bagging_core.predictor.saved.record import SMALLEST, Record

# The memory of a prediction grows with a net's units, however few its weights are.
MAX_UNITS = 100_000


def read_subspaces(record: Record, n_members: int, n_inputs: int) -> tuple[Ints | None, int]:
    """Each member's inputs, unless all have all; and how many a member has."""
    if not record.has("inputs"):
        return None, n_inputs
    inputs = record.ints("inputs", (n_members, None), n_inputs)
    record.require(0 < inputs.shape[1] <= n_inputs, "inputs")
    return inputs, inputs.shape[1]


def write_linear(members: LinearMembers) -> Entries:
    weights = members.weights
    return {"inputs": members.features, "slopes": weights[..., :-1], "intercepts": weights[..., -1]}


def read_linear(record: Record, n_inputs: int, n_classes: int) -> LinearMembers:
    # A class that a member's bag lacked has an intercept of −∞.
    intercepts = record.floats("intercepts", (None, max(1, n_classes)), -np.inf)
    record.require(len(intercepts) > 0 and np.isfinite(intercepts).any(axis=1), "intercepts")
    inputs, n_seen = read_subspaces(record, len(intercepts), n_inputs)
    slopes = record.floats("slopes", (*intercepts.shape, n_seen))
    return LinearMembers(np.dstack([slopes, intercepts]), inputs, n_classes)


def write_kernel(members: KernelMembers) -> Entries:
    return {"landmarks": members.landmarks, "reach": members.reach, **write_linear(members.linear)}


def read_kernel(record: Record, n_inputs: int, n_classes: int) -> KernelMembers:
    landmarks = record.floats("landmarks", (None, n_inputs))
    record.require(0 < len(landmarks) <= MAX_UNITS, "landmarks")
    linear = read_linear(record, len(landmarks), n_classes)
    return KernelMembers(landmarks, record.number("reach", SMALLEST), linear)


def write_nets(nets: Nets) -> Entries:
    return {
        "activation": "hard swish" if nets.network.is_smooth else "relu",
        "means": nets.scaling.means,
        "factors": nets.scaling.factors,
        "inputs": None if nets.columns is None else nets.columns[:, :-1],
        "layers": [{"weights": layer} for layer in nets.network.layers(np, nets.weights)],
        "target_scales": nets.scales.astype(np.float64),
    }


def read_nets(record: Record, n_inputs: int, n_classes: int) -> Nets:
    activation = record.value("activation", str)
    record.require(activation in ("hard swish", "relu"), "activation", "is not valid")
    scales = record.floats("target_scales", (None, 2))
    n_members = len(scales)
    record.require(n_members > 0, "target_scales")
    inputs, n_seen = read_subspaces(record, n_members, n_inputs)
    layers = [
        layer.floats("weights", (n_members, None, None), keeps_type=True)
        for layer in record.parts("layers", 2)
    ]
    hidden = tuple(layer.shape[1] for layer in layers[:-1])
    network = Network(n_seen, hidden, n_classes, activation == "hard swish")
    record.require([layer.shape[1:] for layer in layers] == network.shapes, "layers")
    record.require(min(hidden) > 0 and sum(hidden) <= MAX_UNITS, "layers")
    scaling = Scaling(record.floats("means", (n_inputs,)), record.floats("factors", (n_inputs,), 0))
    weights = np.hstack([layer.reshape(n_members, -1) for layer in layers])
    # The column after the last input holds ones, for the biases.
    columns = None if inputs is None else np.column_stack([inputs, np.full(n_members, n_inputs)])
    return Nets(network, scaling, weights, columns, scales, "cpu")
