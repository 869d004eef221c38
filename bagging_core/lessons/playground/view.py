"""The parts of the Playground: its two models, its tools, the members and the code."""

import math
from collections.abc import Callable, Hashable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, islice
from typing import Any

import numpy as np
import streamlit as st

from bagging_core.arrays import Floats
from bagging_core.charts import palette
from bagging_core.charts import plane as charts
from bagging_core.charts.base import Figure, ring
from bagging_core.charts.images import highlight_image, map_image
from bagging_core.charts.plane import bag_traces, drawn_rows, plane_figure
from bagging_core.datasets.catalogue import SOURCES
from bagging_core.engine.ensemble.refitting import RowEdit
from bagging_core.evaluation.holdout import growing_sizes
from bagging_core.lessons.playground import readings
from bagging_core.lessons.playground.edits import (
    MAX_EDITS,
    Added,
    Edit,
    Flipped,
    as_prepared,
    read_edits,
    refit,
    write_edits,
)
from bagging_core.lessons.playground.figures import (
    error_curves,
    growing_map,
    member_positions,
    tree_figure,
    vote_label,
    votes_figure,
)
from bagging_core.lessons.playground.scripts import engine_script, scikit_script
from bagging_core.lessons.playground.study import (
    ModelScores,
    Votes,
    changes,
    outline,
    row_under,
    score_member,
    score_model,
    scores_bytes,
    votes_at,
    votes_on_row,
)
from bagging_core.lessons.rows import Projection
from bagging_core.models.maps import FULL, MEDIUM, SMALL, growing_maps, map_of
from bagging_core.models.memory import (
    fit_bytes,
    map_bytes,
)
from bagging_core.models.model import Fit, fit_model
from bagging_core.models.plane import Plane, positions
from bagging_core.models.recipe import Recipe
from bagging_core.stored import to_plain
from bagging_core.ui import controls, plots, settings, text, upload, work
from bagging_core.ui.data_controls import data_settings
from bagging_core.ui.plots import Click
from bagging_core.wording import METRIC_NAMES, counted, score_text, sentence_case

# Slow learners are first shown with this many members, while the rest are trained.
PREVIEW_MEMBERS = 10

Edits = tuple[RowEdit, ...]

_HINTS = {
    "look": "Click anywhere, or on a training row, to see the members vote.",
    "add": "Click to add a training row.",
    "flip": "Click a training row to change its class.",
}

MEMBER_CURVES = 25
# With this, a 1280 × 720 screen shows the question, the pictures and the answer to a click.
HEIGHT = 370
_KINDS_OF_SCORE = """
**Training** rows flatter a model, which has seen them. **Test** rows were held out. **Fresh** rows
are newly generated, and so many that their score is the most exact. The **out-of-bag** score needs
no held-out rows: each training row is judged only by the members whose bags left it out.
± is a 95% margin.
"""

GALLERY_SIZE = 12

FRAMES = 14


@dataclass(frozen=True, eq=False)
class View:
    projection: Projection
    edits: Edits
    model: Fit
    map: Floats

    @property
    def key(self) -> Hashable:
        return self.projection.key, self.model.key

    @property
    def scores(self) -> ModelScores:
        return self.scored(work.compute)

    def scored(self, run: Any) -> Any:
        nbytes = scores_bytes(self.model)
        return run("Scoring", score_model, self.model, self.projection, nbytes=nbytes)


def view_of(unedited: Projection, edits: Edits, recipe: Recipe) -> View:
    """The recipe's view or, while a slow learner is still at work, that of its first members."""
    if recipe.kind.speed != "instant" and recipe.members > PREVIEW_MEMBERS:
        view = _view(unedited, edits, recipe, work.when_ready)
        if view and view.scored(work.when_ready):
            return view
        recipe = replace(recipe, members=PREVIEW_MEMBERS)
    return _finished_view(unedited, edits, recipe)


def last_change(unedited: Projection, view: View) -> Floats:
    """What the last edit did to the map; empty without edits."""
    if not view.edits:
        return np.empty(0)
    return changes(_finished_view(unedited, view.edits[:-1], view.model.recipe).map, view.map)


def _finished_view(unedited: Projection, edits: Edits, recipe: Recipe) -> View:
    view = _view(unedited, edits, recipe, work.compute)
    assert view is not None
    return view


