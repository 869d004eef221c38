"""The fixtures that start other programs, and how the tests are shared out among the cores."""

import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock
from playwright.sync_api import sync_playwright

from tests.support.dashboard import PATIENCE_SECONDS, ROOT, Visitor, launch, serving

# A test that uses one of these, directly or through another, starts a process.
SLOW_FIXTURES = {"browser", "server", "python", "calc", "dask_cluster"}
# It compiles its own, so it can run while the other tests wait for theirs.
OWN_KERNELS = ROOT / "tests" / "test_bounds.py"


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    # Workers fill the cores. OpenMP's and BLAS's threads would only spin, waiting for each other.
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if "PYTEST_XDIST_WORKER" in os.environ and item.path != OWN_KERNELS:
        _compile_kernels()


@cache
def _compile_kernels():
    from bagging_core.engine.ensemble.warmup import compile_all_kernels

    # By one worker, into Numba's cache on disk, instead of once in each worker and server.
    with FileLock(Path(tempfile.gettempdir()) / os.environ["PYTEST_XDIST_TESTRUNUID"]):
        compile_all_kernels()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    slow_files = set()
    for item in items:
        if SLOW_FIXTURES & set(item.fixturenames):
            item.add_marker("slow")
            slow_files.add(item.path)
    # Workers take a file at a time. With the longest first, they end together.
    items.sort(key=lambda item: (item.path != OWN_KERNELS, item.path not in slow_files))


@pytest.fixture(scope="session")
def python():
    """Runs a new interpreter with these arguments, and gives the ended process."""

    def run(*arguments, cwd=ROOT, status=0, **environment):
        ended = subprocess.run(
            [sys.executable, *arguments],
            cwd=cwd,
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE_SECONDS,
        )
        assert ended.returncode == status, f"{ended.stdout[-200:]}\n{ended.stderr}"
        return ended

    return run


@pytest.fixture(scope="session")
def server():
    with serving() as process:
        yield process


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        # No page lives long enough to repay JavaScript's optimising compilers, or to need tidying.
        heap = "--no-flush-bytecode --min-semi-space-size=64 --initial-old-space-size=512"
        yield launch(playwright, f"--js-flags=--no-opt --no-maglev {heap}")


@pytest.fixture(scope="session")
def tab(browser):
    """One for all tests, since a new tab takes seconds to compile Streamlit's and Plotly's scripts.

    Each link that it opens is a new visit to the server.
    """
    return Visitor(browser, "")


@pytest.fixture
def visitor(tab, server):
    """A new visitor, who must cause no traceback and reach no other host."""
    logged, size = len(server.log()), tab.page.viewport_size
    tab.url = server.url
    tab.requests.clear()
    tab.script_errors.clear()
    yield tab
    for other in tab.context.pages[1:]:
        other.close()
    tab.page.set_viewport_size(size)
    assert "Traceback" not in server.log()[logged:], server.log()[logged:]
    assert not [url for url in tab.requests if not url.startswith((server.url, "data:", "blob:"))]
