"""Starts the probed server, and makes the files that visitors bring to it."""

import contextlib
import re
import resource
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import requests

from tests.support.dashboard import PATIENCE_SECONDS, serving

# An analysis of `table(HEAVY_ROWS)` under this link takes minutes.
HEAVY_ROWS, HEAVY_LINK = 20_000, "data=upload&members=1000"


@contextlib.contextmanager
def probed(**settings):
    """A server on two cores, with these BAGGING_LAB_ settings."""
    environment = {f"BAGGING_LAB_{name}": str(value) for name, value in settings.items()}
    command = [sys.executable, "-m", "tests.support.probed"]
    with serving(command, environment={**environment, "LOKY_MAX_CPU_COUNT": "2"}) as process:
        yield process


def inside(server):
    return requests.get(f"{server.url}/probe", timeout=PATIENCE_SECONDS).json()


def cap(server, megabytes):
    """From now on the server has this much memory, and its peak is measured anew."""
    requests.get(f"{server.url}/cap?mb={megabytes}", timeout=PATIENCE_SECONDS).raise_for_status()


def hurry(server):
    """From now on the server keeps those who have left for a second."""
    requests.get(f"{server.url}/hurry", timeout=PATIENCE_SECONDS).raise_for_status()


def peak_resident():
    """In bytes, of this process. Like the budget, it leaves out the libraries' own pages."""
    if sys.platform != "linux":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    status = dict(re.findall(r"(\w+):\s*(\d+) kB", Path("/proc/self/status").read_text()))
    return 1024 * (int(status["VmHWM"]) - int(status["RssFile"]))


def restart_peak():
    """Only on Linux."""
    Path("/proc/self/clear_refs").write_text("5")


def wait_for(server, **expected):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not expected.items() <= (found := inside(server)).items():
        assert time.monotonic() < deadline, found
        time.sleep(0.1)


def table(n_rows, mark="x", seed=0, n_columns=8):
    """A CSV file with `mark` in every column's name and in both labels."""
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(n_rows, n_columns)).round(4)
    frame = pd.DataFrame(X, columns=[f"{mark} {place}" for place in range(n_columns)])
    is_high = X[:, 0] + generator.normal(size=n_rows) > 0
    frame[f"{mark} target"] = np.where(is_high, f"{mark} high", f"{mark} low")
    return frame.to_csv(index=False).encode()
