"""A visitor's own file and their choices about it, kept in their session through page switches.

A control only leaves a wish. `settle` tries it, and a wish that fails leaves what worked in place.
"""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import streamlit as st
from streamlit.typing import UploadedFile

from bagging_core import limits
from bagging_core.analysis.setup import Setup
from bagging_core.audit.preparing import Prepared, prepare
from bagging_core.datasets.dataset import Dataset
from bagging_core.engine.jobs import Progress
from bagging_core.errors import InputError
from bagging_core.models.memory import phrase_bytes, text_sizes
from bagging_core.models.word_flags import with_word_flags
from bagging_core.tables import Ambiguity, ReadOptions, Table, TableSetup, read_table
from bagging_core.tables.memory import reading_bytes, typing_bytes
from bagging_core.ui import settings, text, work
from bagging_core.ui.controls import bound, select
from bagging_core.ui.server import cache, internals, middleware, visitors
from bagging_core.ui.server.internals import DeltaGenerator
from bagging_core.ui.server.memory import NoRoom
from bagging_core.wording import counted, quoted

_WORKING, _FAILED, _WISH, _WAITING = "upload", "failed upload", "wished upload", "waiting set-up"
_COMPANIONS, _INTERRUPTION = "beside the upload", "interrupted upload"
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
# The "data" setting that stands for the visitor's own file.
UPLOAD = "upload"
_PIXELS = 640


@dataclass(frozen=True, eq=False)
class EarlierChoices:
    """What was chosen for the file before. It applies to the next only if the visitor says so."""

    name: str
    columns: frozenset[str]
    setup: TableSetup
    saved: Setup | None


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
    offered: EarlierChoices | None = None
    # The columns of each sheet for which the visitor has said what to predict.
    answered: frozenset[frozenset[str] | None] = frozenset()
    table: Table | None = None
    prepared: Prepared | None = None
    problem: str = ""
    # The reading option that would solve the problem, and its values by description.
    question: tuple[str, dict[str, Any]] | None = None

    @property
    def key(self) -> Hashable:
        return self.file_id, self.options, self.setup

    @property
    def is_answered(self) -> bool:
        return self.made_for in self.answered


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
        columns = earlier.made_for or frozenset()
        own = EarlierChoices(earlier.name, columns, earlier.setup, earlier.saved)
        setup = TableSetup(earlier.setup.target)
        upload = replace(upload, setup=setup, made_for=columns, offered=earlier.offered or own)
    st.session_state[_WISH] = upload


def accept_target() -> None:
    if upload := working():
        answered = upload.answered | {upload.made_for}
        st.session_state[_WORKING] = replace(upload, answered=answered, offered=None)
        dismiss_problem()


def take_earlier_choices() -> None:
    if (upload := working()) and (earlier := upload.offered):
        setup, target = earlier.setup, str(upload.setup.target)
        setup = setup if setup.target == target else setup.with_target(target)
        change(upload, setup=setup, saved=earlier.saved, offered=None)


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
        afresh = replace(upload, saved=saved, made_for=None, offered=None)
        change(afresh, options=saved.reading, setup=saved.table)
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
        table = upload.table or work.compute(
            "Reading the file", _read, upload, nbytes=reading_bytes(upload.content)
        )
        # A run that is interrupted below need not read it again.
        st.session_state[_WISH] = replace(upload, table=table)
        columns = frozenset(table.columns)
        earlier = upload.made_for or columns
        # Without a header, any wider table has the same names.
        is_alike = columns >= earlier if table.has_header else columns == earlier
        known = dict(upload.earlier) | {earlier: upload.setup}
        setup = known.get(columns, upload.setup if is_alike else TableSetup())
        if upload.saved and setup.target and setup is upload.saved.table:
            upload = replace(upload, answered=upload.answered | {columns})
        upload = replace(
            upload, table=table, setup=setup, made_for=columns, earlier=tuple(known.items())
        )
        prepared = work.compute(
            "Reading the columns", _prepare, upload, table.digest, nbytes=typing_bytes(table)
        )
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


def current() -> Prepared | None:
    """The visitor's file as it is set up now, if they have one that can be used."""
    upload = working()
    return upload.prepared if upload else None


def readable() -> Upload | None:
    """The visitor's file if its table could be read, whether or not it has a usable target."""
    upload = in_hand()
    return upload if upload and upload.table and not upload.question else working()


