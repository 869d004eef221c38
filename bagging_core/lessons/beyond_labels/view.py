"""The page's two tasks: finding anomalies, and cleaning noisy digits."""

from functools import partial

import pandas as pd
import streamlit as st

from bagging_core.arrays import Floats, Ints
from bagging_core.datasets.catalogue import SOURCES
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress
from bagging_core.exports.spreadsheet import to_csv
from bagging_core.lessons.beyond_labels import anomalies, denoising, exercises
from bagging_core.lessons.beyond_labels.anomalies import (
    File,
    FileRows,
    ScoreMap,
    read_rows,
    unreadable_warning,
)
from bagging_core.lessons.beyond_labels.denoising import TRAINING_IMAGES
from bagging_core.lessons.beyond_labels.detectors import DETECTORS, DetectorSettings, score_rows
from bagging_core.lessons.beyond_labels.figures import digits_figure, error_figure, score_figure
from bagging_core.lessons.readings import ensemble_name
from bagging_core.models.memory import (
    copy_bytes,
)
from bagging_core.models.plane import plane_of
from bagging_core.tables import Table
from bagging_core.tables.memory import typing_bytes
from bagging_core.ui import controls, plots, settings, text, work
from bagging_core.ui.data_controls import choose_axes, choose_data_or_table
from bagging_core.ui.exercises import ask
from bagging_core.wording import counted, listed

_DEFAULT = DetectorSettings()
_MAX_FLAGGED = 50
_BAGS = (4, 8, 16, 32, 64, 128, 256, 512)
_ANOMALIES_METHOD = """
A one-class model learns only where ordinary rows lie. A row's score is its distance from there, in
standard deviations: to the nearest row that the model knows or, for the SVM, a smooth distance to
its support vectors. No row is measured from itself.

The mean over many bags smooths out the luck of each. In a wide table each member also sees only
some of the features: its *subspace*.

A file needs no target. Missing numbers stand at their column's median, but a cell that cannot be
read makes its row odd. Scores are not probabilities, and an odd row need not be a wrong one.
"""

MAX_SHOWN_COLUMNS = 60

_DENOISING_METHOD = f"""
Kernel PCA finds the {denoising.COMPONENTS} main curved directions along which {TRAINING_IMAGES}
noisy images vary. It never sees a clean image or a label. A new image is projected on those
directions, which drops much of its noise, and is then mapped back to pixels. The result is called
its *pre-image*.

The way back is learned from noisy images too, so it is unstable: other training images give another
pre-image. Each member fits its own kernel PCA on a bag, and the ensemble takes the mean of their
pre-images, pixel by pixel.

Errors are against the clean images, with pixels from 0 to 1. The band is a 95% interval over the
images. The kernel is Gaussian with gamma {denoising.GAMMA}, and the way back is a kernel ridge
regression with alpha {denoising.ALPHA}.
"""


def show_odd_rows() -> None:
    text.idea(
        """An **anomaly detector** finds odd rows: those that lie far from the others. But odd rows
        that come in a clump are close to each other, and pass for ordinary. A small **bag** seldom
        holds one of them, so detectors on many small bags are not fooled."""
    )
    source = choose_data_or_table()
    settings.forget_on_change("scored data", source.name, "detector-features")
    if isinstance(source, Dataset):
        _show_planted(source)
    else:
        assert source.table is not None
        _show_file(
            work.compute(
                "Reading the columns",
                read_rows,
                File(source.table, source.setup),
                nbytes=typing_bytes(source.table),
            )
        )
    text.method("The method", _ANOMALIES_METHOD)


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
    hits = anomalies.count_hits(data, single.scores, bagged.scores)
    text.finding(anomalies.reading(hits, detection.members))
    for column, key, scored in zip(st.columns(2), sides, (single, bagged), strict=True):
        with column, st.container(gap=None):
            st.subheader(sides[key][0], anchor=False)
            _show_map(data, pictured, scored, count, key, sides[key][0])
    text.note(_legend(data, bagged))
    ask(exercises.LONE_ANOMALIES, hits)
    ask(exercises.LARGE_BAGS, hits)
    text.section("Which rows does the ensemble find oddest?", "ranking")
    show_ranking(data, bagged.scores, count, None)


