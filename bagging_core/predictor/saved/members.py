"""Members that are made of weights or of trees, in a model file."""

from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.engine.learners.boosting.members import BoostedTrees
from bagging_core.engine.learners.nets.members import Nets, Scaling
from bagging_core.engine.learners.nets.network import Network
from bagging_core.engine.learners.shortcuts.linear import LinearMembers
from bagging_core.engine.learners.trees.forest import Forest
from bagging_core.engine.learners.trees.nodes import LEAF, NODE
from bagging_core.models.mix.model import KernelMembers
from bagging_core.predictor.saved.entry import (
    SMALLEST,
    Entries,
    Entry,
    Known,
    Many,
    bools,
    floats,
    ints,
    part,
    require,
    settles,
    stored_by,
)

# The memory of a prediction grows with a net's units, however few its weights are.
MAX_UNITS = 100_000


def _count_seen(inputs: Ints | None, known: Known) -> int:
    n_seen = known["inputs"] if inputs is None else inputs.shape[1]
    require(n_seen <= known["inputs"])
    return n_seen


# Each member's inputs, unless all have all.
Subspaces = Annotated[
    Annotated[Ints, ints("members", "subspace", below="inputs")] | None, settles(seen=_count_seen)
]


class ForestEntry(Entry):
    kind, holds = "forest", Forest

    features: Annotated[
        Ints,
        ints("nodes", below="inputs", low=LEAF),
        settles(
            splits=lambda x, _: int((x != LEAF).sum()), leaves=lambda x, _: int((x == LEAF).sum())
        ),
    ]
    sizes: Annotated[Ints, ints("trees", low=1)]
    children: Annotated[Ints, ints("splits", below="nodes")]
    missing_right: Annotated[Bools, bools("splits")]
    # Only an infinite threshold parts the missing values from all others.
    values: Annotated[Floats, floats("nodes", low=-np.inf, high=np.inf)]
    share_counts: Annotated[Ints, ints("leaves"), settles(shares=lambda x, _: x.sum())] | None = (
        None
    )
    classes: Annotated[Ints, ints("shares", below="classes")] | None = None
    shares: Annotated[Floats, floats("shares")] | None = None

    @staticmethod
    def derived(forest: Forest) -> Entries:
        members = range(forest.n_members)
        trees = list(map(forest.tree, members))
        nodes = np.concatenate(trees)
        is_split = nodes["feature"] != LEAF
        counts = classes = shares = None
        if forest.n_classes:
            by_tree = zip(*map(forest.leaf_shares, members), strict=True)
            counts, classes, shares = map(np.concatenate, by_tree)
        return {
            "features": nodes["feature"],
            "sizes": list(map(len, trees)),
            "children": nodes["child"][is_split],
            "missing_right": nodes["missing_right"][is_split],
            "values": nodes["value"],
            "share_counts": None if counts is None else counts[~is_split],
            "classes": classes,
            "shares": shares,
        }

    def build(self, known: Known) -> Forest:
        n_nodes, n_classes, is_split = known["nodes"], known["classes"], self.features != LEAF
        require(self.sizes.sum() == n_nodes, "sizes")
        starts, splits = np.append(0, self.sizes.cumsum()), np.flatnonzero(is_split)
        tree_of = np.searchsorted(starts, splits, "right") - 1
        lefts = starts[tree_of] + self.children
        # Children come after their parent, so no path runs in a circle.
        stays = (lefts > splits) & (lefts + 1 < starts[tree_of + 1])
        require(stays, "children", fault="leaves its tree")
        entered = np.bincount(np.concatenate([starts[:-1], lefts, lefts + 1]), minlength=n_nodes)
        require(entered == 1, "children", fault="does not make trees")
        answers = self.values[~is_split]
        require(np.isin(answers, range(n_classes)) if n_classes else np.isfinite(answers), "values")
        nodes = np.zeros(n_nodes, NODE)
        nodes["feature"], nodes["value"], nodes["child"] = self.features, self.values, LEAF
        nodes["child"][splits], nodes["missing_right"][splits] = self.children, self.missing_right
        counts = np.zeros(n_nodes, np.int64)
        if not n_classes:
            return Forest.of(nodes, starts, 0, (counts, counts[:0], np.zeros(0)))
        require([x is not None for x in (self.share_counts, self.classes, self.shares)], "shares")
        counts[~is_split], shares = np.asarray(self.share_counts), np.asarray(self.shares)
        require(counts <= n_classes, "share_counts", fault="is out of range")
        if len(shares) and not known.get("has_scores"):
            require((shares >= 0) & (shares <= 1), "shares", fault="has a number out of range")
            sums = np.add.reduceat(shares, (counts.cumsum() - counts)[counts > 0])
            require(np.isclose(sums, 1), "shares", fault="does not add up to 1")
        return Forest.of(nodes, starts, n_classes, (counts, np.asarray(self.classes), shares))


