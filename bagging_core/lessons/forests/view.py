"""The parts of the lesson on random forests."""

from collections.abc import Sequence

import streamlit as st

from bagging_core.lessons.forests import exercises, figures, study
from bagging_core.lessons.forests.study import ForestScore, Rows
from bagging_core.ui import controls, plots, settings, text, work
from bagging_core.ui.exercises import ask
from bagging_core.wording import quoted

_TABLES = {"patients": "Made-up patients", "data": "This page's data"}


def show_split(rows: Rows) -> None:
    training = rows.training
    least = work.remember(study.least_impurities, training)
    settings.forget_on_change("cut features", training.features, "cut")
    names = {place: feature.name for place, feature in enumerate(training.features)}
    with st.sidebar:
        feature = controls.choice("cut", "Feature to cut", names, int(least.argmin()))
        shows_best = controls.toggle(
            "best-cut", "Show the best cut", True, "Turn it off to look for that cut yourself."
        )
    cuts = study.cuts_of(training, feature)

    def pick(click: plots.Click) -> None:
        shown = figures.ranked_features(least, feature)
        settings.choose("cut", shown[min(max(round(click.y), 0), len(shown) - 1)])

    task = f"Drag the cut of {quoted(names[feature])} to where the impurity is lowest."
    text.finding(study.cut_reading(training, least, feature, cuts) if shows_best else task)
    left, right = st.columns([5, 3], gap="medium")
    with left:
        if len(cuts.places):
            figure = work.remember(figures.cut_figure, training, feature, shows_best)
            plots.show(figure, "cut", "The impurity that each cut of one feature leaves")
    with right:
        figure = figures.features_figure(training, least, feature)
        plots.show(figure, "features", "The best cut of each of the best features", pick)
    text.note("Drag the cut to look for a purer split. Click a bar to cut that feature instead.")


def show_first_splits(rows: Rows, forests: Sequence[ForestScore]) -> None:
    text.reading(study.first_splits_reading(rows, forests))
    best, names = study.top_feature(forests[0]), study.usual_counts(rows.n_features)
    titles = {
        rows.n_features: "bagging",
        study.usual_forest(rows, forests).per_split: "a random forest",
    }
    panels = st.grid(3, min_column_width=240)
    for forest in forests[:3]:
        title = ": ".join(filter(None, [names[forest.per_split], titles.get(forest.per_split)]))
        with panels, st.container(gap=None):
            st.subheader(title, anchor=False)
            figure = figures.first_splits_figure(rows, forest, best)
            plots.show(figure, f"first-{forest.per_split}", f"Each tree's first split. {title}")
    name = quoted(rows.training.features[best].name)
    text.note(f"Each tile is a tree. The violet ones start with {name}.")


def show_trade(rows: Rows, forests: Sequence[ForestScore]) -> None:
    text.reading(study.trade_reading(rows, forests))
    plots.side_by_side(
        (figures.trade_figure(rows, forests), "trade", "What fewer features cost and earn"),
        (figures.growth_figure(rows, forests), "growth", "Error against the number of members"),
    )
    text.note(study.sizes_text(rows))
    ask(exercises.WORSE_TREES, forests)


def show_useless(rows: Rows, forests: Sequence[ForestScore]) -> None:
    left, right = st.columns([1, 3], gap="medium", vertical_alignment="center")
    with left:
        n_useless = controls.notches(
            "useless",
            "Useless features",
            (0, 10, 25, 50, 100, 200, 400),
            100,
            "Columns of random numbers that are added to the table.",
        )
    noisy = work.compute("Growing forests", study.sweep, rows, n_useless)
    with right:
        text.reading(study.sweep_reading(noisy, n_useless))
    figure = figures.sweep_figure(forests[::-1], noisy, n_useless)
    plots.show(figure, "useless", "The ensemble's error by the features at each split")
    ask(exercises.TOO_FEW, noisy)


def show_importance(rows: Rows) -> None:
    left, right = st.columns(2, gap="medium", vertical_alignment="center")
    with left:
        table = controls.choice("ranked", "Table", _TABLES, "patients", style="bare buttons")
    with right:
        n_copies = controls.slider(
            "copies", "Copies of the best feature", 1, 9, 4, "As when one thing is measured often."
        )
    if table == "patients":
        rows = work.remember(study.patients)
    found = work.compute("Shuffling features", study.measure_importances, rows, n_copies)
    text.reading(study.importance_reading(found))
    measures = ("impurity", "permutation")
    for column, measure in zip(st.columns(2, gap="medium"), measures, strict=True):
        with column, st.container(gap=None):
            st.subheader(f"By {measure}", anchor=False)
            figure = figures.importance_figure(found, measure)
            plots.show(figure, measure, f"The features' importance by {measure}")
    text.note(study.sizes_text(rows))
    ask(exercises.STAND_INS, found)