def _view(unedited: Projection, edits: Edits, recipe: Recipe, run: Any) -> View | None:
    fitting = fit_bytes(recipe, unedited.training)
    # The voting rule is applied afterwards, so that switching it retrains nothing.
    model = run(
        "Training", fit_model, replace(recipe, voting="average"), unedited.training, nbytes=fitting
    )
    # Trees take edits one by one, so each step is worth keeping for the next click.
    for step in [(edit,) for edit in edits] if recipe.kind.shows_splits else [edits]:
        if model and step:
            model = run("Training", refit, model, step, nbytes=fitting)
    if model is None:
        return None
    if model.recipe != recipe:
        model = work.remember(Fit.revote, model, recipe.voting)
    outputs = run(
        "Drawing the map",
        map_of,
        model,
        unedited.plane,
        FULL,
        None,
        nbytes=map_bytes(unedited.training),
    )
    projection = replace(unedited, training=model.training)
    return None if outputs is None else View(projection, edits, model, outputs)


def edits() -> tuple[Edit, ...]:
    return read_edits(settings.chosen().get("edits", ""))


def is_looking() -> bool:
    return settings.chosen().get("tool", "look") == "look"


def picked_place(projection: Projection) -> tuple[float, float] | int | None:
    """The position or the training row that the visitor is looking at."""
    try:
        match settings.chosen().get("look", "").split("_"):
            case ["row", row] if 0 < int(row) <= projection.training.n_rows:
                return int(row) - 1
            case [x, y] if np.isfinite([float(x), float(y)]).all():
                (left, right), (bottom, top) = projection.plane.x_range, projection.plane.y_range
                return min(max(float(x), left), right), min(max(float(y), bottom), top)
    except ValueError:
        pass
    return None


def toolbar(projection: Projection) -> Callable[[Click], None]:
    """Shows the tools, and returns what a click does now."""
    plane = projection.plane
    tools = {"look": "See the vote"}
    if plane.classes or plane.is_curve:
        tools["add"] = "Add a point"
    if plane.classes:
        tools["flip"] = "Flip a label"
    label = 0
    with st.container(key="tools", horizontal=True, vertical_alignment="center"):
        tool = "look"
        if len(tools) > 1:
            tool = controls.choice("tool", "What a click does", tools, tool, style="bare buttons")
        if tool == "add" and plane.classes:
            classes = {place: f"Class {name}" for place, name in enumerate(plane.classes)}
            with st.container(width=130):
                label = controls.choice("new-class", "Class", classes, 0, style="bare list")
        if edits():
            st.button("Undo", icon=":material/undo:", on_click=_keep_edits, args=(edits()[:-1],))
        text.note(_HINTS[tool] if len(edits()) < MAX_EDITS else "Undo an edit to make another.")
        _typed_click(projection, tool, label)
    return partial(_clicked, projection, tool, label)


def _typed_click(projection: Projection, tool: str, label: int) -> None:
    """The same as a click, for the keyboard."""
    popover = st.popover(
        "Type it", icon=":material/keyboard:", type="tertiary", key="typed", on_change="rerun"
    )
    if not popover.open:
        return
    # In a form, the button takes what is in the fields, whether or not Enter was pressed.
    with popover:
        if tool != "flip":
            with st.form("typed position", border=False):
                plane = projection.plane
                for way, span in (("across", plane.x_range), ("up", plane.y_range)):
                    st.number_input(f"Position {way}", value=sum(span) / 2, key=f"typed-{way}")
                st.form_submit_button(
                    "Use this position", on_click=_use_position, args=(tool, label)
                )
        if tool != "add":
            with st.form("typed row", border=False):
                st.number_input("Training row", 1, projection.training.n_rows, key="typed-row")
                st.form_submit_button("Use this row", on_click=_use_row, args=(tool,))


def _use_position(tool: str, label: int) -> None:
    _act(tool, label, st.session_state["typed-across"], st.session_state["typed-up"], None)


def _use_row(tool: str) -> None:
    _act(tool, 0, 0, 0, st.session_state["typed-row"] - 1)


def _clicked(projection: Projection, tool: str, label: int, click: Click) -> None:
    rows = drawn_rows(projection.training)
    hit = row_under(positions(projection.training)[rows], click[:2], click[2:])
    _act(tool, label, click.x, click.y, None if hit is None else int(rows[hit]))


def _act(tool: str, label: int, x: float, y: float, row: int | None) -> None:
    if tool == "look":
        settings.choose("look", f"{x:.6g}_{y:.6g}" if row is None else f"row_{row + 1}")
    elif tool == "add":
        _keep_edits((*edits(), Added(x, y, label)))
    elif row is not None:
        _keep_edits((*edits(), Flipped(row)))


