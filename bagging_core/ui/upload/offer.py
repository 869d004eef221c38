"""The main area's offer to take a file, and what a page shows while its file is missing."""

from collections.abc import Callable
from typing import NoReturn

import streamlit as st

from bagging_core import limits
from bagging_core.ui import settings, text, work
from bagging_core.ui.server import reloads
from bagging_core.ui.server.internals import DeltaGenerator
from bagging_core.ui.upload import state as upload_state
from bagging_core.ui.upload.sidebar import take_file
from bagging_core.wording import counted

# The "data" setting that stands for the visitor's own file.
UPLOAD = "upload"
_PIXELS = 640


def offer_upload() -> None:
    help = "Delimited text, a workbook or Parquet. It stays in memory, and only you can see it."
    file = take_file("table", "Bring your own table", help)
    if file is not None:
        upload_state.add_file(file.file_id, file.name, file.getvalue())
        settings.choose("data", UPLOAD)
        st.rerun()


def trouble() -> str:
    """What became of the last file, if it failed. On a phone the sidebar is closed."""
    if (failed := upload_state.failed()) and not upload_state.interruption():
        return f"{failed.name}: {failed.problem} See the sidebar to go on."
    return upload_state.interruption()


def missing(noun: str, cause: str = "") -> DeltaGenerator:
    """Says that the visitor's "file" or "model" is not here. The ways on go into what it gives."""
    box = st.container(key="missing" if reloads.is_settled() else "missing-so-far", width=_PIXELS)
    if not cause and reloads.is_lost():
        cause = (
            f"Your {noun} is no longer on the server, which keeps it only in memory, and for "
            f"{counted(limits.KEEP_SECONDS.value, 'second')} after you leave. Add it again."
        )
    with box:
        if cause:
            text.warning(cause)
        else:
            text.finding(
                f"This page is set to use your own {noun}, and this tab has none. A link carries "
                f"the settings, but never the {noun}."
            )
    return box


def ask_for_file(example: str, other_offers: Callable[[], None] | None = None) -> NoReturn:
    """Ends the page, so that no other data stands under the name of the visitor's own."""
    with missing("file", trouble()):
        offer_upload()
        with st.container(horizontal=True):
            st.button(f"Use an example: {example}", on_click=settings.forget, args=("data",))
            if other_offers:
                other_offers()
    raise work.PageEnded
