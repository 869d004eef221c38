"""Anomalies: one detector's score map beside the ensemble's, and the rows ranked."""

import streamlit as st

from bagging_core.datasets.dataset import Dataset
from bagging_core.lessons.beyond_labels import anomalies
from bagging_core.lessons.beyond_labels.detectors import DETECTORS, DetectorSettings
from bagging_core.lessons.beyond_labels.figures import score_figure
from bagging_core.lessons.beyond_labels.view.ranking import show_ranking
from bagging_core.modelling.plane import plane_of
from bagging_core.ui import controls, plots, settings, text, upload, work
from bagging_core.ui.axes_controls import choose_axes
from bagging_core.ui.data_controls import choose_data, data_settings

_DEFAULT = DetectorSettings()
_MAX_FLAGGED = 50
_BAGS = (4, 8, 16, 32, 64, 128, 256, 512)
_METHOD = """
A one-class model learns only where ordinary rows lie. A row's score is its distance from there, in
standard deviations: to the nearest row that the model knows or, for the SVM, a smooth distance to
its support vectors. No row is measured from itself.

One detector knows every row, so the anomalies in a clump vouch for each other. A small bag seldom
holds an anomaly at all, and the mean over many bags smooths out the luck of each. In a wide table
each member also sees only some of the features: its *subspace*.

Missing numbers stand at their column's median. Scores are not probabilities, and an odd row need
not be a wrong one.
"""


def show_odd_rows() -> None:
    source, file = choose_data(), _file()
    settings.forget_on_change("scored data", source.name, "detector-features")
    headline = st.container()
    with st.container():
        across, *up = choose_axes(source)
    target = len(source.features)
    pictured = (across, up[0] if up else target)
    with st.sidebar:
        if file is None:
            count, clump = _choose_planting()
            ordinary = work.remember(anomalies.with_target, source)
            data = work.remember(anomalies.plant, ordinary, count, clump, pictured)
            # Built-in classes are labels, which this page does without.
            n_features = target + (source.classes is None)
        else:
            count, has_target = _choose_flagging()
            data = work.remember(anomalies.every_row, file)
            n_features = target + has_target
        detection = _choose_detection(data.n_rows, n_features)

    shown = work.remember(_pictured, data, pictured, count)
    sentence = _show_maps(shown, detection, count)
    with headline:
        text.finding(sentence)
    text.note(
        "The deeper the blue, the more ordinary a row would be there. Outside the line, a new row "
        "would be among the oddest."
        + " These detectors see only the two features in the picture." * (n_features > 2)
        + f" They use {shown.n_rows:,} rows, picked at random." * (shown.n_rows < data.n_rows)
    )
    text.method("The method", _METHOD)

    st.header("Which rows are the oddest?", anchor=False)
    show_ranking(work.remember(Dataset.select, data, range(n_features)), detection, count, file)


def _file() -> anomalies.ScoredFile | None:
    held = None if data_settings() else upload.working()
    if held and held.prepared and held.table:
        return anomalies.ScoredFile(held.prepared, held.table)
    return None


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
            "Faults often repeat. At 1, every anomaly stands alone, and one detector does well.",
        )
    return count, clump


def _choose_flagging() -> tuple[int, bool]:
    count = controls.slider(
        "anomalies", "Rows to flag", 1, _MAX_FLAGGED, 10, "This many are ringed and listed."
    )
    has_target = controls.toggle(
        "rank-target",
        "Rank by the target column too",
        True,
        "Nothing is predicted here, so the target is a column like any other.",
    )
    return count, has_target


def _choose_detection(n_rows: int, n_features: int) -> DetectorSettings:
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


def _pictured(data: Dataset, features: tuple[int, ...], count: int) -> Dataset:
    # With room for the planted rows, built-in data is never thinned.
    return data.select(features).thinned(anomalies.PICTURED_ROWS + count)


def _show_maps(data: Dataset, detection: DetectorSettings, count: int) -> str:
    plane, scores = work.remember(plane_of, data), []
    sides = (
        ("one-detector", "One detector", detection.single(data)),
        ("detectors", f"Ensemble of {detection.members}", detection),
    )
    zoom = plots.zoom_key(data)
    for column, (key, title, side) in zip(st.columns(2), sides, strict=True):
        with column:
            st.subheader(title, anchor=False)
            score_map = work.compute("Drawing the map", anomalies.score_map, data, plane, side)
            figure = score_figure(data, plane, score_map, count)
            plots.show(figure, key, f"{title}: the anomaly score over the plane", zoom=zoom)
            scores.append(score_map.scores)
    return anomalies.reading(data, scores[0], scores[1], count, detection.members)
