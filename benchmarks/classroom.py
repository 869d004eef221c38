"""A class on one server: what a lesson costs its first visitor and each later one."""

import time
from concurrent.futures import ThreadPoolExecutor

import psutil

from bagging_core.ui.navigation import COURSE
from benchmarks.harness import Options, duration, heading, ratio, row
from tests.support.client import Client
from tests.support.dashboard import serving
from tests.support.servers import inside, probed

LATER_VISITS, CLASS_SIZE = 10, 60
LINKS = ["", *(page.script.replace("_", "-") for page in COURSE[1:])]


def run(options: Options) -> None:
    _cost_of_a_visit()
    _whole_class()


def _cost_of_a_visit() -> None:
    heading(
        "The server's CPU time for a visit to a page at its defaults",
        ("Page", "First visitor", "Later visitor", "Against a later Playground visitor", "Target"),
    )
    with serving() as server:
        process = psutil.Process(server.pid)

        def cost(link: str, n_visits: int = 1, query: str = "") -> float:
            start = _idle_seconds(process)
            for _ in range(n_visits):
                with Client(server.url) as client:
                    _read(client, link, query)
            return (_idle_seconds(process) - start) / n_visits

        # On other data, so that the code is loaded and no default result is left.
        for link in LINKS:
            cost(link, query="data=waveform&rows=60")
        costs = [(cost(link), cost(link, LATER_VISITS)) for link in LINKS]
    for page, (first, later) in zip(COURSE, costs, strict=True):
        against = ratio(later / costs[0][1], 2, at_most=True)
        row(page.title, duration(first), duration(later), against, "at most 2x")


def _whole_class() -> None:
    heading(
        f"{CLASS_SIZE} visitors go through the course at once, on a server that has just started",
        ("Pages read", "Errors", "Computations", "Server's CPU", "Time", "Peak memory"),
    )
    with probed(MEMORY_MB=2048) as server, ThreadPoolExecutor(CLASS_SIZE) as pool:

        def attend(_: int) -> list[list[str]]:
            with Client(server.url) as client:
                return [_read(client, link) for link in LINKS]

        process = psutil.Process(server.pid)
        before, start = _idle_seconds(process), time.perf_counter()
        courses = list(pool.map(attend, range(CLASS_SIZE)))
        seconds, found = time.perf_counter() - start, inside(server)
        assert all(course == courses[0] for course in courses), "Visitors read different results."
        row(
            sum(map(len, courses)),
            server.log().count("Traceback"),
            len(found["started"]),
            duration(_idle_seconds(process) - before),
            duration(seconds),
            f"{found['peak'] / 2**20:,.0f} MB",
        )


def _read(client: Client, link: str, query: str = "") -> list[str]:
    findings = client.open(link, query).settle().texts("finding")
    assert findings and not client.texts("problem"), (link, client.texts("problem"))
    return findings


def _idle_seconds(process: psutil.Process) -> float:
    """Its CPU time so far, once it has nothing left to do."""
    before = -1.0
    while (now := sum(process.cpu_times()[:2])) > before + 0.011:
        before = now
        time.sleep(0.5)
    return now
