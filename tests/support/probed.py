"""The real server, with a route that tells what goes on inside it, and faults on request.

It cannot reach another host: an attempt is counted and refused.
"""

import resource
import sys
import tempfile
import warnings
import weakref

from starlette.responses import JSONResponse
from starlette.routing import Route
from streamlit import runtime

from bagging_core.lessons.your_data.view import input_table
from bagging_core.tables import Table
from bagging_core.ui.server import cache, launcher, queue, startup, visitors
from bagging_core.ui.upload import state as upload_state

MEMORY_BYTES, CPU_SECONDS = 8 * 2**30, 900
FAULTS = {"fault.csv": ValueError, "hungry.csv": MemoryError}

alive, spilled, reached = weakref.WeakSet(), [], []


def report(request):
    return JSONResponse(
        {
            "jobs": len(queue.JOB_QUEUE.jobs),
            "heavy": sum(job.is_heavy for job in queue.JOB_QUEUE.jobs),
            "files": len(alive),
            "cached": cache.total_bytes(),
            "downloads": len(runtime.get_instance().media_file_mgr._file_metadata),
            "spilled": len(spilled),
            "reached": reached,
            "peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024,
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
    before(upload_state.Upload, "__init__", lambda upload, *others: alive.add(upload))
    before(tempfile.SpooledTemporaryFile, "rollover", spilled.append)
    before(input_table, "judge_plain", fail_on_request)
    # The queue then keeps its order, however slow the machine is.
    queue.LONG_SECONDS = float("inf")
    visitors.SWEEP_SECONDS = 0.5
    startup.ROUTES.append(Route("/probe", report))
    launcher.serve(sys.argv[1:])
