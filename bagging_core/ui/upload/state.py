"""A visitor's own file and their choices about it, kept in their session through page switches.

A control only leaves a wish. `settle` tries it, and a wish that fails leaves what worked in place.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st

from bagging_core.analysis.setup import Setup
from bagging_core.audit.preparing import Prepared, prepare
from bagging_core.engine.jobs import Progress
from bagging_core.errors import InputError
from bagging_core.tables import Ambiguity, ReadOptions, Table, TableSetup, read_table
from bagging_core.ui import work
from bagging_core.ui.server import cache
from bagging_core.ui.server.memory import NoRoom
from bagging_core.wording import quoted

_WORKING, _FAILED, _WISH, _WAITING = "upload", "failed upload", "wished upload", "waiting set-up"
_COMPANIONS, _INTERRUPTION = "beside the upload", "interrupted upload"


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
    work.keep_private()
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
    for key in (_FAILED, _WAITING, _INTERRUPTION):
        st.session_state.pop(key, None)


def remove_file() -> None:
    # The results that were computed from it go too.
    for key in (_WORKING, _FAILED, _WISH, _INTERRUPTION, _COMPANIONS, cache.STATE_KEY):
        st.session_state.pop(key, None)


def interruption() -> str:
    """Why the last wish was dropped before it had been tried to the end, if it was."""
    return st.session_state.get(_INTERRUPTION, "")


def settle() -> None:
    state = st.session_state
    if (wish := state.get(_WISH)) is None:
        return
    state.pop(_INTERRUPTION, None)
    try:
        upload = _load(wish)
    except work.Cancelled:
        work.forget_stop()
        state[_INTERRUPTION] = f"Stopped reading {quoted(wish.name)}."
    except NoRoom as refusal:
        # A new file is not kept for another try, or it would keep the others from being read.
        state[_INTERRUPTION] = f"{wish.name}: {refusal}"
    else:
        if not upload.prepared:
            state[_FAILED] = upload
        else:
            if (earlier := working()) and earlier.file_id != upload.file_id:
                state.pop(cache.STATE_KEY, None)
            state[_WORKING] = upload
            dismiss_problem()
    del state[_WISH]
    if interruption():
        # What was read so far counts as on screen until the next run, and would keep its memory.
        st.rerun()


def _load(upload: Upload) -> Upload:
    upload = replace(upload, prepared=None, problem="", question=None)
    try:
        table = upload.table or work.compute("Reading the file", _read, upload)
        # A run that is interrupted below need not read it again.
        st.session_state[_WISH] = replace(upload, table=table)
        columns = frozenset(table.columns)
        earlier = upload.made_for or columns
        # Without a header, any wider table has the same names.
        is_alike = columns >= earlier if table.has_header else columns == earlier
        known = dict(upload.earlier) | {earlier: upload.setup}
        setup = known.get(columns, upload.setup if is_alike else TableSetup())
        upload = replace(
            upload, table=table, setup=setup, made_for=columns, earlier=tuple(known.items())
        )
        prepared = work.compute("Reading the columns", _prepare, upload, table.digest)
    except NoRoom:
        raise
    except InputError as error:
        question = (error.option, error.choices) if isinstance(error, Ambiguity) else None
        return replace(upload, problem=str(error), question=question)
    # Later choices about other columns must not move the target.
    return replace(upload, prepared=prepared, setup=replace(setup, target=prepared.dataset.target))


def _read(upload: Upload, progress: Progress) -> Table:
    # A sheet that the visitor chose stands, whatever the target was before.
    target = None if upload.options.sheet else upload.setup.target
    return read_table(upload.content, upload.name, upload.options, progress, target=target)


def _prepare(upload: Upload, digest: str, progress: Progress) -> Prepared:
    """`digest` tells apart the sheets that the target has picked."""
    assert upload.table
    return prepare(upload.table, upload.setup, progress)
