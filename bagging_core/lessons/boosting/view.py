"""The parts of the lesson on boosting: AdaBoost, gradient boosting, and wrong labels."""

import streamlit as st

from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.datasets.dataset import Dataset
from bagging_core.lessons.boosting import exercises, figures, study
from bagging_core.lessons.rows import Projection, project
from bagging_core.models.memory import (
    map_bytes,
)
from bagging_core.ui import controls, plots, text, work
from bagging_core.ui.exercises import ask
from bagging_core.wording import counted

_CURVE = DataSettings("chirp", rows=300)


def show_adaboost(projection: Projection, rounds: int, depth: int) -> None:
    pair = work.compute(
        "Training",
        study.train_pair,
        projection.training,
        rounds,
        depth,
        0,
        nbytes=study.pair_bytes(projection.training),
    )
    figure = work.remember(
        figures.animation, pair, projection.plane, nbytes=map_bytes(projection.training)
    )
    plots.show(figure, "animation", "Bagging and AdaBoost, round by round")
    curves = work.compute(
        "Scoring", study.score_pair, pair, projection, nbytes=study.pair_bytes(projection.training)
    )
    text.finding(study.reading(curves))
    misses = "missed by the most" if projection.plane.classes is None else "got wrong"
    text.note(
        f"Under each tree is its weight in the vote. A larger mark is a row drawn more often, or "
        f"weighted more. Outlined rows are those that boosting's tree {misses}: they grow in the "
        f"next round. {study.ending_reading(pair.boosted, rounds)}"
    )
    ask(exercises.STUMPS, curves)
    text.reading(study.fit_reading(curves))
    plots.show(figures.rounds_figure(curves), "rounds", "Each side's error, round by round")


def show_residuals(data: Dataset, feature: int, rounds: int, depth: int) -> None:
    """`data` stands in for the built-in curve if its target is a number."""
    curve = (work.remember(load, _CURVE), (0,)) if data.classes else (data, (feature,))
    projection = work.remember(project, *curve)
    left, right = st.columns([1, 3], gap="medium", vertical_alignment="center")
    with left:
        rate = controls.notches(
            "learning-rate",
            "Learning rate",
            (0.02, 0.05, 0.1, 0.2, 0.3, 0.5, 1.0),
            0.1,
            "The share of each tree's answer that is added. Smaller steps need more rounds.",
            "{:.0%}".format,
        )
    pair = work.compute(
        "Training",
        study.train_pair,
        projection.training,
        rounds,
        depth,
        0,
        nbytes=study.pair_bytes(projection.training),
    )
    model = work.compute("Training", study.boost_residuals, pair, depth, rate)
    curves = work.compute("Scoring", study.score_residuals, model, projection)
    with right:
        text.reading(study.residuals_reading(curves))
    fitting = work.remember(figures.residuals_animation, model, projection.plane)
    plots.side_by_side(
        (fitting, "residuals", "Gradient boosting, round by round"),
        (figures.rounds_figure(curves), "residual-rounds", "Three ensembles' errors by round"),
    )
    with st.container():
        if data.classes:
            text.note("Residuals need a number to predict, so this part uses a noisy curve.")
    ask(exercises.MANY_ROUNDS, curves)


def show_noise(projection: Projection, rounds: int, depth: int) -> None:
    noisy = work.compute("Making labels wrong", study.noise_study, projection, rounds, depth)
    text.reading(study.noise_reading(noisy))
    plots.side_by_side(
        (figures.noise_figure(noisy), "noise", "Error against label noise"),
        (figures.attention_figure(noisy), "attention", "Attention to spoiled rows"),
    )
    n_rows = min(projection.training.n_rows, study.NOISE_ROWS)
    text.note(
        f"A spoiled row was given a wrong answer on purpose. Attention is such rows' share of "
        f"bagging's draws, or of boosting's weight. Bands are 95% intervals over {study.REPEATS} "
        "tries on "
        f"{counted(n_rows, 'training row')}. The rows that are tested on stay as they were."
    )
