"""An ensemble of one learner in a model file. Unlike the mix, it needs scikit-learn."""

import math
from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from bagging_core import limits
from bagging_core.arrays import Array, Bools, Floats, Ints
from bagging_core.datasets.dataset import Task
from bagging_core.engine.ensemble.committee import Committee
from bagging_core.engine.jobs import silent
from bagging_core.engine.learners.protocol import Members, Training
from bagging_core.engine.learners.scikit import sees_every_feature
from bagging_core.engine.learners.shortcuts.neighbours import (
    NeighbourMembers,
    NeighboursFamily,
    SearchTrees,
)
from bagging_core.engine.learners.shortcuts.svm import SvmMembers, as_svm_members
from bagging_core.engine.sampling import Bags
from bagging_core.models.model import Model
from bagging_core.models.preparation import FARTHEST, Preparation
from bagging_core.models.recipe import ESTIMATORS, Recipe
from bagging_core.predictor.saved.entry import (
    SMALLEST,
    Entries,
    Entry,
    Known,
    bools,
    floats,
    ints,
    one_of_kinds,
    part,
    plain,
    require,
    settles,
)
from bagging_core.predictor.saved.members import MEMBER_KINDS, TREES, Subspaces
from bagging_core.predictor.saved.mix import StoredEncoding

MAX_MEMBERS = 10_000


@dataclass(frozen=True, eq=False, kw_only=True)
class ListedBags(Bags):
    """Bags as they were drawn, which a later sampler might not give for the same seed."""

    rows: list[Ints]
    subspaces: Ints | None

    def draws(self, member: int) -> Ints:
        return self.rows[member]

    def counts(self, members: range) -> Ints:
        return np.array([np.bincount(self.rows[k], minlength=self.n_rows) for k in members])

    def features(self, members: range) -> Ints:
        listed = self.subspaces
        return super().features(members) if listed is None else listed[members.start : members.stop]


class NeighboursEntry(Entry):
    kind, holds = "neighbours", (NeighbourMembers, SearchTrees)

    neighbours: int = Field(gt=0, lt=2**31)
    rows: Annotated[Floats, floats("rows", "inputs", low=-FARTHEST, high=FARTHEST)]
    targets: Annotated[Array, ints("rows", below="classes")] | Annotated[Array, floats("rows")]
    draws: Annotated[Ints, ints("draws", below="rows")]
    bag_sizes: Annotated[Ints, ints("members", low=1)]
    inputs: Subspaces

    @staticmethod
    def derived(members: NeighbourMembers | SearchTrees) -> Entries:
        bags, everyone = members.bags, range(members.n_members)
        drawn = list(map(bags.draws, everyone))
        used, draws = np.unique(np.concatenate(drawn), return_inverse=True)
        _check_copies(len(draws), bags.subspace or bags.n_features)
        return {
            "neighbours": int(members.template.n_neighbors),
            "rows": members.X[used],
            "targets": members.y[used],
            "draws": draws,
            "bag_sizes": list(map(len, drawn)),
            "inputs": None if sees_every_feature(bags) else bags.features(everyone),
        }

    def build(self, known: Known) -> Members:
        sizes, n_classes = self.bag_sizes, known["classes"]
        require((self.targets.dtype.kind == "i") == (n_classes > 0), "targets")
        require(len(sizes) <= MAX_MEMBERS and sizes.sum() == len(self.draws), "bag_sizes")
        _check_copies(len(self.draws), known["seen"])
        shape = (len(self.rows), self.rows.shape[1], len(sizes), int(sizes.max()))
        rows = np.split(self.draws, sizes.cumsum()[:-1])
        bags = ListedBags(*shape, subspace=known["seen"], rows=rows, subspaces=self.inputs)
        template = (KNeighborsClassifier if n_classes else KNeighborsRegressor)(self.neighbours)
        training = Training(self.rows, self.targets, n_classes, bags, 1, silent)
        return NeighboursFamily(template).fit(training)


