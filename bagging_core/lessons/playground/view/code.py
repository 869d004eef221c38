"""The scripts that reproduce the two models."""

import math
from dataclasses import asdict
from typing import Any

import streamlit as st

from bagging_core.datasets.catalogue import SOURCES
from bagging_core.lessons.playground.edits import as_prepared, write_edits
from bagging_core.lessons.playground.scripts import engine_script, scikit_script
from bagging_core.lessons.playground.view.clicks import edits
from bagging_core.lessons.playground.view.models import View
from bagging_core.models.recipe import Recipe
from bagging_core.stored import to_plain
from bagging_core.ui import text, upload
from bagging_core.ui.data_controls import data_settings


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
