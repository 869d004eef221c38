"""The learners to choose from. One entry here puts a learner on every page.

Estimators are imported only when one is made, since a saved model reads its learner's entry too.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pkgutil import resolve_name
from typing import Any, Literal

DEFAULT_LEARNER = "tree"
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
    # In a list, and where a chart has little room.
    label: str
    short_label: str
    # One member, in running text: "a single tree".
    noun: str
    complexity: Complexity
    # For each task that it can do, the estimator at a complexity and at `settings`, by name.
    makers: Mapping[str, Callable[..., Any]]
    # The further fields of a `Recipe` that it reads.
    settings: tuple[str, ...] = ()
    needs_scaling: bool = True
    needs_imputing: bool = True
    # The most rows that one member can be fitted on in reasonable time. Such a learner compares
    # each row with its whole bag, so it also predicts slowly.
    max_bag: int | None = None
    # Instant ensembles need no preview and free the GIL. Slow ones stay out of large sweeps.
    speed: Literal["instant", "quick", "slow"] = "quick"
    # Whether its members are the engine's compiled trees, whose splits can be drawn.
    shows_splits: bool = False
    # The nearest thing in scikit-learn to a member that sees so many features.
    in_scikit_learn: Callable[[Any, int], Any] = lambda member, n_features: member

    @property
    def batch_rows(self) -> int:
        """How many rows to predict between two reports of progress."""
        return 500 if self.max_bag else 20_000


def _new(name: str, *arguments: Any, **settings: Any) -> Any:
    """An estimator, by its name within scikit-learn or, after a dot, within this package."""
    package = __package__ if name.startswith(".") else "sklearn."
    return resolve_name(package + name)(*arguments, **settings)


def _either_task(make: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    """`make` is first given the ending of its estimator's name."""
    return {"classification": partial(make, "Classifier"), "regression": partial(make, "Regressor")}


def _tree(kind: str, depth: float, min_leaf: int, split_share: float, entropy: bool) -> Any:
    tree = _new(f"tree:DecisionTree{kind}", max_depth=int(depth) or None, min_samples_leaf=min_leaf)
    tree.max_features = float(split_share) if split_share < 1 else None
    if entropy and kind == "Classifier":
        tree.criterion = "entropy"
    return tree


def _boosting(kind: str, rounds: float) -> Any:
    return _new(f".boosting.estimators:Boosting{kind}", int(rounds))


def _neighbours(kind: str, count: float) -> Any:
    return _new(f"neighbors:KNeighbors{kind}", int(count))


def _linear(kind: str, c: float) -> Any:
    if kind == "Classifier":
        return _new("linear_model:LogisticRegression", C=c, tol=1e-6, max_iter=1000)
    return _new("linear_model:Ridge", alpha=1 / c)


def _svm(kind: str, c: float) -> Any:
    # On standardised features "auto" is about the default, but the same for every bag.
    if kind == "Classifier":
        return _new("svm:SVC", C=c, gamma="auto")
    return _on_standard_target(_new("svm:SVR", C=c, gamma="auto"))


def _net(kind: str, units: float, layers: int, device: str) -> Any:
    return _new(f".nets.estimators:Net{kind}", (int(units),) * layers, device=device)


def _on_standard_target(regressor: Any) -> Any:
    """For regressors whose defaults assume a target of about unit size."""
    settings = {"transformer": _new("preprocessing:StandardScaler"), "check_inverse": False}
    return _new("compose:TransformedTargetRegressor", regressor, **settings)


def _kind_of(member: Any) -> str:
    return member.__sklearn_tags__().estimator_type.capitalize()


def _scikit_net(net: Any, n_features: int) -> Any:
    model = _new(f"neural_network:MLP{_kind_of(net)}", learning_rate_init=0.02, max_iter=300)
    model.hidden_layer_sizes = net.hidden_layer_sizes
    return model if _kind_of(net) == "Classifier" else _on_standard_target(model)


def _scikit_boosting(booster: Any, n_features: int) -> Any:
    name = f"ensemble:HistGradientBoosting{_kind_of(booster)}"
    settings = {"max_leaf_nodes": booster.max_leaves, "l2_regularization": booster.l2}
    return _new(name, max_iter=booster.n_rounds, early_stopping=False, **settings)


def _scikit_subset(subset: Any, n_features: int) -> Any:
    line = partial(_new, "linear_model:LinearRegression")
    if subset.n_terms >= n_features:
        return line()
    selector = _new("feature_selection:SequentialFeatureSelector", line())
    selector.n_features_to_select = subset.n_terms
    return _new("pipeline:make_pipeline", selector, line())


_FREEDOM = Complexity(
    "Flexibility (C)",
    "Larger values let the model follow the training rows more closely.",
    (0.001, 0.01, 0.1, 1, 10, 100, 1000),
    1,
)

LEARNERS: dict[str, Learner] = {
    "tree": Learner(
        "Decision tree",
        "Tree",
        "tree",
        Complexity(
            "Depth",
            "The most questions that a tree may ask about a row. Depth 1 is a stump.",
            (1, 2, 3, 4, 5, 6, 8, 10, UNLIMITED),
            UNLIMITED,
        ),
        _either_task(_tree),
        ("min_leaf", "split_share", "entropy"),
        needs_scaling=False,
        needs_imputing=False,
        speed="instant",
        shows_splits=True,
    ),
    "boosting": Learner(
        "Gradient-boosted trees",
        "Boosted trees",
        "boosted model",
        Complexity(
            "Rounds",
            "Each round adds a small tree that corrects a tenth of what the earlier ones miss.",
            (1, 3, 10, 30, 50, 100, 300),
            50,
        ),
        _either_task(_boosting),
        needs_scaling=False,
        needs_imputing=False,
        speed="slow",
        in_scikit_learn=_scikit_boosting,
    ),
    "neighbours": Learner(
        "Nearest neighbours",
        "Neighbours",
        "nearest-neighbour model",
        Complexity(
            "Neighbours",
            "How many of the closest rows vote. Fewer give a more jagged model.",
            (50, 25, 15, 9, 5, 3, 1),
            5,
        ),
        _either_task(_neighbours),
        max_bag=50_000,
    ),
    "linear": Learner(
        "Linear or logistic model",
        "Linear",
        "linear model",
        _FREEDOM,
        _either_task(_linear),
    ),
    "svm": Learner(
        "Support vector machine",
        "SVM",
        "SVM",
        _FREEDOM,
        _either_task(_svm),
        max_bag=5_000,
    ),
    "net": Learner(
        "Neural net",
        "Neural net",
        "neural net",
        Complexity(
            "Hidden units",
            "The width of each hidden layer. More units can bend the model more.",
            (2, 4, 8, 16, 32, 64),
            32,
        ),
        _either_task(_net),
        ("layers", "device"),
        speed="slow",
        in_scikit_learn=_scikit_net,
    ),
    "subset": Learner(
        "Subset selection",
        "Subset",
        "subset regression",
        Complexity(
            "Features kept",
            "A linear regression on this many features, added one at a time.",
            (1, 2, 3, 5, 8, 12, 20),
            3,
        ),
        {"regression": lambda terms: _new(".subset:ForwardSubsetRegressor", int(terms))},
        in_scikit_learn=_scikit_subset,
    ),
}


def learners_for(task: str) -> dict[str, Learner]:
    return {key: learner for key, learner in LEARNERS.items() if task in learner.makers}
