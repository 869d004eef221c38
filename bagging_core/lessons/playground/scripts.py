"""The Playground's models as a script: one for this engine, and one for plain scikit-learn."""

import inspect
import textwrap
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.ensemble import BaggingClassifier, BaggingRegressor
from sklearn.model_selection import KFold

from bagging_core.datasets.dataset import Dataset
from bagging_core.datasets.units import bag_groups
from bagging_core.lessons.projection import Projection
from bagging_core.modelling.model import build_ensemble
from bagging_core.modelling.preparation import is_compact, preparer
from bagging_core.modelling.recipe import Recipe

WIDTH = 88
# With fewer, some row is in every bag, and scikit-learn would score it as a prediction of 0.
MIN_OUT_OF_BAG_MEMBERS = 25


def engine_script(
    origin: dict[str, Any], projection: Projection, recipe: Recipe, has_out_of_bag: bool
) -> str:
    """`origin` holds the arguments of `playground_rows`."""
    training = projection.training
    single, bagged = (build_ensemble(each, training) for each in (recipe.single(), recipe))
    bagged.oob_score = has_out_of_bag
    groups = "" if bag_groups(training) is None else ", groups=rows.groups"
    return _script(origin, projection, recipe.learner, single, bagged, fit_arguments=groups)


def scikit_script(origin: dict[str, Any], projection: Projection, recipe: Recipe) -> str:
    training = projection.training
    ours = build_ensemble(recipe, training)
    kind = BaggingRegressor if training.classes is None else BaggingClassifier
    bagged = kind(**{name: value for name, value in vars(ours).items() if name in vars(kind())})
    bagged.estimator = _in_scikit_learn(recipe, training)
    bagged.oob_score = recipe.replace and recipe.members >= MIN_OUT_OF_BAG_MEMBERS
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
    remark: str = "",
) -> str:
    imports = {"bagging_core": {"playground_rows"}}
    parts = ["test"] if projection.fresh is None else ["test", "fresh"]
    lines = textwrap.wrap(remark, WIDTH, initial_indent="# ", subsequent_indent="# ")
    if is_compact(projection.training):
        origin = {**origin, "encoded": True}
    lines.append(f"rows = {_call('playground_rows', origin, imports)}")
    if (transformer := preparer(projection.training, learner)) is not None:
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


def _in_scikit_learn(recipe: Recipe, training: Dataset) -> Any:
    """One member, made of scikit-learn's own parts, and seeded."""
    n_features = int(recipe.feature_share * len(training.features))
    member = recipe.kind.in_scikit_learn(recipe.member(training.task), n_features)
    seeds = {name: recipe.seed for name in member.get_params() if name.endswith("random_state")}
    return member.set_params(**seeds)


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
