"""Ensemble settings as plain values, shared by the pages, links, set-up files and command line."""

from dataclasses import dataclass, replace
from typing import Any

from bagging_core.datasets.dataset import Task
from bagging_core.ensemble.base import BaggedEstimator
from bagging_core.ensemble.classifier import BaggedClassifier
from bagging_core.ensemble.regressor import BaggedRegressor
from bagging_core.errors import InputError
from bagging_core.learners.catalogue import LEARNERS

ESTIMATORS: dict[Task, Any] = {"classification": BaggedClassifier, "regression": BaggedRegressor}
NET_LAYERS = (1, 2)


@dataclass(frozen=True)
class Recipe:
    # A key of LEARNERS, and a value of its knob (None is the knob's default).
    learner: str = "tree"
    complexity: float | None = None
    members: int = 100
    # An int is a number of rows, and a float a share of the training rows.
    bag_size: float = 1.0
    replace: bool = True
    # The share of the features that each member sees.
    feature_share: float = 1.0
    balanced: bool = False
    voting: str = "average"
    seed: int = 0
    # For trees only. Drawing a share of the features at each split makes a random forest.
    split_share: float = 1.0
    min_leaf: int = 1
    entropy: bool = False
    # For neural nets only: 1 or 2 hidden layers, and one of `available_devices()`.
    layers: int = 1
    device: str = "cpu"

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
        if self.learner not in LEARNERS:
            raise InputError(f"The learner must be one of: {', '.join(LEARNERS)}.")
        learner = LEARNERS[self.learner]
        if task not in learner.makers:
            raise InputError(f"{learner.label} cannot be used for {task}.")
        knob = learner.knob.default if self.complexity is None else self.complexity
        estimator = learner.makers[task](knob)
        if self.learner == "tree":
            estimator.min_samples_leaf = self.min_leaf
            estimator.max_features = float(self.split_share) if self.split_share < 1 else None
            if self.entropy and task == "classification":
                estimator.criterion = "entropy"
        if self.learner == "net":
            if self.layers not in NET_LAYERS:
                raise InputError("A neural net has 1 or 2 hidden layers.")
            estimator.hidden_layer_sizes *= self.layers
            estimator.device = self.device
        return estimator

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
