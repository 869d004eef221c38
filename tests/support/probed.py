"""The real server, with a route that tells what goes on inside it, and faults on request.

It cannot reach another host: an attempt is counted and refused.
"""

import os
import resource
import sys
import tempfile
import time
import warnings
import weakref
from collections import Counter
from pathlib import Path

import psutil
from starlette.responses import JSONResponse
from starlette.routing import Route
from streamlit import runtime
from streamlit.runtime.scriptrunner import ScriptRunner

from bagging_core import limits
from bagging_core.tables import Table
from bagging_core.ui import upload
from bagging_core.ui.server import cache, computations, memory, middleware, startup, visitors
from bagging_core.workbench import inputs, predicting
from tests.support.dashboard import PATIENCE_SECONDS
from tests.support.servers import peak_resident, restart_peak

MEMORY_BYTES, CPU_SECONDS = 8 * 2**30, 900
# Address space that threads reserve for their stacks, and hardly touch.
STACK_BYTES = 2**29
FAULTS = {"fault.csv": ValueError, "hungry.csv": MemoryError}

alive, spilled, reached = weakref.WeakSet(), [], []
runs, overlaps, started = Counter(), [], []


def report(request):
    return JSONResponse(
        {
            "jobs": len(computations.JOB_QUEUE.jobs),
            "heavy": sum(job.is_heavy for job in computations.JOB_QUEUE.jobs),
            "claims": len(memory.BUDGET.granted + memory.BUDGET.waiting),
            "started": started,
            "overlaps": len(overlaps),
            "files": sum("." in file.name for file in list(alive) if hasattr(file, "name")),
            "cached": cache.total_bytes() - cache.SHARED.nbytes,
            "shared": cache.SHARED.nbytes,
            "resident": memory.resident(),
            "downloads": len(runtime.get_instance().media_file_mgr._file_metadata),
            "spilled": len(spilled),
            "reached": reached,
            "peak": peak_resident(),
        }
    )


def before(owner, name, action):
    original = getattr(owner, name)

    def replacement(*args, **kwargs):
        action(*args)
        return original(*args, **kwargs)

    setattr(owner, name, replacement)


def fail_on_request(table, *others):
    if table.name in FAULTS:
        cells = table.cells(1).to_csv()
        warnings.warn(cells, stacklevel=1)
        raise FAULTS[table.name](cells) from KeyError(cells)


def hold(is_wanted, progress):
    """Work goes on for as long as the file that BAGGING_LAB_HOLD names exists."""
    while is_wanted and Path(os.environ["BAGGING_LAB_HOLD"]).exists():
        progress(0.0)
        time.sleep(0.05)


def counting_overlaps(run):
    def counted(runner, *args):
        runs[runner._session_id] += 1
        if runs[runner._session_id] > 1:
            overlaps.append(runner._session_id)
        try:
            run(runner, *args)
        finally:
            runs[runner._session_id] -= 1

    return counted


def cap_memory(request):
    """Sets the budget, and caps the process at it, beside the address space already reserved."""
    os.environ[limits.MEMORY_MB.variable] = request.query_params["mb"]
    reserved = psutil.Process().memory_info().data - memory.resident()
    cap = memory.limit() + reserved + STACK_BYTES
    resource.setrlimit(resource.RLIMIT_DATA, (cap, MEMORY_BYTES))
    restart_peak()
    return report(request)


def keep_briefly(request):
    os.environ[limits.KEEP_SECONDS.variable] = "1"
    return report(request)


def refuse_other_hosts(event, args):
    if event in ("socket.connect", "socket.getaddrinfo"):
        host = args[1][0] if event == "socket.connect" else args[0]
        if host != "127.0.0.1":
            reached.append(host)
            raise OSError("No other host can be reached.")


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
    sys.addaudithook(refuse_other_hosts)
    before(Table, "__init__", lambda table, *others: alive.add(table))
    before(upload.Upload, "__init__", lambda upload, *others: alive.add(upload))
    before(tempfile.SpooledTemporaryFile, "rollover", spilled.append)
    before(inputs, "judge_plain", fail_on_request)
    before(inputs, "judge_plain", lambda *x: hold(x[2].recipe.members == 13, x[3]))
    before(upload, "read_table", lambda *x: hold(x[1] == "held.csv", x[3]))
    before(predicting, "rows_as_bytes", lambda *x: hold(x[0].name == "unwritten.csv", x[2]))
    before(computations.Computation, "_run", lambda _, request: started.append(request.label))
    ScriptRunner._run_script = counting_overlaps(ScriptRunner._run_script)
    # The queue then keeps its order, however slow the machine is.
    computations.LONG_SECONDS = float("inf")
    visitors.SWEEP_SECONDS, computations.PAUSE_SECONDS = 0.5, 2
    middleware.STALL_SECONDS = int(os.environ.get("BAGGING_LAB_STALL", PATIENCE_SECONDS))
    startup.ROUTES += [
        Route("/probe", report),
        Route("/cap", cap_memory),
        Route("/hurry", keep_briefly),
    ]
    startup.serve(sys.argv[1:])
