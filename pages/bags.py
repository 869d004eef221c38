"""How bags are drawn, and what follows from drawing with or without replacement."""

from dataclasses import replace

import streamlit as st

from bagging_core.lessons.bags import exercises, study, view
from bagging_core.lessons.rows import project
from bagging_core.models.memory import (
    copy_bytes,
)
from bagging_core.models.recipe import Recipe
from bagging_core.ui import controls, settings, text, work
from bagging_core.ui.data_controls import choose_axes, choose_data
from bagging_core.ui.ensemble_controls import MAX_SEED, choose_recipe
from bagging_core.ui.exercises import ask

COUNTS = (*range(1, 13), 15, 20, 30, 50, 75, 100, 150, 200)

st.title("What goes into a bag?")
text.idea(
    """A **bootstrap sample**, or bag, is drawn **with replacement**: each row is put back, so it
    can come up again. The rows that a bag misses are its **out-of-bag** rows. Drawing without
    replacement is called **pasting**."""
)
data = choose_data()
recipe = choose_recipe(data, Recipe(), sizes=False)
with st.sidebar:
    projection = work.remember(project, data, choose_axes(data), nbytes=copy_bytes(data))

columns = st.columns([3, 3, 3, 2], gap="medium", vertical_alignment="center")
with columns[0]:
    counts = [n for n in COUNTS[1:] if n <= projection.training.n_rows] or [1]
    n_balls = controls.notches("balls", "Rows", counts, min(7, counts[-1]), "Each is one ball.")
with columns[1]:
    size = controls.notches(
        "draws", "Bag size", COUNTS, 4, "Without replacement, a bag stops when no ball is left."
    )
with columns[2]:
    n_bags = controls.notches("bags", "Bags", COUNTS[:-2], 5, "Each bag trains one member.")
next_seed = (recipe.seed + 1) % (MAX_SEED + 1)
columns[3].button(
    "Draw again", icon=":material/casino:", on_click=settings.choose, args=("seed", next_seed)
)

recipe = replace(recipe, members=n_bags, bag_size=size)
drawings = work.compute("Training", study.draw_balls, projection, recipe, n_balls)
view.show_drawings(drawings, projection)
ask(exercises.LEFT_OUT, drawings)
ask(exercises.PASTING_ALL, drawings)

text.section("How much of the data does a bag hold?", "coverage")
view.show_coverage(drawings[0], recipe.seed)

text.section("Does one draw affect the next?", "sacks")
text.idea(
    """Pick two sacks of potatoes. If you keep a heavy first one, the second is likely to be
    lighter; if you put it back, as bagging does with rows, the two draws are **independent**. Their
    **covariance** measures this, and is 0 for independent draws."""
)
view.show_potatoes(recipe.seed)
