"""What the web server does besides running pages: start-up, and serving Plotly's script."""

import gc
from collections.abc import AsyncIterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import cache
from importlib.resources import files

import plotly
import streamlit as st
from starlette.requests import Request
from starlette.responses import FileResponse
from starlette.routing import Route
from streamlit.cli_util import open_browser
from streamlit.web.server.server_util import get_url

# With the version in its name, browsers can keep the file for good.
PLOTLY_SCRIPT = f"plotly-{plotly.__version__}.min.js"


def _plotly_script(request: Request) -> FileResponse:
    path = str(files("plotly") / "package_data" / "plotly.min.js")
    return FileResponse(path, headers={"Cache-Control": "public, max-age=31536000, immutable"})


# Under any prefix, because the browser asks for it beside the page, wherever a proxy puts that.
ROUTES = [Route("/{prefix:path}" + PLOTLY_SCRIPT, _plotly_script)]


@asynccontextmanager
async def lifespan(app: object) -> AsyncIterator[None]:
    print("  Loading the engine. The first start compiles it, in under a minute.", flush=True)
    engine_ready()
    if not st.get_option("server.headless"):
        open_browser(get_url(st.get_option("browser.serverAddress")))
    yield


@cache
def engine_ready() -> Future[None]:
    """Starts loading the compiled kernels, once. Pages wait for the result."""
    return ThreadPoolExecutor(1, "warm-up").submit(_warm_up)


def _warm_up() -> None:
    from bagging_core.ensemble.warmup import compile_kernels

    compile_kernels()
    # Streamlit collects garbage after every run. This keeps the libraries out of that search.
    gc.freeze()
