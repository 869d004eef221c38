"""Anomalies: one detector's score map beside the ensemble's, and the rows ranked."""

import streamlit as st

from bagging_core.datasets.dataset import Dataset
from bagging_core.lessons.beyond_labels import anomalies, exercises
from bagging_core.lessons.beyond_labels.anomalies import ScoreMap
from bagging_core.lessons.beyond_labels.detectors import DETECTORS, DetectorSettings, score_rows
from bagging_core.lessons.beyond_labels.figures import score_figure
from bagging_core.lessons.beyond_labels.file_rows import (
    File,
    FileRows,
    read_rows,
    unreadable_warning,
)
from bagging_core.lessons.beyond_labels.view.ranking import show_ranking
from bagging_core.lessons.readings import ensemble_name
from bagging_core.models.plane import plane_of
from bagging_core.ui import controls, plots, settings, text, work
from bagging_core.ui.axes_controls import choose_axes
from bagging_core.ui.data_controls import choose_data_or_table
from bagging_core.ui.exercises import ask
from bagging_core.wording import counted

_DEFAULT = DetectorSettings()
_MAX_FLAGGED = 50
_BAGS = (4, 8, 16, 32, 64, 128, 256, 512)
_METHOD = """
A one-class model learns only where ordinary rows lie. A row's score is its distance from there, in
standard deviations: to the nearest row that the model knows or, for the SVM, a smooth distance to
its support vectors. No row is measured from itself.

The mean over many bags smooths out the luck of each. In a wide table each member also sees only
some of the features: its *subspace*.

A file needs no target. Missing numbers stand at their column's median, but a cell that cannot be
read makes its row odd. Scores are not probabilities, and an odd row need not be a wrong one.
"""


def show_odd_rows() -> None:
    text.idea(
        """An **anomaly detector** learns where ordinary rows lie, and scores each row by its
        distance from there. But anomalies that come in a clump vouch for each other. A small bag
        seldom holds one, so detectors on many small bags are not fooled."""
    )
    source = choose_data_or_table()
    settings.forget_on_change("scored data", source.name, "detector-features")
    if isinstance(source, Dataset):
        _show_planted(source)
    else:
        assert source.table is not None
        _show_file(work.compute("Reading the columns", read_rows, File(source.table, source.setup)))
    text.method("The method", _METHOD)


def _show_planted(source: Dataset) -> None:
    with st.sidebar:
        across, *up = choose_axes(source)
        pictured = (across, up[0] if up else len(source.features))
        count, clump = _choose_planting()
        ordinary = work.remember(anomalies.without_labels, source)
        data = work.remember(anomalies.plant, ordinary, count, clump, pictured)
        detection = _choose_detection(data)
    sides = {
        "one-detector": ("One detector", detection.single(data)),
        "detectors": (ensemble_name(detection.members, "detector"), detection),
    }
    single, bagged = (_scored(data, pictured, side) for _, side in sides.values())
    finds = anomalies.count_finds(data, single.scores, bagged.scores)
    text.finding(anomalies.reading(finds, detection.members))
    for column, key, scored in zip(st.columns(2), sides, (single, bagged), strict=True):
        with column, st.container(gap=None):
            st.subheader(sides[key][0], anchor=False)
            _show_map(data, pictured, scored, count, key, sides[key][0])
    text.note(_legend(data, bagged))
    ask(exercises.LONE_ANOMALIES, finds)
    ask(exercises.LARGE_BAGS, finds)
    text.section("Which rows does the ensemble find oddest?", "ranking")
    show_ranking(data, bagged.scores, count, None)


def _show_file(rows: FileRows) -> None:
    data = rows.data
    with st.sidebar:
        count = controls.slider(
            "anomalies", "Rows to flag", 1, _MAX_FLAGGED, 10, "This many are ringed and listed."
        )
        detection = _choose_detection(data)
    scores = work.compute("Scoring every row", score_rows, data, detection)
    telling = work.remember(
        anomalies.features_to_picture, data, tuple(anomalies.oddest(scores, count).tolist())
    )
    with st.sidebar:
        pictured = choose_axes(data, telling)
    text.finding(anomalies.ranking_reading(data, scores))
    if warning := unreadable_warning(rows):
        text.warning(warning)
    show_ranking(data, scores, count, rows.table)
    scored = _scored(data, pictured, detection)
    _show_map(data, pictured, scored, count, "detectors", "Your file")
    text.note(_legend(data, scored))


def _scored(data: Dataset, pictured: tuple[int, ...], detection: DetectorSettings) -> ScoreMap:
    """Only a picture of all the features can be shaded by the score."""
    scores = work.compute("Scoring every row", score_rows, data, detection)
    if len(data.features) != 2:
        return ScoreMap(scores, None)
    return ScoreMap(
        scores, work.compute("Drawing the map", anomalies.score_map, data, pictured, detection)
    )


def _show_map(
    data: Dataset, pictured: tuple[int, ...], scored: ScoreMap, count: int, key: str, title: str
) -> None:
    shown = work.remember(Dataset.select, data, pictured)
    figure = score_figure(shown, work.remember(plane_of, shown), scored, count)
    plots.show(figure, key, f"{title}: the oddest rows", zoom=plots.zoom_key(shown))


def _legend(data: Dataset, scored: ScoreMap) -> str:
    if scored.map is not None:
        return (
            "The deeper the blue, the more ordinary a row would be there. Outside the line, a new "
            "row would be among the oddest."
        )
    return (
        f"Rows are scored on all {counted(len(data.features), 'feature')}, so a ringed one may "
        "look ordinary in this picture."
    )


def _choose_planting() -> tuple[int, int]:
    with st.expander("Plant anomalies"):
        count = controls.slider(
            "anomalies", "Anomalies", 1, _MAX_FLAGGED, 10, "The detectors are asked for as many."
        )
        clump = controls.slider(
            "clump",
            "Largest clump",
            1,
            10,
            4,
            "Faults often repeat. At 1, every anomaly stands alone.",
        )
    return count, clump


def _choose_detection(data: Dataset) -> DetectorSettings:
    n_rows, n_features = data.X.shape
    detector = controls.choice(
        "detector", "Detector", DETECTORS, _DEFAULT.detector, "The kind of one-class model."
    )
    members = controls.slider(
        "detectors", "Members", 1, 200, _DEFAULT.members, "How many detectors are averaged."
    )
    sizes = sorted({min(size, n_rows) for size in _BAGS})
    # In a short table the usual bag would be a large share of it, anomalies included.
    usual = max(size for size in sizes if size <= max(sizes[0], min(_DEFAULT.bag, n_rows / 10)))
    bag = controls.notches(
        "detector-bag",
        "Rows in each bag",
        sizes,
        usual,
        "Drawn without replacement. A small bag seldom holds an anomaly.",
    )
    subspace = controls.slider(
        "detector-features",
        "Features in each bag",
        1,
        n_features,
        min(n_features, max(2, n_features // 2)),
        "Each member sees this many features, picked at random.",
        format=f"%d of {n_features:,}",
    )
    return DetectorSettings(detector, members, bag, subspace)