def choose_file(needs_target: bool = True) -> Dataset | None:
    """The controls for the file and its target. Without a target, see `readable`."""
    work.keep_private()
    file = take_file("file", "File", "CSV or other delimited text, a workbook, or Parquet.")
    if file is not None:
        add_file(file.file_id, file.name, file.getvalue())
        st.rerun()
    settle()
    with st.container():
        if cause := interruption():
            text.problem(cause)
        bad = failed()
        if bad and (needs_target or bad is not readable()):
            _show_problem(bad)
    if upload := in_hand():
        _choose_table(upload, needs_target)
        with st.expander("How the file is read"):
            _choose_reading(upload)
    prepared = current()
    if prepared is None:
        return None
    # The lessons show each row once, and a text as its common words. Your data uses `prepared`.
    nbytes = phrase_bytes(sum(text_sizes(prepared.dataset)))
    return work.remember(_for_lessons, prepared, nbytes=nbytes)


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
        lambda name: change(upload, setup=upload.setup.with_target(name)),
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
    visitors.keep_visit()
    state[count], state[refusal] = state.get(count, 0) + 1, middleware.refusal_in(file)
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
                on_click=change_options,
                args=(failed,),
                kwargs={option: value},
            )
    if good:
        text.note(f"The page still shows {quoted(good.name)} as it was set up.")
        st.button("Keep it as it was", on_click=dismiss_problem, width="stretch")


def _choose_table(upload: Upload, needs_target: bool) -> None:
    table = upload.table
    if table is None:
        return
    text.note(
        f"{upload.name}: {counted(table.n_rows, 'row')}, {counted(len(table.columns), 'column')}"
    )
    if len(table.sheets) > 1:
        sheets = dict(zip(table.sheets, table.sheets, strict=True))
        select("Sheet", sheets, table.sheet, lambda x: change_options(upload, sheet=x))
    if needs_target and (upload is not working() or not _page_has_target.get()):
        choose_target(upload, "Target", "The column to predict.")


def _choose_reading(upload: Upload) -> None:
    options = upload.options

    def setter(option: str) -> Any:
        return lambda value: change_options(upload, **{option: value})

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
    st.button("Remove the file", on_click=remove_file, width="stretch")


def offer_upload() -> None:
    help = "Delimited text, a workbook or Parquet. It stays in memory, and only you can see it."
    file = take_file("table", "Bring your own table", help)
    if file is not None:
        add_file(file.file_id, file.name, file.getvalue())
        settings.choose("data", UPLOAD)
        st.rerun()


def trouble() -> str:
    """What became of the last file, if it failed. On a phone the sidebar is closed."""
    if (bad := failed()) and not interruption():
        return f"{bad.name}: {bad.problem} See the sidebar to go on."
    return interruption()


def missing(noun: str, cause: str = "", waiting: Setup | None = None) -> DeltaGenerator:
    """Says that the visitor's "file" or "model" is not here. The ways on go into what it gives."""
    box = st.container(key="missing" if visitors.is_settled() else "missing-so-far", width=_PIXELS)
    if not (cause or waiting) and visitors.is_lost():
        cause = (
            f"Your {noun} is no longer on the server, which keeps it only in memory, and for "
            f"{counted(limits.KEEP_SECONDS.value, 'second')} after you leave. Add it again."
        )
    with box:
        if cause:
            text.warning(cause)
        if waiting:
            target = f" for {quoted(str(waiting.table.target))}" * bool(waiting.table.target)
            text.finding(f"The set-up{target} is loaded. Now add the table to use it on.")
            st.button("Go on without the set-up", on_click=dismiss_problem)
        elif not cause:
            text.finding(
                f"This page is set to use your own {noun}, and this tab has none. A link carries "
                f"the settings, but never the {noun}."
            )
    return box


def ask_for_file(example: str, other_offers: Callable[[], None] | None = None) -> NoReturn:
    """Ends the page, so that no other data stands under the name of the visitor's own."""
    with missing("file", trouble(), st.session_state.get(_WAITING)):
        offer_upload()
        with st.container(horizontal=True):
            st.button(f"Use an example: {example}", on_click=settings.forget, args=("data",))
            if other_offers:
                other_offers()
    raise work.PageEnded


def _for_lessons(prepared: Prepared) -> Dataset:
    data = with_word_flags(prepared.dataset)
    return data if data.weights is None else replace(data, weights=None)
