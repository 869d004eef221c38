"""Fitted models, kept so that another voting rule can use the same members."""

from dataclasses import replace

from bagging_core.datasets.dataset import Dataset
from bagging_core.jobs import Progress
from bagging_core.modelling.model import Model, fit_model
from bagging_core.modelling.recipe import Recipe

# Members × training rows, or training cells, of all the kept models together.
MAX_SIZE = 6_000_000


class Fits:
    """Keeps the first models that it has room for. Later ones are fitted every time."""

    def __init__(self) -> None:
        self._models: dict[tuple[str, str], Model] = {}
        self._room = MAX_SIZE

    def fit(self, recipe: Recipe, training: Dataset, progress: Progress) -> Model:
        size = max(recipe.members * training.n_rows, training.X.size)
        # Not even every fold of one pass would fit, so the digest of the rows is not worth taking.
        if size > MAX_SIZE / 5:
            return fit_model(recipe, training, progress)
        key = repr(replace(recipe, voting="average")), training.key
        if model := self._models.get(key):
            progress(1.0)
            return model.revote(recipe.voting)
        model = fit_model(recipe, training, progress)
        if size <= self._room:
            self._models[key] = model
            self._room -= size
        return model
