"""Each of Streamlit's internals that the dashboard uses, on Streamlit's real runtime."""

import asyncio
import gc
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from copy import deepcopy
from types import SimpleNamespace

import numpy as np
import pytest
import streamlit as st
from starlette.responses import PlainTextResponse
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.Common_pb2 import FileURLs
from streamlit.runtime import Runtime, RuntimeConfig
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.uploaded_file_manager import UploadedFile, UploadedFileRec

from bagging_core.ui.server import internals, middleware


@pytest.fixture
def visit(monkeypatch):
    """Runs `page` for a visitor who has uploaded two files, and then `check` beside the runtime."""
    monkeypatch.setattr(Runtime, "_instance", None)

    async def serve(page, check):
        seen = SimpleNamespace(
            uploads=MemoryUploadedFileManager("/upload"), media=MemoryMediaFileStorage("/media")
        )
        ended = asyncio.Event()

        def script():
            seen.session, seen.result = internals.current_session(), page()

        def receive(message):
            if message.HasField("script_finished"):
                ended.set()

        config = RuntimeConfig(__file__, seen.media, seen.uploads, script_entrypoint=script)
        seen.runtime = Runtime(config)
        await seen.runtime.start()
        client = SimpleNamespace(write_forward_msg=receive, client_context=None)
        seen.id = seen.runtime.connect_session(client, {})
        for name in "ab":
            seen.uploads.add_file(seen.id, UploadedFileRec(name, name, "text/csv", b"1"))
        seen.runtime.handle_backmsg(seen.id, BackMsg(rerun_script={}))
        try:
            await asyncio.wait_for(ended.wait(), 30)
            check(seen)
        finally:
            seen.runtime.stop()
            await seen.runtime.stopped

    def in_own_loop(page, check):
        # Playwright may hold this thread's event loop.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(asyncio.run, serve(page, check)).result()

    return in_own_loop


def test_a_page_knows_its_session_and_whether_it_is_connected(visit):
    def check(seen):
        assert seen.session.id == seen.id and seen.session.is_connected()
        seen.runtime.disconnect_session(seen.id)
        assert not seen.session.is_connected()

    visit(lambda: None, check)
    assert internals.current_session() is None


def test_a_closed_session_holds_no_value_callback_or_upload(visit):
    def page():
        st.session_state.file = value = np.zeros(1)
        st.button("Go", on_click=print, args=(argument := np.zeros(1),))
        return weakref.ref(value), weakref.ref(argument)

    def check(seen):
        seen.runtime.disconnect_session(seen.id)
        gc.collect()
        assert all(held() is not None for held in seen.result)
        seen.session.close()
        gc.collect()
        assert all(held() is None for held in seen.result)
        assert not seen.uploads.get_files(seen.id, ["a", "b"])

    visit(page, check)


def test_a_sessions_values_are_those_of_pages_and_not_of_widgets(visit):
    def page():
        st.session_state.update(file="rows", chosen=True)
        st.toggle("On", key="chosen")
        st.button("Go")

    def check(seen):
        assert seen.session.values() == {"file": "rows"}

    visit(page, check)


def test_an_upload_is_not_copied_with_its_widgets_value(monkeypatch):
    monkeypatch.setattr(UploadedFile, "__deepcopy__", None, raising=False)
    content = bytes(1_000)
    file = UploadedFile(UploadedFileRec("a", "a", "text/csv", content), FileURLs())
    assert deepcopy(file).getvalue() is not content
    internals.stop_copying_uploads()
    assert deepcopy(file).getvalue() is content


def test_one_upload_is_dropped(visit):
    def check(seen):
        assert [file.name for file in seen.uploads.get_files(seen.id, ["a", "b"])] == ["b"]

    visit(lambda: internals.drop_upload("a"), check)


def test_a_download_is_dropped_once_its_session_is_closed(visit):
    def check(seen):
        internals.drop_unused_downloads()
        assert seen.media.get_stats()
        seen.session.close()
        internals.drop_unused_downloads()
        assert not any(seen.media.get_stats().values())

    visit(lambda: st.download_button("Save", b"cells"), check)


def test_containers_are_delta_generators():
    assert isinstance(st.sidebar, internals.DeltaGenerator)


@contextmanager
def option(name, value):
    before = st.get_option(name)
    internals.set_option(name, value)
    try:
        yield
    finally:
        internals.set_option(name, before)


@pytest.mark.parametrize("name", ["server.maxUploadSize", "logger.enableRich"])
def test_an_option_is_set_while_running(name):
    with option(name, 7):
        assert st.get_option(name) == 7


def test_the_command_line_takes_the_dashboards_name_and_flags(capsys):
    with pytest.raises(SystemExit, match="0"):
        internals.command_line(["run", "--help"], prog_name="bagging-lab")
    usage = capsys.readouterr().out
    assert "bagging-lab run" in usage and "--server.port" in usage


@pytest.mark.parametrize(
    ("host", "status"),
    [("LAB.example.:8501", 200), ("a.team.example", 200), ("team.example", 403), ("10.0.0.1", 403)],
)
def test_a_name_that_the_websocket_would_refuse_gets_a_message_and_no_page(host, status):
    guarded, sent = middleware.known_hosts_only(PlainTextResponse("The page")), []
    scope = {"type": "http", "path": "/", "headers": [(b"host", host.encode())]}

    async def send(message):
        sent.append(message)

    known = ["lab.example", "*.team.example", "10.0.0.*"]
    with option("server.allowedHosts", known), ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, guarded(scope, None, send)).result()
    assert sent[0]["status"] == status
