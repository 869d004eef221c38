"""What the server does besides running pages: start, stop, errors, and Plotly's script."""

import asyncio
import gc
import logging
import os
import signal
import sys
import threading
import time
import traceback
import warnings
import webbrowser
from collections.abc import AsyncIterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import plotly
import pyarrow as pa
import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route
from threadpoolctl import ThreadpoolController

from bagging_core import limits
from bagging_core.engine.jobs import thread_count
from bagging_core.errors import InputError
from bagging_core.ui import text
from bagging_core.ui.server import internals, memory, middleware, visitors

_PACKAGE = Path(__file__).parents[2]
# A page hands the GIL over hundreds of times. Beside a heavy job, it waits this long for each.
# Windows rounds the wait down to whole milliseconds, and would spin on zero.
SWITCH_SECONDS = 0.001 if sys.platform == "win32" else 0.0005
# How long the first page has the GIL to itself before the other kernels are compiled.
FIRST_PAGE_SECONDS = 3
# With the version in its name, browsers can keep the file for good.
PLOTLY_SCRIPT = f"plotly-{plotly.__version__}.min.js"
_KEPT = "Your file and settings are kept."


def serve(flags: list[str]) -> None:
    """Run `streamlit run app.py` with these flags. Streamlit finds its settings beside the file."""
    # A mistyped limit is refused here, not in front of a visitor.
    for limit in vars(limits).values():
        if isinstance(limit, limits.Limit):
            limit.check(0, "")
    bundled = _PACKAGE / "dashboard"
    home = bundled if bundled.is_dir() else _PACKAGE.parent
    internals.command_line(["run", str(home / "app.py"), *flags], prog_name="bagging-lab")


def _plotly_script(request: Request) -> FileResponse:
    path = str(files("plotly") / "package_data" / "plotly.min.js")
    return FileResponse(path, headers={"Cache-Control": "public, max-age=31536000, immutable"})


# Under any prefix, because the browser asks for it beside the page, wherever a proxy puts that.
ROUTES = [Route("/{prefix:path}" + PLOTLY_SCRIPT, _plotly_script)]
MIDDLEWARE = [Middleware(middleware.known_hosts_only), Middleware(middleware.within_budget)]


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    keep_data_out_of_the_log()
    _take_uploads_in_memory()
    memory.return_large_blocks_at_once()
    _stop_at_once_on_signals()
    sys.setswitchinterval(SWITCH_SECONDS)
    print("  Loading the engine. The first start compiles it, in under a minute.", flush=True)
    engine_ready()
    threading.Thread(target=_warm_up_the_rest, daemon=True).start()
    if not st.get_option("server.headless"):
        # In a thread, since some browsers do not return until they are closed.
        asyncio.get_running_loop().run_in_executor(None, webbrowser.open, _address())
    sweeping = asyncio.create_task(visitors.release_absent())
    yield
    sweeping.cancel()


def _address() -> str:
    scheme = "https" if st.get_option("server.sslCertFile") else "http"
    host, port = st.get_option("browser.serverAddress"), st.get_option("browser.serverPort")
    return f"{scheme}://{host}:{port}/{st.get_option('server.baseUrlPath').strip('/')}"


@cache
def engine_ready() -> Future[None]:
    """Starts loading the compiled kernels, once. Pages wait for the result."""
    return ThreadPoolExecutor(1, "warm-up").submit(_warm_up)


def _warm_up() -> None:
    from bagging_core.engine.ensemble.warmup import compile_first_kernels

    # Compiling makes much garbage, and each search for it would go through all the libraries.
    gc.freeze()
    compile_first_kernels()
    _fit_threads_to_cores()
    memory.hand_back()


def _warm_up_the_rest() -> None:
    """A page that needs a kernel sooner compiles it itself, or waits for this."""
    engine_ready().result()
    time.sleep(FIRST_PAGE_SECONDS)
    from bagging_core.engine.ensemble.warmup import compile_all_kernels

    compile_all_kernels()


def _fit_threads_to_cores() -> None:
    """Arrow and BLAS count the host's cores, where a container may be allowed only a few."""
    cores = thread_count(-1)
    pa.set_cpu_count(min(pa.cpu_count(), cores))
    for library in ThreadpoolController().lib_controllers:
        library.set_num_threads(min(library.num_threads, cores))


def _take_uploads_in_memory() -> None:
    # The uploader's own limit binds only the browser.
    internals.set_option("server.maxUploadSize", limits.FILE_MB.value)
    # From this size up, an upload would pass through a temporary file.
    MultiPartParser.spool_max_size = sys.maxsize
    internals.stop_copying_uploads()


def _stop_at_once_on_signals() -> None:
    """There is nothing to save, and an orderly exit would wait for running batches and uploads."""
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: os._exit(0))


def show_error(error: Exception) -> bool:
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
