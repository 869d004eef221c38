"""A visitor's own file and their choices about it, kept in their session through page switches.

A control only leaves a wish. `settle` tries it, and a wish that fails leaves what worked in place.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from bagging_core.analysis.setup import Setup
from bagging_core.errors import InputError
from bagging_core.tables import (
    Ambiguity,
    Prepared,
    ReadOptions,
    Table,
    TableSetup,
    prepare,
    read_table,
)

_WORKING, _FAILED, _WISH, _WAITING = "upload", "failed upload", "wished upload", "waiting set-up"
_COMPANIONS = "beside the upload"


@dataclass(frozen=True, eq=False)
class Upload:
    file_id: str
    name: str
    content: bytes = field(repr=False)
    options: ReadOptions
    # The visitor's own choices. `prepared.setup` has all of them resolved.
    setup: TableSetup
    # The columns that `setup` was made for. It is dropped for a table that lacks any of them.
    made_for: frozenset[str] | None = None
    # The choices that were made for other columns, such as those of another sheet.
    earlier: tuple[tuple[frozenset[str], TableSetup], ...] = ()
    # The whole saved set-up that `options` and `setup` came from. It counts once the file works.
    saved: Setup | None = None
    table: Table | None = None
    prepared: Prepared | None = None
    problem: str = ""
    # The reading option that would solve the problem, and its values by description.
    question: tuple[str, dict[str, Any]] | None = None

    @property
    def key(self) -> Hashable:
        return self.file_id, self.options, self.setup


def working() -> Upload | None:
    return st.session_state.get(_WORKING)


def failed() -> Upload | None:
    return st.session_state.get(_FAILED)


def companions() -> dict[str, Any]:
    """What a visitor gave beside their file, such as rows to predict. It goes with the file."""
    return st.session_state.setdefault(_COMPANIONS, {})


def in_hand() -> Upload | None:
    """What the sidebar's controls act on: a new file that does not work yet, or else the old."""
    good, bad = working(), failed()
    return bad if bad and (good is None or bad.file_id != good.file_id) else good


def add_file(file_id: str, name: str, content: bytes) -> None:
    earlier = working()
    upload = Upload(file_id, name, content, ReadOptions(), TableSetup())
    if saved := st.session_state.get(_WAITING):
        upload = replace(upload, options=saved.reading, setup=saved.table, saved=saved)
    elif earlier:
        upload = replace(
            upload,
            setup=earlier.setup,
            made_for=earlier.made_for,
            earlier=earlier.earlier,
            saved=earlier.saved,
        )
    st.session_state[_WISH] = upload


def change(upload: Upload, **changes: Any) -> None:
    """Ask for `upload` with other `options` or another `setup`."""
    is_reread = changes.get("options", upload.options) != upload.options
    st.session_state[_WISH] = replace(upload, table=None if is_reread else upload.table, **changes)


def change_options(upload: Upload, **options: Any) -> None:
    change(upload, options=replace(upload.options, **options))


def change_setup(edit: Callable[[TableSetup], TableSetup]) -> None:
    """Edit the working file's set-up. Call it from a callback, or run the page again after it."""
    if upload := working():
        wish = st.session_state.get(_WISH)
        upload = wish if wish and wish.file_id == upload.file_id else upload
        change(upload, setup=edit(upload.setup))


def load_setup(saved: Setup) -> None:
    """Use saved choices on the file in hand or, if there is none, on the next one."""
    if upload := in_hand():
        change(upload, options=saved.reading, setup=saved.table, saved=saved, made_for=None)
    else:
        st.session_state[_WAITING] = saved


def dismiss_problem() -> None:
    for key in (_FAILED, _WAITING):
        st.session_state.pop(key, None)


def remove_file() -> None:
    # The results that were computed from it go too.
    for key in (_WORKING, _FAILED, _WISH, _COMPANIONS, "memory"):
        st.session_state.pop(key, None)


def settle() -> None:
    state = st.session_state
    if _WISH not in state:
        return
    with st.spinner("Reading the file…"):
        upload = _load(state[_WISH])
        if upload.prepared:
            state[_WORKING] = upload
            dismiss_problem()
        else:
            state[_FAILED] = upload
        del state[_WISH]


def _load(upload: Upload) -> Upload:
    upload = replace(upload, prepared=None, problem="", question=None)
    try:
        # A sheet that the visitor chose stands, whatever the target was before.
        target = None if upload.options.sheet else upload.setup.target
        table = upload.table or read_table(
            upload.content, upload.name, upload.options, target=target
        )
        columns = frozenset(table.columns)
        earlier = upload.made_for or columns
        # Without a header, any wider table has the same names.
        is_alike = columns >= earlier if table.has_header else columns == earlier
        known = dict(upload.earlier) | {earlier: upload.setup}
        setup = known.get(columns, upload.setup if is_alike else TableSetup())
        upload = replace(
            upload, table=table, setup=setup, made_for=columns, earlier=tuple(known.items())
        )
        prepared = prepare(table, setup)
    except InputError as error:
        question = (error.option, error.choices) if isinstance(error, Ambiguity) else None
        return replace(upload, problem=str(error), question=question)
    # Later choices about other columns must not move the target.
    return replace(upload, prepared=prepared, setup=replace(setup, target=prepared.dataset.target))
