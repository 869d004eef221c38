"""Unexpected errors: a calm message for the visitor, and a log without the visitor's data."""

import logging
import traceback
import warnings
from typing import Any

import streamlit as st

from bagging_core.errors import InputError
from bagging_core.ui import text
from bagging_core.ui.server import internals

_KEPT = "Your file and settings are kept."


def show(error: Exception) -> bool:
    """Says what went wrong in a page or a callback. True tells Streamlit to add nothing."""
    if isinstance(error, InputError):
        text.problem(str(error))
    elif isinstance(error, MemoryError):
        text.problem(
            f"The server has too little memory for this. {_KEPT} "
            "Fewer members, smaller bags or fewer columns need less."
        )
    else:
        text.problem(
            f"Bagging Lab met a fault of its own here, and has logged where. {_KEPT} "
            "Other settings and the other pages may still work."
        )
    return not _wants_details()


def keep_data_out_of_the_log() -> None:
    """Errors and warnings are logged by kind and place only: their text often quotes a cell."""
    if _wants_details():
        return
    internals.set_option("logger.enableRich", False)
    make_record = logging.getLogRecordFactory()

    def without_text(*args: Any, **kwargs: Any) -> logging.LogRecord:
        record = make_record(*args, **kwargs)
        if record.exc_info and record.exc_info[1]:
            record.exc_text, record.exc_info = _outline(record.exc_info[1]), None
        return record

    logging.setLogRecordFactory(without_text)
    warnings.formatwarning = lambda message, category, filename, lineno, line=None: (
        f"{filename}:{lineno}: {category.__name__}\n"
    )


def _outline(error: BaseException) -> str:
    frames = "".join(traceback.format_tb(error.__traceback__))
    own = f"Traceback (most recent call last):\n{frames}{type(error).__name__}"
    return f"{_outline(error.__cause__)}\n{own}" if error.__cause__ else own


def _wants_details() -> bool:
    return st.get_option("client.showErrorDetails") == "full"