def _keep_edits(kept: tuple[Edit, ...]) -> None:
    settings.forget("edits")
    if kept:
        settings.choose("edits", write_edits(kept[:MAX_EDITS]))


def show_model(
    view: View,
    key: str,
    on_click: Callable[[plots.Click], None],
    votes: Votes | None,
    changes: Floats,
    answer: str,
) -> None:
    """`key` is "single" or "ensemble". `changes` are those of the last edit."""
    figure = work.remember(_figure, view, key == "single")
    traces, images, plane = [*figure["data"]], [*figure["layout"]["images"]], view.projection.plane
    if votes is not None:
        traces.append(ring(votes.point[0], votes.point[1], palette.INK, 20))
    if view.edits:
        row = view.edits[-1][0]
        x, y = positions(view.projection.training)[-1 if isinstance(row, tuple) else row]
        traces.append(ring(x, y, palette.ENSEMBLE, 20))
        if not plane.is_curve:
            images.append(charts.backdrop(plane, highlight_image(changes)))
    labels = [vote_label(votes, plane)] if key == "ensemble" and votes and len(votes.voters) else []
    layout = {**figure["layout"], "images": images, "annotations": labels}
    whose = "One model" if key == "single" else "The ensemble"
    description = f"{whose}'s predictions, with the training and test rows"
    zoom = plots.zoom_key(view.projection.training)
    plots.show({"data": traces, "layout": layout}, key, description, on_click, zoom, answer)


def show_heading(name: str, view: View) -> None:
    """With the one score that counts: that on the most rows that the model has not seen."""
    result = view.scores.unseen
    task = result.rows.task
    text.scored_heading(name, score_text(result.score, task), METRIC_NAMES[task])


def show_scores(single: View, bagged: View) -> None:
    with st.expander("Training, test and out-of-bag scores"):
        for column, view in zip(st.columns(2), (single, bagged), strict=True):
            with column:
                text.metrics(_metrics(view.scores, view is bagged))
        st.markdown(_KINDS_OF_SCORE)
        if np.isnan(bagged.scores.out_of_bag.errors).all():
            text.note(
                "Every bag holds every row, or most of a class: there is no out-of-bag score."
            )


def legend_text(view: View) -> str:
    plane, training = view.projection.plane, view.projection.training
    sentences = ["A stronger colour is a stronger vote."] if plane.classes else []
    sentences.append("Test rows are outlined. Drag with a mouse to zoom.")
    if training.n_rows > charts.MAX_POINTS:
        sentences.append("Only a sample of the rows is drawn.")
    n_hidden = int(np.isnan(training.X).any(axis=1).sum())
    if n_hidden:
        sentences.append(
            f"Used but not drawn, for lack of a value: {counted(n_hidden, 'training row')}."
        )
    return " ".join(sentences)


def _metrics(scores: ModelScores, has_bags: bool) -> Iterator[text.Metric]:
    seen = {"Training": scores.training, "Out-of-bag": scores.out_of_bag if has_bags else None}
    for label, result in (seen | {"Test": scores.test, "Fresh": scores.fresh}).items():
        if result is not None:
            task, n_scored = result.rows.task, int(np.count_nonzero(~np.isnan(result.errors)))
            margin = 0 if label in seen else result.margin
            detail = f"±{score_text(margin, task).rstrip('%')}" if margin > 0 else ""
            help = f"{sentence_case(METRIC_NAMES[task])} on {counted(n_scored, 'row')}."
            yield text.Metric(label, score_text(result.score, task), detail, help)


def _figure(view: View, is_single: bool) -> Figure:
    projection, model, plane = view.projection, view.model, view.projection.plane
    traces = charts.split_traces(plane, projection.training, projection.test)
    if plane.is_curve and not is_single:
        members = range(min(MEMBER_CURVES, model.recipe.members))
        answers = model.answers(plane.grid_rows(MEDIUM), members)
        traces.insert(0, charts.member_curves(plane, answers))
    if plane.is_curve and projection.training.truth is not None:
        traces.append(charts.truth_curve(plane, projection.training.truth))
    if is_single:
        return charts.plane_figure(plane, view.map, traces, palette.SINGLE, "Model", HEIGHT)
    return charts.plane_figure(plane, view.map, traces, height=HEIGHT)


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

    figure, tally = votes_figure(votes, plane), readings.vote_tally(votes, plane)
    plots.show(figure, "votes", "Every member's answer", pick, answer=tally)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.note("Each mark is a member. Click one to open it below.")
        st.button("Close", type="tertiary", on_click=settings.forget, args=("look",))