def _check_copies(n_draws: int, n_seen: int) -> None:
    """Loaded, each member may hold a copy of its bag."""
    limits.UNPACKED_MB.check(8 * n_draws * (n_seen + 2) / 2**20, "The model")


class SvmsEntry(Entry):
    kind, holds = "svms", SvmMembers

    gamma: float = Field(ge=SMALLEST)
    offsets: Annotated[Floats, floats("members", "pairs")]
    knows: Annotated[Bools, bools("members", "classes")]
    features: Subspaces = Field(alias="inputs")
    rows: Annotated[Floats, floats("rows?", "seen")]
    support: Annotated[Ints, ints("support?", below="rows?")]
    support_counts: Annotated[Ints, ints("members", "pairs")]
    coefficients: Annotated[Floats, floats("support?")]

    @staticmethod
    def derived(members: SvmMembers) -> Entries:
        duals = members.duals.copy()
        duals.eliminate_zeros()
        used, support = np.unique(duals.indices, return_inverse=True)
        return {
            "rows": members.X[used],
            "support": support,
            "support_counts": np.diff(duals.indptr).reshape(members.offsets.shape),
            "coefficients": duals.data,
        }

    def build(self, known: Known) -> SvmMembers:
        require(known["pairs"] == max(1, math.comb(known["classes"], 2)), "offsets")
        require(not known["classes"] or self.knows.any(axis=1), "knows")
        ends = np.append(0, self.support_counts.cumsum())
        require(ends[-1] == len(self.support), "support_counts")
        shape = self.offsets.size, len(self.rows)
        duals = sparse.csr_array((self.coefficients, self.support, ends), shape)
        return SvmMembers(self.rows, self.gamma, duals, self.offsets, self.knows, self.features)


class PreparationEntry(Entry):
    encoding: StoredEncoding
    fills: Annotated[Floats, floats("columns")] | None
    means: Annotated[Floats, floats("columns")] | None
    spreads: Annotated[Floats, floats("columns", low=SMALLEST)] | None

    def build(self, known: Known) -> Preparation:
        require((self.means is None) == (self.spreads is None), "spreads")
        return Preparation(**dict(self))


KINDS = (*MEMBER_KINDS, NeighboursEntry, SvmsEntry)


class EnsembleEntry(Entry):
    kind, holds = "ensemble", Model

    recipe: Annotated[Recipe, plain(Recipe)] = Field(alias="settings")
    class_factors: Annotated[Floats, floats("classes", low=1 / FARTHEST, high=FARTHEST)] | None = (
        None
    )
    # The members know only the classes that their training rows had.
    has_class: Annotated[Bools, bools("classes"), settles(classes=lambda x, _: int(x.sum()))]
    preparation: Annotated[
        Annotated[Preparation, part(PreparationEntry)] | None,
        settles(inputs=lambda own, known: own.n_columns if own else known["features"]),
    ]
    members: Annotated[Members, one_of_kinds(lambda: KINDS)]
    weights: Annotated[Floats, floats("members", low=0)]

    @staticmethod
    def derived(model: Model) -> Entries:
        members = model.committee.members
        return {
            "recipe": replace(model.recipe, device="cpu"),
            "members": as_svm_members(members) or members,
            "weights": model.committee.weights,
        }

    def build(self, known: Known) -> Model:
        task: Task = "classification" if len(self.has_class) else "regression"
        recipe = self.recipe
        require(task == "regression" or self.has_class.any(), "has_class")
        require(self.class_factors is None or task == "classification", "class_factors")
        require(recipe.voting in ESTIMATORS[task].voting_rules, "settings")
        has_gaps = self.preparation is None or self.preparation.fills is None
        require(not has_gaps or isinstance(self.members, TREES), "members")
        require(self.members.n_members == recipe.members, "members")
        require(len(self.weights) == recipe.members and self.weights.any(), "weights")
        committee = Committee(self.members, recipe.voting, self.weights, range(recipe.members))
        return Model(
            recipe, self.preparation, committee, self.has_class, class_factors=self.class_factors
        )
