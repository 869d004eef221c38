"""One model beside its bagged ensemble, and every member behind it."""

import streamlit as st

from bagging_core.lessons.playground import readings
from bagging_core.lessons.playground.edits import edited
from bagging_core.lessons.playground.scores import score_with_all_features
from bagging_core.lessons.playground.view import clicks, code, growth, members, panels
from bagging_core.lessons.playground.view.models import finished_view, view_of
from bagging_core.lessons.playground.votes import changes
from bagging_core.lessons.projection import project
from bagging_core.ui import plots, settings, text, work
from bagging_core.ui.axes_controls import choose_axes, note_rows_used
from bagging_core.ui.data_controls import choose_data
from bagging_core.ui.ensemble_controls import choose_recipe, opening_recipe
from bagging_core.wording import counted, score_text

st.title("Can many shaky models make one steady one?")
data = choose_data()
recipe = choose_recipe(data, opening_recipe(data))
headline = st.container()
with st.container():
    features = choose_axes(data)
    caveats = st.container()

settings.forget_on_change("edited rows", (data.key, features), "edits", "look")
edits = clicks.edits()
unedited = work.remember(project, data, features)
projection = edited(unedited, edits)
on_click = clicks.toolbar(projection)

single, bagged = view_of(projection, recipe.single()), view_of(projection, recipe)
shown = bagged.model.recipe
votes = members.picked_votes(bagged)
picked = None if votes is None else votes.point
effects = [
    changes(finished_view(edited(unedited, edits[:-1]), view.model.recipe).map, view.map)
    for view in (single, bagged)
    if edits
]

# The two pictures go out first; scores follow while the browser draws.
left, right = st.columns(2)
with left:
    st.subheader(recipe.single_name, anchor=False)
    panels.show_model(single, "single", on_click, picked, effects[0] if edits else None)
with right:
    state = "stopped" if work.is_stopped() else "still training"
    waiting = "" if shown == recipe else f" (of {recipe.members:,}, {state})"
    st.subheader(f"Ensemble of {shown.members_text}{waiting}", anchor=False)
    panels.show_model(bagged, "ensemble", on_click, picked, effects[1] if edits else None)
plots.let_the_browser_draw()
with left:
    panels.show_scores(single, out_of_bag=False)
with right:
    panels.show_scores(bagged, out_of_bag=True)
with headline:
    text.finding(readings.comparison(single.scores, bagged.scores, shown))
text.note(panels.legend_text(bagged))
with st.container():
    if edits:
        text.finding(readings.edit_effect(effects[0], effects[1], projection.plane, shown))
    if votes:
        members.show_votes(votes, projection.plane)

st.header("What does each member see?", anchor=False)
members.show_gallery(bagged)

st.header("How many members are enough?", anchor=False)
growth.show_growth(single, bagged)

is_partial = len(features) < len(data.features)
code.show_code(bagged, recipe, features if is_partial else None)

with caveats:
    if is_partial:
        overall = work.compute("Training on all features", score_with_all_features, data, shown)
        text.note(
            f"The pictures and their scores are of models trained on only "
            f"{counted(len(features), 'feature')}. With all {len(data.features):,}, the same "
            f"ensemble scores {score_text(overall, data.task)} on the test rows."
        )
    note_rows_used(data)