def show_gallery(view: View) -> None:
    model, plane = view.model, view.projection.plane
    text.idea(
        """Each model in the ensemble, or **member**, draws some rows twice and others not at all.
        The rows that it never draws are its **out-of-bag** rows. Pick a member to look inside."""
    )
    gallery = st.container(key="members")
    picker, reading = st.columns([1, 5], vertical_alignment="bottom")
    with picker:
        member = controls.number("member", "Member", 1, model.recipe.members, 1) - 1
    with gallery:
        pictures = work.remember(
            _thumbnails,
            model,
            view.projection,
            member // GALLERY_SIZE * GALLERY_SIZE,
            nbytes=map_bytes(model.training),
        )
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
    unseen = view.scores.unseen
    alone = work.remember(score_member, model, view.projection, member)
    if not math.isnan(alone):
        own, together = (score_text(x, unseen.rows.task) for x in (alone, unseen.score))
        sentence += (
            f" Its {METRIC_NAMES[unseen.rows.task]} is {own}, and the ensemble's {together}."
        )
    with reading:
        text.reading(sentence)
    left, right = st.columns(2)
    with left:
        outputs = work.remember(map_of, model, plane, FULL, one, nbytes=map_bytes(model.training))
        traces = bag_traces(plane, model.training, counts)
        figure = plane_figure(plane, outputs, traces, palette.MEMBER, "Member")
        zoom = plots.zoom_key(model.training)
        plots.show(figure, "member", "One member's bag and predictions", zoom=zoom)
        text.note("A larger mark was drawn more often. Hollow rows are out-of-bag.")
    if tree is not None:
        with right:
            plots.show(tree_figure(tree, plane), "tree", "The top of this member's tree")
            text.note("Read from left to right. A larger leaf holds more draws.")


def _thumbnails(model: Fit, projection: Projection, first: int) -> dict[int, tuple[str, str]]:
    plane, tiles = projection.plane, {}
    for member in range(first, min(first + GALLERY_SIZE, model.recipe.members)):
        picture = map_image(map_of(model, plane, SMALL, range(member, member + 1)), plane)
        score = score_text(score_member(model, projection, member), model.training.task)
        tiles[member + 1] = picture, f"{member + 1} · {score}"
    return tiles


def show_growth(single: View, bagged: View) -> None:
    text.reading(readings.growth(bagged.scores))
    left, right = st.columns(2)
    with left:
        figure = error_curves(bagged.scores, single.scores, single.model.recipe.single_name)
        plots.show(figure, "errors", "Error against the number of members")
    with right:
        animation = work.remember(
            _animation,
            bagged.model,
            bagged.projection.plane,
            nbytes=map_bytes(bagged.model.training),
        )
        plots.show(animation, "growing", "The ensemble's predictions as members join")


def _animation(model: Fit, plane: Plane) -> Figure:
    sizes = growing_sizes(model.recipe.members, FRAMES)
    # It rests on the last frame, which is therefore as sharp as the picture at the top.
    last = work.step(map_of, model, plane, FULL, None)
    return growing_map(
        plane, sizes, chain(islice(growing_maps(model, plane, sizes), len(sizes) - 1), [last])
    )


def show_code(view: View, recipe: Recipe, features: tuple[int, ...] | None) -> None:
    """`features` is None where the picture shows all of them."""
    expander = st.expander("Show the code", icon=":material/code:", key="code", on_change="rerun")
    if not expander.open:
        return
    origin = _origin() | ({"features": features} if features else {})
    edited = origin | ({"edits": write_edits(edits())} if view.edits else {})
    with expander:
        if "file" in origin:
            text.note("Run it in the folder that holds your file.")
        ours, theirs = st.tabs(["With Bagging Lab", "With plain scikit-learn"])
        has_out_of_bag = not math.isnan(view.scores.out_of_bag.score)
        ours.code(
            engine_script(
                origin, view.projection, recipe, has_out_of_bag, as_prepared(view.model, view.edits)
            )
        )
        theirs.code(scikit_script(edited, view.projection, recipe))


def _origin() -> dict[str, Any]:
    shape = data_settings()
    if shape is not None:
        names = ("source", *SOURCES[shape.source].controls)
        return {name: value for name, value in asdict(shape).items() if name in names}
    file = upload.working()
    assert file is not None
    reading = {name: value for name, value in to_plain(file.options).items() if value is not None}
    return {"file": file.name, "reading": reading, "columns": to_plain(file.setup)}
