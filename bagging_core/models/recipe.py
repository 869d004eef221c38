"""Ensemble settings as plain values, shared by the pages, links, set-up files and command line."""

from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from bagging_core.datasets.dataset import Task
from bagging_core.engine.ensemble.estimators import (
    BaggedClassifier,
    BaggedEstimator,
    BaggedRegressor,
)
from bagging_core.engine.learners.catalogue import DEFAULT_LEARNER, LEARNERS, Learner
from bagging_core.errors import InputError
from bagging_core.stored import one_of
from bagging_core.wording import counted

ESTIMATORS: dict[Task, Any] = {"classification": BaggedClassifier, "regression": BaggedRegressor}
VOTING_RULES = tuple(dict.fromkeys(r for kind in ESTIMATORS.values() for r in kind.voting_rules))
NET_LAYERS = (1, 2)

# These bounds are checked where settings come in: in a file, as flags or as keywords.
Share = Annotated[float, Field(gt=0, le=1)]
# Nobody means a bag of one row, and some editors save 1.0 as 1.
BagSize = Annotated[
    int | Share, Field(gt=0, le=2**31), AfterValidator(lambda size: 1.0 if size == 1 else size)
]


@dataclass(frozen=True)
class Recipe:
    # A key of LEARNERS, and a value of its complexity (None is its default).
    learner: Annotated[str, one_of(LEARNERS)] = DEFAULT_LEARNER
    complexity: Annotated[int | float, Field(ge=0, le=1e6)] | None = None
    members: Annotated[int, Field(ge=1, le=10_000)] = 100
    # An int is a number of rows, and a float a share of the training rows.
    bag_size: BagSize = 1.0
    replace: bool = True
    # The share of the features that each member sees.
    feature_share: Share = 1.0
    balanced: bool = False
    voting: Annotated[str, one_of(VOTING_RULES)] = "average"
    seed: Annotated[int, Field(ge=0, le=2**32 - 1)] = 0
    # For trees only. Drawing a share of the features at each split makes a random forest.
    split_share: Share = 1.0
    min_leaf: Annotated[int, Field(ge=1, le=2**31)] = 1
    entropy: bool = False
    # For neural nets only: 1 or 2 hidden layers, and one of `available_devices()`.
    layers: Annotated[int, Field(ge=1, le=max(NET_LAYERS))] = 1
    device: str = "cpu"

    @property
    def kind(self) -> Learner:
        """The learner's entry in the catalogue."""
        if self.learner not in LEARNERS:
            raise InputError(f"The learner must be one of: {', '.join(LEARNERS)}.")
        return LEARNERS[self.learner]

    @property
    def members_text(self) -> str:
        """Such as "500 trees"."""
        return counted(self.members, self.kind.noun)

    @property
    def single_text(self) -> str:
        return f"one {self.kind.noun}"

    @property
    def single_name(self) -> str:
        return f"One {self.kind.noun}"

    def single(self) -> "Recipe":
        """The model that bagging is compared with: one learner on all rows and features."""
        return replace(
            self,
            members=1,
            bag_size=1.0,
            replace=False,
            feature_share=1.0,
            balanced=False,
            voting="average",
            split_share=1.0,
        )

    def member(self, task: Task) -> Any:
        """One unfitted member, as a scikit-learn estimator."""
        learner = self.kind
        if task not in learner.makers:
            raise InputError(f"{learner.label} cannot be used for {task}.")
        complexity = learner.complexity.default if self.complexity is None else self.complexity
        settings = {name: getattr(self, name) for name in learner.settings}
        return learner.makers[task](complexity, **settings)

    def ensemble(self, task: Task) -> BaggedEstimator:
        """The unfitted ensemble, for features that are already prepared."""
        return ESTIMATORS[task](
            self.member(task),
            self.members,
            max_samples=self.bag_size,
            max_features=float(self.feature_share),
            bootstrap=self.replace,
            voting=self.voting,
            balanced=self.balanced and task == "classification",
            random_state=self.seed,
        )
