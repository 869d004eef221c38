"""The members one by one: their votes at a place, a gallery, and one member's bag and tree."""

import numpy as np
import streamlit as st

from bagging_core.charts import palette
from bagging_core.charts.images import map_image
from bagging_core.charts.plane import bag_traces, plane_figure
from bagging_core.lessons.playground.figures import member_positions, tree_figure, votes_figure
from bagging_core.lessons.playground.tree_outline import outline
from bagging_core.lessons.playground.view.clicks import picked_place
from bagging_core.lessons.playground.view.models import View
from bagging_core.lessons.playground.votes import Votes, row_under, votes_at, votes_on_row
from bagging_core.models.maps import FULL, SMALL, map_of
from bagging_core.models.model import Fit
from bagging_core.models.plane import Plane
from bagging_core.ui import controls, plots, settings, text, work
from bagging_core.wording import counted

GALLERY_SIZE = 12


def picked_votes(view: View) -> Votes | None:
    place = picked_place(view.projection)
    if isinstance(place, int):
        return work.remember(votes_on_row, view.model, place)
    return place and work.remember(votes_at, view.model, view.projection.plane, *place)


def show_votes(votes: Votes, plane: Plane) -> None:
    def pick(click: plots.Click) -> None:
        member = row_under(member_positions(votes, plane), click[:2], click[2:])
        if member is not None:
            settings.choose("member", member + 1)

    plots.show(votes_figure(votes, plane), "votes", "Every member's answer", pick)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.note("Each mark is a member. Click one to open it below.")
        st.button("Close", type="tertiary", on_click=settings.forget, args=("look",))


def show_gallery(view: View) -> None:
    model, plane = view.model, view.projection.plane
    text.idea(
        """Each member draws its bag at random, so it gets some rows twice and others not at all.
        The rows that it never draws are its **out-of-bag** rows. Pick a member to look inside."""
    )
    gallery = st.container(key="members")
    picker, reading = st.columns([1, 5], vertical_alignment="bottom")
    with picker:
        member = controls.number("member", "Member", 1, model.recipe.members, 1) - 1
    with gallery:
        pictures = work.remember(_thumbnails, model, plane, member // GALLERY_SIZE * GALLERY_SIZE)
        plots.gallery(
            pictures, member + 1, "gallery", lambda number: settings.choose("member", number)
        )
    one = range(member, member + 1)
    counts = model.ensemble.bags_.counts(one)[0]
    tree = work.remember(outline, model, member)
    n_distinct = int(np.count_nonzero(counts))
    sentence = (
        f"Member {member + 1} made {counted(int(counts.sum()), 'draw')} and got "
        f"{counted(n_distinct, 'distinct row')}, leaving out {len(counts) - n_distinct:,}."
    )
    if tree is not None:
        sentence += (
            f" Its tree has {counted(tree.n_leaves, 'leaf', 'leaves')} and depth {tree.depth}."
        )
    with reading:
        text.finding(sentence)
    left, right = st.columns(2)
    with left:
        outputs = work.remember(map_of, model, plane, FULL, one)
        traces = bag_traces(plane, model.training, counts)
        figure = plane_figure(plane, outputs, traces, palette.MEMBER, "Member")
        zoom = plots.zoom_key(model.training)
        plots.show(figure, "member", "One member's bag and predictions", zoom=zoom)
        text.note("A larger mark was drawn more often. Hollow rows are out-of-bag.")
    if tree is not None:
        with right:
            plots.show(tree_figure(tree, plane), "tree", "The top of this member's tree")
            text.note("Read from left to right. A larger leaf holds more draws.")


def _thumbnails(model: Fit, plane: Plane, first: int) -> dict[int, tuple[str, str]]:
    numbers = range(first + 1, min(first + GALLERY_SIZE, model.recipe.members) + 1)
    maps = {number: map_of(model, plane, SMALL, range(number - 1, number)) for number in numbers}
    return {number: (map_image(outputs, plane), str(number)) for number, outputs in maps.items()}
