"""What the web server does besides running pages: start-up, stop, and Plotly's script."""

import asyncio
import gc
import os
import signal
import sys
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files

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
from bagging_core.ui.server import arrivals, faults, hosts, internals, memory, visitors

# A page hands the GIL over hundreds of times. Beside a heavy job, it waits this long for each.
SWITCH_SECONDS = 0.0005
# How long the first page has the GIL to itself before the other kernels are compiled.
FIRST_PAGE_SECONDS = 3

# With the version in its name, browsers can keep the file for good.
PLOTLY_SCRIPT = f"plotly-{plotly.__version__}.min.js"


def _plotly_script(request: Request) -> FileResponse:
    path = str(files("plotly") / "package_data" / "plotly.min.js")
    return FileResponse(path, headers={"Cache-Control": "public, max-age=31536000, immutable"})


# Under any prefix, because the browser asks for it beside the page, wherever a proxy puts that.
ROUTES = [Route("/{prefix:path}" + PLOTLY_SCRIPT, _plotly_script)]
MIDDLEWARE = [Middleware(hosts.known_hosts_only), Middleware(arrivals.within_budget)]


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    faults.keep_data_out_of_the_log()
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
