"""The Playground's models as a script: one for this engine, and one for plain scikit-learn."""

import inspect
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from bagging_core.datasets.dataset import Dataset, bag_groups
from bagging_core.engine.ensemble.refitting import RowEdit
from bagging_core.engine.learners.catalogue import LEARNERS
from bagging_core.lessons.rows import Projection
from bagging_core.models.model import bag_rows, build_ensemble
from bagging_core.models.preparation import level_counts, max_one_hot
from bagging_core.models.recipe import Recipe

WIDTH = 88
# With fewer, some row is in every bag, and scikit-learn would score it as a prediction of 0.
MIN_OUT_OF_BAG_MEMBERS = 25
NEGLIGIBLE_CHANCE = 1e-7


def engine_script(
    origin: dict[str, Any],
    projection: Projection,
    recipe: Recipe,
    has_out_of_bag: bool,
    edits: Sequence[RowEdit] = (),
) -> str:
    """`origin` holds the arguments of `playground_rows`, for the rows before the `edits`,
    whose features are already prepared.
    """
    training = projection.training
    single, bagged = (build_ensemble(each, training) for each in (recipe.single(), recipe))
    bagged.oob_score = has_out_of_bag
    groups = "" if bag_groups(training) is None else ", groups=rows.groups"
    return _script(origin, projection, recipe.learner, single, bagged, groups, edits)


def scikit_script(origin: dict[str, Any], projection: Projection, recipe: Recipe) -> str:
    training = projection.training
    ours = build_ensemble(recipe, training)
    kind = BaggingRegressor if training.classes is None else BaggingClassifier
    bagged = kind(**{name: value for name, value in vars(ours).items() if name in vars(kind())})
    bagged.estimator = _in_scikit_learn(recipe, training)
    # scikit-learn's out-of-bag score fails on a bag that lacks a class.
    may_fail = _may_lack_a_class(training, bag_rows(recipe, training))
    bagged.oob_score = recipe.replace and recipe.members >= MIN_OUT_OF_BAG_MEMBERS and not may_fail
    single = _in_scikit_learn(recipe.single(), training)
    needs = {
        f"{recipe.voting} voting": recipe.voting != "average",
        "balanced bags": ours.balanced,
        "bags of whole groups": bag_groups(training) is not None,
    }
    remark = (
        "Only the rows come from Bagging Lab. scikit-learn draws other bags, so its scores differ "
        "from the page's by chance."
    )
    if lacks := [feature for feature, is_needed in needs.items() if is_needed]:
        remark += f" It has no {' or '.join(lacks)}, so that is left out here."
    return _script(origin, projection, recipe.learner, single, bagged, remark=remark)


def _script(
    origin: dict[str, Any],
    projection: Projection,
    learner: str,
    single: Any,
    bagged: Any,
    fit_arguments: str = "",
    edits: Sequence[RowEdit] = (),
    remark: str = "",
) -> str:
    imports = {"bagging_core": {"playground_rows"}}
    parts = ["test"] if projection.fresh is None else ["test", "fresh"]
    lines = textwrap.wrap(remark, WIDTH, initial_indent="# ", subsequent_indent="# ")
    counts = level_counts(projection.training)
    # Mean targets come ready-made, since scikit-learn's encoder would give slightly other ones.
    is_encoded = max(counts.values(), default=0) > max_one_hot(projection.training)
    if is_encoded:
        origin = {**origin, "encoded": True}
    lines.append(f"rows = {_call('playground_rows', origin, imports)}")
    if (transformer := preparer([] if is_encoded else list(counts), learner)) is not None:
        lines += [
            f"prepare = {_code(transformer, imports)}",
            "rows.X_train = prepare.fit_transform(rows.X_train, rows.y_train)",
            *(f"rows.X_{part} = prepare.transform(rows.X_{part})" for part in parts),
        ]
    lines += [
        "",
        f"single = {_code(single, imports)}",
        f"bagged = {_code(bagged, imports)}",
        "single.fit(rows.X_train, rows.y_train)",
        f"bagged.fit(rows.X_train, rows.y_train{fit_arguments})",
        "",
        *_editing(edits, imports),
        'for name, model in [("single", single), ("bagged", bagged)]:',
        *(
            f'    print(name, "{part}", model.score(rows.X_{part}, rows.y_{part}))'
            for part in parts
        ),
    ]
    if bagged.oob_score:
        lines.append('print("bagged out-of-bag", bagged.oob_score_)')
    heading = [f"from {home} import {', '.join(sorted(imports[home]))}" for home in sorted(imports)]
    return "\n".join([*heading, "", *lines, ""])


