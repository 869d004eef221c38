"""All that is used of Streamlit beyond its public API. `test_internals.py` holds each in place."""

from dataclasses import dataclass, field
from typing import Any

from starlette.types import Scope
from streamlit import runtime
from streamlit.config import set_option as set_option
from streamlit.delta_generator import DeltaGenerator as DeltaGenerator
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.state import SessionState
from streamlit.typing import UploadedFile
from streamlit.web import cli
from streamlit.web.server.starlette.starlette_websocket import is_host_allowed as is_host_allowed

command_line = cli.main


@dataclass(frozen=True)
class Session:
    id: str
    state: SessionState = field(compare=False, repr=False)

    def is_connected(self) -> bool:
        return runtime.get_instance().is_active_session(self.id)

    def values(self) -> dict[str, Any]:
        """What pages have put in its state, less the widgets' values. Its page may be running."""
        # In this order, since a run starts by moving the newer ones to the older.
        newer, older = self.state._new_session_state.copy(), self.state._old_state.copy()
        return {
            key: value
            for key, value in (older | newer).items()
            if not key.startswith("$$") and key not in self.state._key_id_mapper
        }

    def close(self) -> None:
        runtime.get_instance().close_session(self.id)
        # Streamlit's own loop holds on to the session that it served last, and `clear` would
        # leave the widgets' callbacks, which hold files.
        SessionState.__init__(self.state)


def current_session() -> Session | None:
    context = get_script_run_ctx()
    return Session(context.session_id, context.session_state._state) if context else None


def stop_copying_uploads() -> None:
    """Streamlit deep-copies every widget's value, which would hold each file twice."""
    UploadedFile.__deepcopy__ = lambda file, memo: file  # type: ignore[attr-defined]


def uploader(request: Scope) -> str:
    """The session that an upload is for."""
    return request["path_params"]["session_id"]


def drop_upload(file_id: str) -> None:
    context: Any = get_script_run_ctx()
    context.uploaded_file_mgr.remove_file(context.session_id, file_id)


def drop_unused_downloads() -> None:
    """Streamlit drops a download only when it finds it unused for the second time."""
    runtime.get_instance().media_file_mgr.remove_orphaned_files()
