"""A visitor's own file: taking it in, and their choices about it."""

from bagging_core.ui.upload.columns import column_editor
from bagging_core.ui.upload.offer import ask_for_file, missing, offer_upload, trouble
from bagging_core.ui.upload.sidebar import (
    choose_file,
    choose_target,
    current,
    readable,
    take_file,
    target_on_page,
)
from bagging_core.ui.upload.state import change_setup, load_setup, working

__all__ = [
    "ask_for_file",
    "change_setup",
    "choose_file",
    "choose_target",
    "column_editor",
    "current",
    "load_setup",
    "missing",
    "offer_upload",
    "readable",
    "take_file",
    "target_on_page",
    "trouble",
    "working",
]
