"""Every kind of members that a model file can hold."""

from collections.abc import Callable
from typing import Any, NamedTuple

from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.nets.members import Nets
from bagging_core.engine.learners.protocol import Members
from bagging_core.engine.learners.shortcuts.linear import LinearMembers
from bagging_core.engine.learners.shortcuts.neighbours import NeighbourMembers, SearchTrees
from bagging_core.engine.learners.shortcuts.svm import SvmMembers, as_svm_members
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.errors import InputError
from bagging_core.models.mix.model import KernelMembers
from bagging_core.predictor.saved import rows, trees, weights
from bagging_core.predictor.saved.archive import Entries
from bagging_core.predictor.saved.record import Record


class Kind(NamedTuple):
    types: type | tuple[type, ...]
    write: Callable[[Any], Entries]
    # From a record, the number of inputs and the number of classes.
    read: Callable[[Record, int, int], Members]


KINDS = {
    "forest": Kind(Forest, trees.write_forest, trees.read_forest),
    "boosted": Kind(BoostedTrees, trees.write_boosted, trees.read_boosted),
    "linear": Kind(LinearMembers, weights.write_linear, weights.read_linear),
    "kernel": Kind(KernelMembers, weights.write_kernel, weights.read_kernel),
    "nets": Kind(Nets, weights.write_nets, weights.read_nets),
    "svms": Kind(SvmMembers, rows.write_svms, rows.read_svms),
    "neighbours": Kind(
        (NeighbourMembers, SearchTrees), rows.write_neighbours, rows.read_neighbours
    ),
}
TAKE_MISSING = ("forest", "boosted")


def write_members(members: Members) -> Entries:
    members = as_svm_members(members) or members
    for name, kind in KINDS.items():
        if isinstance(members, kind.types):
            return {"kind": name, **kind.write(members)}
    raise InputError("The members of this learner cannot be saved as plain numbers.")


def read_members(record: Record, n_inputs: int, n_classes: int, has_gaps: bool) -> Members:
    """`has_gaps` says whether their inputs may be missing."""
    name = record.value("kind", str)
    record.require(name in (TAKE_MISSING if has_gaps else KINDS), "kind")
    return KINDS[name].read(record, n_inputs, n_classes)
