"""A look at the table, column by column."""

import streamlit as st

from bagging_core.analysis.api import Analysis
from bagging_core.analysis.figures.columns import column_panel
from bagging_core.ui import controls, settings, text, work
from bagging_core.wording import listed, quoted, shorten
from bagging_core.workbench.panels import show_content

PANELS, ACROSS = 9, 3


def show_columns(analysis: Analysis) -> None:
    data = analysis.prepared.dataset
    names = (data.target, *data.columns)
    settings.forget_on_change("columns looked at", names, "from-column")
    starts = {
        first: f"From {first + 1:,}: {listed(names[first : first + PANELS], 2)}"
        for first in range(0, len(names), PANELS)
    }
    target = (
        "mean target"
        if data.classes is None
        else f"share of {quoted(data.classes[analysis.positive])}"
    )
    text.note(f"Bars count the rows. Violet, on the right-hand axis, is their {target}.")
    first = controls.choice("from-column", "Columns", starts, 0) if len(starts) > 1 else 0
    grid = st.grid(ACROSS, min_column_width=240, gap="medium")
    for place, name in enumerate(names[first : first + PANELS]):
        panel = work.remember(column_panel, data, name, analysis.positive, f"column-{place}")
        with grid, st.container(gap="xxsmall"):
            text.heading(shorten(panel.title, 60))
            show_content(panel)
            text.note(panel.sentence)
