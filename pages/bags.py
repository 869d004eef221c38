"""How bags are drawn, and what follows from drawing with or without replacement."""

from dataclasses import replace

import streamlit as st

from bagging_core.lessons.bags import balls, view
from bagging_core.lessons.projection import project
from bagging_core.modelling.recipe import Recipe
from bagging_core.ui import controls, settings, text, work
from bagging_core.ui.axes_controls import choose_axes
from bagging_core.ui.data_controls import choose_data
from bagging_core.ui.ensemble_controls import MAX_SEED, choose_recipe

COUNTS = (*range(1, 13), 15, 20, 30, 50, 75, 100, 150, 200)

st.title("What goes into a bag?")
data = choose_data()
recipe = choose_recipe(data, Recipe(), sizes=False)
with st.sidebar:
    projection = work.remember(project, data, choose_axes(data))
headline = st.container()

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
drawings = work.compute("Training", balls.draw_balls, projection, recipe, n_balls)
with headline:
    text.finding(balls.read_bags(*drawings))
view.show_drawings(drawings, projection)

st.header("How much of the data does a bag hold?", anchor=False)
view.show_coverage(drawings[0], recipe.seed)

st.header("Does one draw affect the next?", anchor=False)
view.show_potatoes(recipe.seed)