def _editing(edits: Sequence[RowEdit], imports: dict[str, set[str]]) -> list[str]:
    if not edits:
        return []
    imports["bagging_core"].add("refit_edited")
    arguments = "rows.X_train, rows.y_train, edits"
    return [
        "# A row's position or a new row's features, and its target. The bags keep their draws.",
        f"edits = {_code(list(edits), imports)}",
        *(f"{name} = refit_edited({name}, {arguments})" for name in ("single", "bagged")),
        "",
    ]


def _in_scikit_learn(recipe: Recipe, training: Dataset) -> Any:
    """One member, made of scikit-learn's own parts, seeded, and able to take any of its bags."""
    n_features = int(recipe.feature_share * len(training.features))
    member = recipe.kind.in_scikit_learn(recipe.member(training.task), n_features)
    size = min(bag_rows(recipe, training), training.n_rows)
    for path, value in member.get_params().items():
        name = path.rpartition("__")[2]
        if name == "random_state":
            member.set_params(**{path: recipe.seed})
        elif name in ("n_neighbors", "cv") and value > size:
            member.set_params(**{path: size})
        elif name == "batch_size" and size < training.n_rows / 2:
            # scikit-learn gives undrawn rows a weight of 0, and fails on a batch of only those.
            member.set_params(**{path: training.n_rows})
    is_at_risk = _may_lack_a_class(training, size) and _refuses_one_class(member)
    return OneVsRestClassifier(member) if is_at_risk else member


def _may_lack_a_class(training: Dataset, size: int) -> bool:
    if training.classes is None:
        return False
    sizes = np.bincount(training.y, minlength=len(training.classes))
    return bool((1 - sizes.min() / training.n_rows) ** size > NEGLIGIBLE_CHANCE)


def _refuses_one_class(member: Any) -> bool:
    try:
        clone(member).fit(np.eye(2), [0, 0])
    except ValueError:
        return True
    return False


def _code(value: Any, imports: dict[str, set[str]]) -> str:
    """Source for a value. Text goes through repr, so it cannot become code."""
    if isinstance(value, list | tuple):
        items = [_code(item, imports) for item in value]
        if isinstance(value, list):
            return _wrapped("[", items, "]")
        return _wrapped("(", items, ",)" if len(items) == 1 else ")")
    if not isinstance(value, BaseEstimator | KFold):
        return repr(value)
    kind = type(value)
    package = kind.__module__.split(".")
    module = "bagging_core" if package[0] == "bagging_core" else ".".join(package[:2])
    imports.setdefault(module, set()).add(kind.__name__)
    return _call(kind.__name__, _changed(value), imports)


def _changed(estimator: Any) -> dict[str, Any]:
    parameters = inspect.signature(type(estimator)).parameters
    values = {name: getattr(estimator, name) for name in parameters}
    return {
        name: value
        for name, value in values.items()
        if repr(value) != repr(parameters[name].default)
    }


def _call(name: str, arguments: dict[str, Any], imports: dict[str, set[str]]) -> str:
    items = [f"{key}={_code(value, imports)}" for key, value in arguments.items()]
    return _wrapped(f"{name}(", items, ")")


def _wrapped(opening: str, items: list[str], closing: str) -> str:
    flat = f"{opening}{', '.join(items)}{closing}"
    if len(flat) <= WIDTH - 16 and "\n" not in flat:
        return flat
    body = textwrap.indent("".join(f"{item},\n" for item in items), "    ")
    return f"{opening}\n{body}{closing.lstrip(',')}"


def preparer(one_hot: list[int], learner: str) -> Any | None:
    """What `fit_preparation` does, as an unfitted scikit-learn pipeline, if it does anything."""
    encoder, steps = OneHotEncoder(handle_unknown="ignore", sparse_output=False), []
    if one_hot:
        steps.append(ColumnTransformer([("labels", encoder, one_hot)], remainder="passthrough"))
    if LEARNERS[learner].needs_imputing:
        steps.append(SimpleImputer(keep_empty_features=True))
    if LEARNERS[learner].needs_scaling:
        steps.append(StandardScaler())
    return make_pipeline(*steps) if steps else None
