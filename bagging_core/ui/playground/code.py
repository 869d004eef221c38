"""The scripts that reproduce the scene."""

from dataclasses import asdict
from typing import Any

import streamlit as st

from bagging_core.datasets.catalogue import SOURCES
from bagging_core.exports.scene_code import engine_script, scikit_script
from bagging_core.modelling.recipe import Recipe
from bagging_core.studies.edits import write_edits
from bagging_core.studies.stage import Stage
from bagging_core.ui import text, upload
from bagging_core.ui.data_controls import data_settings
from bagging_core.ui.playground.clicks import edits


def show_code(stage: Stage, recipe: Recipe, features: tuple[int, ...] | None) -> None:
    """`features` is None where the picture shows all of them."""
    expander = st.expander("Show the code", icon=":material/code:", key="code", on_change="rerun")
    if not expander.open:
        return
    chosen = {"features": features, "edits": write_edits(edits())}
    origin = _origin() | {name: value for name, value in chosen.items() if value}
    with expander:
        if "file" in origin:
            text.note("Run it in the folder that holds your file.")
        ours, theirs = st.tabs(["With Bagging Lab", "With plain scikit-learn"])
        ours.code(engine_script(origin, stage, recipe))
        theirs.code(scikit_script(origin, stage, recipe))


def _origin() -> dict[str, Any]:
    shape = data_settings()
    if shape is not None:
        names = ("source", *SOURCES[shape.source].controls)
        return {name: value for name, value in asdict(shape).items() if name in names}
    prepared = upload.current()
    assert prepared is not None
    table = st.session_state.table
    reading = {name: value for name, value in table.options.to_dict().items() if value is not None}
    return {"file": table.name, "reading": reading, "columns": prepared.setup.to_dict()}
