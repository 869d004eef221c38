"""The learners on offer. One entry here puts a learner on every page."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from bagging_core.learners.nets.estimators import NetClassifier, NetRegressor
from bagging_core.learners.subset import ForwardSubsetRegressor

UNLIMITED = 0


@dataclass(frozen=True)
class Complexity:
    """The one setting that makes a learner simpler or more flexible."""

    label: str
    help: str
    # From the simplest model to the most flexible.
    values: tuple[float, ...]
    default: float

    def describe(self, value: float) -> str:
        return "no limit" if value == UNLIMITED else f"{value:g}"


@dataclass(frozen=True)
class Learner:
    label: str
    # One member, in running text: "a single tree".
    noun: str
    knob: Complexity
    # For each task that it can do, the estimator at a value of the knob.
    makers: Mapping[str, Callable[[float], Any]]
    # Whether it needs complete, standardised features.
    needs_scaling: bool = True
    # The most rows that one member can be fitted on in reasonable time.
    max_bag: int | None = None


def _on_standard_target(regressor: Any) -> Any:
    """For regressors whose defaults assume a target of about unit size."""
    return TransformedTargetRegressor(regressor, transformer=StandardScaler(), check_inverse=False)


_FREEDOM = Complexity(
    "Flexibility (C)",
    "Larger values let the model follow the training rows more closely.",
    (0.001, 0.01, 0.1, 1, 10, 100, 1000),
    1,
)

LEARNERS: dict[str, Learner] = {
    "tree": Learner(
        "Decision tree",
        "tree",
        Complexity(
            "Depth",
            "The most questions that a tree may ask about a row. Depth 1 is a stump.",
            (1, 2, 3, 4, 5, 6, 8, 10, UNLIMITED),
            UNLIMITED,
        ),
        {
            "classification": lambda depth: DecisionTreeClassifier(max_depth=int(depth) or None),
            "regression": lambda depth: DecisionTreeRegressor(max_depth=int(depth) or None),
        },
        needs_scaling=False,
    ),
    "neighbours": Learner(
        "Nearest neighbours",
        "neighbours model",
        Complexity(
            "Neighbours",
            "How many of the closest rows have a say. Fewer give a more jagged model.",
            (50, 25, 15, 9, 5, 3, 1),
            5,
        ),
        {
            "classification": lambda k: KNeighborsClassifier(n_neighbors=int(k)),
            "regression": lambda k: KNeighborsRegressor(n_neighbors=int(k)),
        },
        max_bag=50_000,
    ),
    "linear": Learner(
        "Linear or logistic model",
        "linear model",
        _FREEDOM,
        {
            "classification": lambda c: LogisticRegression(C=c, tol=1e-6, max_iter=1000),
            "regression": lambda c: Ridge(alpha=1 / c),
        },
    ),
    "svm": Learner(
        "Support vector machine",
        "SVM",
        _FREEDOM,
        {
            # On standardised features "auto" is about the default, but the same for every bag.
            "classification": lambda c: SVC(C=c, gamma="auto"),
            "regression": lambda c: _on_standard_target(SVR(C=c, gamma="auto")),
        },
        max_bag=5_000,
    ),
    "net": Learner(
        "Neural net",
        "neural net",
        Complexity(
            "Hidden units",
            "The width of each hidden layer. More units can bend the model more.",
            (2, 4, 8, 16, 32, 64),
            32,
        ),
        {
            "classification": lambda units: NetClassifier((int(units),)),
            "regression": lambda units: NetRegressor((int(units),)),
        },
    ),
    "subset": Learner(
        "Subset selection",
        "subset regression",
        Complexity(
            "Features kept",
            "A linear regression on this many features, added one at a time.",
            (1, 2, 3, 5, 8, 12, 20),
            3,
        ),
        {"regression": lambda terms: ForwardSubsetRegressor(n_terms=int(terms))},
    ),
}


def learners_for(task: str) -> dict[str, Learner]:
    return {key: learner for key, learner in LEARNERS.items() if task in learner.makers}
