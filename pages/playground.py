"""One model beside its bagged ensemble, and every member behind it."""

import streamlit as st

from bagging_core.evaluation.holdout import MAX_LIVE_ROWS
from bagging_core.lessons.playground import exercises, readings, view
from bagging_core.lessons.playground.edits import edited, row_edits
from bagging_core.lessons.playground.study import score_with_all_features
from bagging_core.lessons.playground.view import last_change, view_of
from bagging_core.lessons.readings import ensemble_name
from bagging_core.lessons.rows import project
from bagging_core.models.memory import (
    copy_bytes,
    fit_bytes,
)
from bagging_core.ui import plots, settings, text, work
from bagging_core.ui.data_controls import choose_axes, choose_data, note_rows_used
from bagging_core.ui.ensemble_controls import choose_recipe, opening_recipe
from bagging_core.ui.exercises import ask
from bagging_core.wording import counted, score_text

with st.container(key="title", horizontal=True, vertical_alignment="center", gap=None):
    st.title("Can many shaky models make one steady one?")
    st.page_link(
        "pages/start.py", label=":primary[New to this? Start here]", icon=":material/flag:"
    )
text.idea(
    """Each dot is a **row**, placed by its **features** and coloured by the answer to predict. One
    **decision tree** follows every accident of these rows. **Bagging** grows many trees, each on
    its own random **bag** of rows, and in the vote of this **ensemble** the accidents cancel."""
)
data = choose_data()
recipe = choose_recipe(data, opening_recipe(data))
with st.sidebar:
    features = choose_axes(data)

settings.forget_on_change("edited rows", (data.key, features), "edits", "look")
unedited = work.remember(project, data, features, nbytes=copy_bytes(data))
edits = row_edits(unedited, view.edits())
on_click = view.toolbar(edited(unedited, edits))

single, bagged = view_of(unedited, edits, recipe.single()), view_of(unedited, edits, recipe)
shown, plane = bagged.model.recipe, unedited.plane
votes = view.picked_votes(bagged)
changes = [last_change(unedited, side) for side in (single, bagged)]

title = ensemble_name(shown.members, shown.kind.noun)
if shown != recipe:
    title += f" (of {recipe.members:,}, {'stopped' if work.is_stopped() else 'still training'})"
sides = (recipe.single_name, single, "single"), (title, bagged, "ensemble")
# The answer to the last click comes first.
answers = [readings.edit_effect(changes[0], changes[1], plane, shown)] if edits else []
if votes:
    answers.insert(0 if view.is_looking() else len(answers), readings.vote_tally(votes, plane))

# The pictures stay in view for as long as any of the stage is.
stage, headings = st.container(key="stage", gap="xsmall"), []
columns = stage.container(key="pictures").columns(2)
# They go out first; scores follow while the browser draws.
for column, (_, side, key), change in zip(columns, sides, changes, strict=True):
    with column, st.container(gap=None):
        headings.append(st.container(key=f"heading-{key}"))
        view.show_model(side, key, on_click, votes, change, answers[0] if answers else "")
plots.let_the_browser_draw()
for heading, (name, side, _) in zip(headings, sides, strict=True):
    with heading:
        view.show_heading(name, side)

with stage:
    with st.container(gap="xsmall"):
        for answer in answers:
            text.finding(answer)
        if votes:
            view.show_votes(votes, plane)
    comparison = readings.comparison(single.scores, bagged.scores, shown)
    (text.reading if answers else text.finding)(comparison)
    caveats = st.container()
    scene = exercises.Scene(single.scores, bagged.scores, changes) if shown == recipe else None
    ask(exercises.ONE_LABEL, scene)
    ask(exercises.STRAIGHT_LINE, scene)
view.show_scores(single, bagged)

text.section("What does each member see?", "members")
view.show_gallery(bagged)

text.section("How many members are enough?", "growth")
view.show_growth(single, bagged)
ask(exercises.MANY_MEMBERS, scene)

is_partial = len(features) < len(data.features)
view.show_code(bagged, recipe, features if is_partial else None)

with caveats:
    text.note(view.legend_text(bagged))
    if is_partial:
        overall = work.compute(
            "Training on all features",
            score_with_all_features,
            data,
            shown,
            nbytes=fit_bytes(shown, data, MAX_LIVE_ROWS) + copy_bytes(data),
        )
        text.note(
            f"The pictures and their scores are of models trained on only "
            f"{counted(len(features), 'feature')}. With all {len(data.features):,}, the same "
            f"ensemble scores {score_text(overall, data.task)} on the test rows."
        )
    note_rows_used(data)
