"""Which part of the error bagging removes, and what that depends on."""

import numpy as np
import streamlit as st

from bagging_core.lessons.bias_variance import exercises, study
from bagging_core.lessons.bias_variance.figures import pair_figure, places_figure, sweep_figure
from bagging_core.lessons.readings import ensemble_name
from bagging_core.models.memory import (
    copy_bytes,
    fit_bytes,
)
from bagging_core.models.plane import plane_of, positions
from bagging_core.models.recipe import Recipe
from bagging_core.ui import controls, plots, text, work
from bagging_core.ui.data_controls import choose_axes, choose_data, note_rows_used
from bagging_core.ui.ensemble_controls import choose_recipe
from bagging_core.ui.exercises import ask

FIRST_ROUNDS = 4
METHOD = r"""
At each test row, the **variance** is that of the model's output over the training sets. The
**bias²** is the squared distance of its mean output from the truth, less variance ÷ sets; without
that correction a noisy model would look biased, and with it a bias near zero can come out slightly
negative. The **noise** is the loss that the truth itself makes. The three add up to the measured
error, whose whiskers are a 95% interval over the training sets.

Classes are scored by the Brier loss, the squared distance between the probabilities and the true
class, because the error rate does not split into parts that add up.

$B$ members of variance $\sigma^2$ and correlation $\rho$ average to the variance
$\rho\sigma^2 + (1-\rho)\sigma^2/B$. The first term is the floor.
"""

st.title("Which part of the error does bagging remove?")
text.idea(
    """Train a model again on other rows, and it comes out differently: that is its **variance**.
    How far it is off even on average is its **bias**, and what no model can predict is **noise**.
    Variance, bias² (the bias squared) and noise add up to its error, and bagging shrinks only one.
    """
)
data = choose_data()
recipe = choose_recipe(data, Recipe())
with st.sidebar:
    rounds = controls.slider(
        "rounds", "Training sets", 5, 200, 30, "More training sets give steadier figures."
    )
experiment = work.remember(study.set_up, data, nbytes=copy_bytes(data))


def measured(setting: str) -> study.Sweep:
    """The sweep or, until that is done, its first few rounds."""
    job = study.by_setting, setting, experiment, recipe
    # A round's ensemble is still held while the next one is fitted.
    nbytes = 2 * fit_bytes(recipe, experiment.training)
    final = work.when_ready(f"Training on {rounds} training sets", *job, rounds, nbytes=nbytes)
    return final or work.compute("Training", *job, FIRST_ROUNDS, nbytes=nbytes)


growing = measured("members")
single, bagged = growing.single[0], growing.bagged[-1]
pair = {recipe.single_name: single, ensemble_name(recipe.members, recipe.kind.noun): bagged}
text.finding(study.read_pair(experiment, single, bagged, recipe.members))
plots.show(
    pair_figure(experiment, pair), "pair", "The error of one model and of the ensemble, in parts"
)
text.note(study.read_method(experiment, len(single.round_errors)))
with st.container():
    note_rows_used(data)
final = growing if len(single.round_errors) == rounds else None
ask(exercises.STUMPS, final)
ask(exercises.TINY_BAGS, final)

text.section("Which settings change the bias and the variance?", "settings")
labels = {
    "members": "Members",
    "bag": "Bag size",
    "features": "Features per split",
    "complexity": recipe.kind.complexity.label,
}
if "split_share" not in recipe.kind.settings or len(data.features) == 1:
    del labels["features"]
varied = controls.choice("vary", "Setting to vary", labels, "members", style="bare buttons")
sweep = growing if varied == "members" else measured(varied)
text.reading(study.read_sweep(sweep))
figure = sweep_figure(experiment, sweep, recipe.single_name)
plots.show(figure, "sweep", "The parts of the error by setting")

text.section("Where on the map do bias and variance lie?", "places")
text.idea("The same error, for each **test row** apart. Look for the places that bagging calms.")
with st.container():
    shown = experiment.rows.select(choose_axes(data))
plane, points = plane_of(shown), positions(shown)
parts = {
    "Variance": {name: result.row_variance for name, result in pair.items()},
    experiment.bias_name: {name: result.row_bias for name, result in pair.items()},
}
# One scale for all the panels, so that they can be compared.
top = max(float(np.quantile(v, 0.99)) for part in parts.values() for v in part.values()) or 1.0
if len(plane.features) == 1:
    for place, (column, part) in enumerate(zip(st.columns(2), parts, strict=True)):
        with column:
            figure = places_figure(plane, points, parts[part], part, top)
            plots.show(figure, f"place-{place}", f"{part} along the feature")
else:
    for side, (column, name) in enumerate(zip(st.columns(2), pair, strict=True)):
        with column:
            st.subheader(name, anchor=False)
            for place, part in enumerate(parts):
                figure = places_figure(plane, points, {name: parts[part][name]}, part, top)
                plots.show(figure, f"place-{side}-{place}", f"{part} at each test row, for {name}")

text.method("How this is measured", METHOD)
