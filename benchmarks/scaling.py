"""How time and memory grow with the rows and the members, and what a start costs."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial

from bagging_core.engine.ensemble.warmup import compile_all_kernels
from benchmarks import peers
from benchmarks.harness import Options, duration, heading, race, ratio, row
from benchmarks.shapes import Case, classes, generate, numbers

MEMORY_TARGET = 11
# Name, the most that the time may grow, and rows and members before and after.
STEPS = [
    ("10,000 to 100,000 rows, 20 trees", 20, (10_000, 20), (100_000, 20)),
    ("40 to 400 trees, 5,000 rows", 11, (5_000, 40), (5_000, 400)),
]

START = """
import time
from numba.core.event import install_recorder
from bagging_core.engine.ensemble.warmup import compile_all_kernels, compile_first_kernels
start = time.perf_counter()
with install_recorder("numba:compile") as compilations:
    compile_first_kernels()
    first = time.perf_counter() - start
    compile_all_kernels()
print(first, time.perf_counter() - start, len(compilations.buffer) // 2)
"""


def run(options: Options) -> None:
    compile_all_kernels()
    heading(
        "Ten times the work, on 20 columns",
        ("Fit", "Time", "Growth", "Target", "Peak memory", "Growth", "Target"),
    )
    for task, make in (("Two classes", classes), ("Regression", numbers)):
        for name, target, *sizes in STEPS:
            cases = [generate(task, make, rows, 20, {"members": count}) for rows, count in sizes]
            fits = {case.label: partial(peers.ours, case, case.members) for case in cases}
            before, after = (timing.seconds for timing in race(fits, 3, 3).values())
            small, large = map(_peak_megabytes, cases)
            row(
                f"{task}, {name}",
                f"{duration(before)} to {duration(after)}",
                ratio(after / before, target, at_most=True),
                f"{target}x",
                f"{small:.0f} to {large:.0f} MB",
                ratio(large / small, MEMORY_TARGET, at_most=True),
                f"{MEMORY_TARGET}x",
            )
    heading(
        "Starting", ("Start", "Kernels of the first chart", "All kernels", "Functions compiled")
    )
    with tempfile.TemporaryDirectory() as cache:
        for name in ("First", "Second"):
            environment = os.environ | {"NUMBA_CACHE_DIR": cache}
            output = subprocess.check_output([sys.executable, "-c", START], env=environment)
            first, every, compiled = output.split()
            row(name, duration(float(first)), duration(float(every)), int(compiled))


def _peak_megabytes(case: Case) -> float:
    """All that the fit allocates, NumPy's and Numba's arrays included, but not the table."""
    tracemalloc.start()
    try:
        peers.ours(case, case.members)
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()