def _show_file(rows: FileRows) -> None:
    data = rows.data
    with st.sidebar:
        count = controls.slider(
            "anomalies", "Rows to flag", 1, _MAX_FLAGGED, 10, "This many are ringed and listed."
        )
        detection = _choose_detection(data)
    scores = work.compute("Scoring every row", score_rows, data, detection, nbytes=copy_bytes(data))
    suggested = work.remember(
        anomalies.features_to_picture, data, tuple(anomalies.oddest(scores, count).tolist())
    )
    with st.sidebar:
        pictured = choose_axes(data, suggested)
    text.finding(anomalies.ranking_reading(data, scores))
    if warning := unreadable_warning(rows):
        text.warning(warning)
    show_ranking(data, scores, count, rows.table)
    scored = _scored(data, pictured, detection)
    _show_map(data, pictured, scored, count, "detectors", "Your file")
    text.note(_legend(data, scored))


def _scored(data: Dataset, pictured: tuple[int, ...], detection: DetectorSettings) -> ScoreMap:
    """Only a picture of all the features can be shaded by the score."""
    scores = work.compute("Scoring every row", score_rows, data, detection, nbytes=copy_bytes(data))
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


def show_ranking(data: Dataset, scores: Floats, count: int, file: Table | None) -> None:
    """`file` is what `data` came from; None for built-in data."""
    rows = anomalies.oddest(scores, count)
    reasons = work.remember(anomalies.oddest_features, data, tuple(rows.tolist()))
    cells = _cells(data, file, rows).iloc[:, :MAX_SHOWN_COLUMNS]
    # Under one key, the columns would keep the widths that suited the previous table.
    ranked = anomalies.ranking(cells, scores, rows, oddest_in=reasons)
    st.dataframe(ranked, hide_index=True, key=f"ranking-{data.key}")
    if len(cells.columns) == MAX_SHOWN_COLUMNS:
        text.note(f"These are the first {MAX_SHOWN_COLUMNS} columns. The file has them all.")
    unused = [name for name in file.columns if name not in data.columns] if file else []
    if unused:
        text.note(f"Not scored: {listed(unused, 8)}.")
    label = f"Download all {data.n_rows:,} rows, ranked"
    write, nbytes = partial(_as_csv, data, file, scores), _csv_bytes(data, file)
    key = data.key, file and file.digest, hash(scores.tobytes())
    work.download(label, work.LazyFile("anomalies.csv", key, write, nbytes))


def _as_csv(data: Dataset, file: Table | None, scores: Floats, progress: Progress) -> bytes:
    rows = anomalies.oddest(scores)
    ranked = anomalies.ranking(_cells(data, file, rows), scores, rows)
    return to_csv(ranked, file, progress)


def _csv_bytes(data: Dataset, file: Table | None) -> int:
    """The rows in their new order, as text, and as a file."""
    cells = sum(x.nbytes for x in file.contents) if file else data.X.nbytes
    return 4 * cells + 100 * data.n_rows + min(4 * cells, 2**24)


def _cells(data: Dataset, file: Table | None, rows: Ints) -> pd.DataFrame:
    if file is not None:
        return file.take(rows).cells()
    cells = pd.DataFrame(data.X[rows], columns=[feature.name for feature in data.features])
    cells.insert(0, "planted", data.y[rows] == 1)
    return cells


def show_digits() -> None:
    text.idea(
        """A **denoiser** learns from noisy images what digits usually look like, and pulls a new
        image towards that. What it learns depends on the luck of its images, just as a tree does.
        So the mean of several denoisers, each on its own bag, is cleaner."""
    )
    with st.sidebar:
        noise = controls.slider(
            "pixel-noise",
            "Noise",
            0.0,
            0.6,
            0.25,
            "The standard deviation of what is added to each pixel. Full ink is 1.",
            0.05,
        )
        members = controls.slider(
            "denoisers", "Members", 1, 50, 20, "How many models are fitted, each on its own bag."
        )
        bag = controls.slider(
            "bag-images",
            "Images in each bag",
            100,
            TRAINING_IMAGES,
            TRAINING_IMAGES,
            "How many of the training images each member draws, with replacement.",
            50,
            f"%d of {TRAINING_IMAGES}",
        )
        seed = controls.number(
            "image-seed", "Image seed", 0, 999_999, 0, "Another seed draws other images and noise."
        )
        only_errors = controls.toggle(
            "only-errors", "Show only the errors", False, "Each pixel's squared error, as ink."
        )
        text.note(f"Digits by {SOURCES['digits'].credit}.")
    result = work.compute("Denoising", denoising.denoise, noise, members, bag, seed)
    text.finding(denoising.reading(result))
    left, right = st.columns([2, 1], gap="medium")
    with left:
        digits = digits_figure(result, ensemble_name(members, "model"), only_errors)
        plots.show(digits, "digits", "Noisy digits, cleaned by one model and by the ensemble")
    with right:
        plots.show(error_figure(result), "denoising", "The error against the number of members")
    ask(exercises.ONE_MEMBER, result)
    text.method("The method", _DENOISING_METHOD)