def _read_scores(entries: Any, known: Known) -> Forest:
    """For a number or two classes, a leaf holds one score."""
    n_classes = known["classes"] if known["classes"] > 2 else 0
    return ForestEntry.read(entries, known | {"classes": n_classes, "has_scores": True})


class BoostedEntry(Entry):
    kind, holds = "boosted", BoostedTrees

    forest: Annotated[Forest, stored_by(_read_scores, ForestEntry.write)] = Field(alias="trees")
    rounds: Annotated[Ints, ints("members", low=1)]
    bases: Annotated[Floats, floats("members", "scores")]

    @staticmethod
    def derived(members: BoostedTrees) -> Entries:
        return {"rounds": np.diff(members.firsts)}

    def build(self, known: Known) -> BoostedTrees:
        require(self.rounds.sum() == self.forest.n_members, "rounds")
        require(known["scores"] == self.forest.width, "bases")
        firsts = np.append(0, self.rounds.cumsum())
        return BoostedTrees(self.forest, firsts, self.bases, known["classes"])


class LinearEntry(Entry):
    kind, holds = "linear", LinearMembers

    features: Subspaces = Field(alias="inputs")
    # A class that a member's bag lacked has an intercept of −∞.
    intercepts: Annotated[Floats, floats("members", "outputs", low=-np.inf)]
    slopes: Annotated[Floats, floats("members", "outputs", "seen")]

    @staticmethod
    def derived(members: LinearMembers) -> Entries:
        return {"slopes": members.weights[..., :-1], "intercepts": members.weights[..., -1]}

    def build(self, known: Known) -> LinearMembers:
        require(known["outputs"] == max(1, known["classes"]), "intercepts")
        require(np.isfinite(self.intercepts).any(axis=1), "intercepts")
        weights = np.dstack([self.slopes, self.intercepts])
        return LinearMembers(weights, self.features, known["classes"])


class KernelEntry(Entry):
    """Beside these fields stand those of its linear members."""

    kind, holds = "kernel", KernelMembers

    landmarks: Annotated[Floats, floats("landmarks", "inputs")]
    reach: float = Field(ge=SMALLEST)

    @classmethod
    def write(cls, held: KernelMembers) -> Entries:
        return super().write(held) | LinearEntry.write(held.linear)

    @classmethod
    def read(cls, entries: Any, known: Entries) -> KernelMembers:
        own = cls.model_validate(entries, context=Known(known))
        require(len(own.landmarks) <= MAX_UNITS, "landmarks")
        linear = LinearEntry.read(entries, known | {"inputs": len(own.landmarks)})
        return KernelMembers(own.landmarks, own.reach, linear)


class LayerEntry(Entry):
    weights: Annotated[Array, floats("members", "units", "weights")]

    @classmethod
    def read(cls, entries: Any, known: Entries) -> Array:
        # In float32 if they were trained so, which gives the same answers.
        return super().read(entries, known)["weights"].astype(entries["weights"].dtype)


class NetsEntry(Entry):
    kind, holds = "nets", Nets

    activation: Literal["hard swish", "relu"]
    scales: Annotated[Floats, floats("members", 2)] = Field(alias="target_scales")
    inputs: Subspaces
    means: Annotated[Floats, floats("inputs")]
    factors: Annotated[Floats, floats("inputs", low=0)]
    layers: Many[Annotated[Array, part(LayerEntry)]] = Field(min_length=2)

    @staticmethod
    def derived(nets: Nets) -> Entries:
        return vars(nets.scaling) | {
            "activation": "hard swish" if nets.network.is_smooth else "relu",
            "inputs": None if nets.columns is None else nets.columns[:, :-1],
            "layers": tuple({"weights": x} for x in nets.network.layers(np, nets.weights)),
        }

    def build(self, known: Known) -> Nets:
        n_members, hidden = known["members"], tuple(layer.shape[1] for layer in self.layers[:-1])
        network = Network(known["seen"], hidden, known["classes"], self.activation == "hard swish")
        shapes = [layer.shape[1:] for layer in self.layers]
        require(shapes == network.shapes and sum(hidden) <= MAX_UNITS, "layers")
        weights = np.hstack([layer.reshape(n_members, -1) for layer in self.layers])
        # The column after the last input holds ones, for the biases.
        ones = np.full(n_members, known["inputs"])
        columns = None if self.inputs is None else np.column_stack([self.inputs, ones])
        scaling = Scaling(self.means, self.factors)
        return Nets(network, scaling, weights, columns, self.scales, "cpu")


MEMBER_KINDS = (ForestEntry, BoostedEntry, LinearEntry, KernelEntry, NetsEntry)
# The only members whose inputs may be missing.
TREES = (Forest, BoostedTrees)
