"""The sidebar's controls for a visitor's own file, and what pages need to know about it."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import streamlit as st
from streamlit.typing import UploadedFile

from bagging_core import limits
from bagging_core.audit.preparing import Prepared
from bagging_core.datasets.dataset import Dataset
from bagging_core.ui import text, work
from bagging_core.ui.server import arrivals, internals, reloads
from bagging_core.ui.upload import state as upload_state
from bagging_core.ui.upload.state import Upload, working
from bagging_core.ui.upload.widgets import bound, select
from bagging_core.wording import counted, quoted

_FOUND = "Found from the file"
_ENCODINGS = {
    "utf-8": "UTF-8",
    "utf-16": "UTF-16",
    "cp1252": "Western (cp1252)",
    "cp1250": "Central European (cp1250)",
    "cp1251": "Cyrillic (cp1251)",
    "cp1253": "Greek (cp1253)",
    "cp1254": "Turkish (cp1254)",
    "cp1256": "Arabic (cp1256)",
    "mac-roman": "Mac Roman",
    "gb18030": "Chinese (GB18030)",
    "big5": "Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (cp949)",
}
_READING: dict[str, tuple[str, dict[Any, str]]] = {
    "header": ("First row", {True: "Column names", False: "Data"}),
    "decimal": ("Decimal mark", {".": "Point: 1,234.5", ",": "Comma: 1.234,5"}),
    "day_first": ("Date order", {True: "Day first: 31/01/2024", False: "Month first: 01/31/2024"}),
    "delimiter": (
        "Delimiter",
        {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Spaces"},
    ),
    "encoding": ("Encoding", _ENCODINGS),
}
_RAGGED = {None: "Ask", "skip": "Skip them", "fill": "Fill them up with blanks"}
_page_has_target = ContextVar("page has target", default=False)


def current() -> Prepared | None:
    """The visitor's file as it is set up now, if they have one that can be used."""
    upload = working()
    return upload.prepared if upload else None


def readable() -> Upload | None:
    """The visitor's file if its table could be read, whether or not it has a usable target."""
    upload = upload_state.in_hand()
    return upload if upload and upload.table and not upload.question else working()


def choose_file(needs_target: bool = True) -> Dataset | None:
    """The controls for the file and its target. Without a target, see `readable`."""
    work.keep_private()
    file = take_file("file", "File", "CSV or other delimited text, a workbook, or Parquet.")
    if file is not None:
        upload_state.add_file(file.file_id, file.name, file.getvalue())
        st.rerun()
    upload_state.settle()
    with st.container():
        if interruption := upload_state.interruption():
            text.problem(interruption)
        failed = upload_state.failed()
        if failed and (needs_target or failed is not readable()):
            _show_problem(failed)
    if upload := upload_state.in_hand():
        _choose_table(upload, needs_target)
        with st.expander("How the file is read"):
            _choose_reading(upload)
    prepared = current()
    return prepared.dataset if prepared else None


@contextmanager
def target_on_page() -> Iterator[None]:
    """Around `choose_file`, on a page that calls `choose_target` for the working file itself."""
    token = _page_has_target.set(True)
    try:
        yield
    finally:
        _page_has_target.reset(token)


def choose_target(upload: Upload, label: str, help: str | None = None) -> None:
    assert upload.table
    select(
        label,
        dict(zip(upload.table.columns, upload.table.columns, strict=True)),
        upload.setup.target,
        lambda name: upload_state.change(upload, setup=upload.setup.with_target(name)),
        help,
    )


def take_file(name: str, label: str, help: str) -> UploadedFile | None:
    """A file, in the one run after it arrives. The caller keeps it; the widget starts afresh."""
    state, count, refusal = st.session_state, f"files taken as {name}", f"refused as {name}"
    key = f"upload-{name}-{state.get(count, 0)}"
    with st.container(gap="xsmall"):
        file = st.file_uploader(label, key=key, help=help, max_upload_size=limits.FILE_MB.value)
        if file is None:
            if state.get(refusal):
                text.problem(state[refusal])
            return None
    work.keep_private()
    reloads.keep_visit()
    state[count], state[refusal] = state.get(count, 0) + 1, arrivals.refusal_in(file)
    # Streamlit would hold every file of a visit until the visitor leaves.
    internals.drop_upload(file.file_id)
    if state[refusal]:
        st.rerun()
    return file


def _show_problem(failed: Upload) -> None:
    good = working()
    is_new = good is None or good.file_id != failed.file_id
    text.problem(f"{failed.name}: {failed.problem}" if is_new else failed.problem)
    if failed.question:
        option, choices = failed.question
        for index, (label, value) in enumerate(list(choices.items())[:10]):
            st.button(
                text.literal(label) if option == "sheet" else label,
                key=f"upload-answer-{index}",
                type="primary",
                width="stretch",
                on_click=upload_state.change_options,
                args=(failed,),
                kwargs={option: value},
            )
    if good:
        text.note(f"The page still shows {quoted(good.name)} as it was set up.")
        st.button("Keep it as it was", on_click=upload_state.dismiss_problem, width="stretch")


def _choose_table(upload: Upload, needs_target: bool) -> None:
    table = upload.table
    if table is None:
        return
    text.note(
        f"{upload.name}: {counted(table.n_rows, 'row')}, {counted(len(table.columns), 'column')}"
    )
    if len(table.sheets) > 1:
        sheets = dict(zip(table.sheets, table.sheets, strict=True))
        select("Sheet", sheets, table.sheet, lambda x: upload_state.change_options(upload, sheet=x))
    if needs_target and (upload is not working() or not _page_has_target.get()):
        choose_target(upload, "Target", "The column to predict.")


def _choose_reading(upload: Upload) -> None:
    options = upload.options

    def setter(option: str) -> Any:
        return lambda value: upload_state.change_options(upload, **{option: value})

    for option, (label, choices) in _READING.items():
        select(label, {None: _FOUND, **choices}, getattr(options, option), setter(option))
    st.number_input(
        "Lines above the table",
        0,
        limits.ROWS.value,
        None,
        placeholder=_FOUND,
        **bound("skip", options.skip_lines, setter("skip_lines")),
    )
    select("Lines with too few cells", _RAGGED, options.ragged, setter("ragged"))
    st.toggle(
        "Keep totals and remarks",
        help="Last rows that look like totals or footnotes are skipped otherwise.",
        **bound("footer", options.keep_footer, setter("keep_footer")),
    )
    st.button("Remove the file", on_click=upload_state.remove_file, width="stretch")
