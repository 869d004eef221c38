"""A shared server: a slider beside someone else's analysis, and memory over many interactions."""

import statistics
import subprocess
import time
from itertools import count

from benchmarks.harness import Options, duration, heading, ratio, row
from tests.support.client import Client
from tests.support.dashboard import serving
from tests.support.servers import table

MOVES, INTERACTIONS = 30, 500
ANALYSES = {"100,000 × 20, trees": (100_000, ""), "20,000 × 20, nets": (20_000, "&learner=net")}

# No setting comes twice, so that no move is answered from the cache.
_members = count(100)


def run(options: Options) -> None:
    with serving() as server:
        with Client(server.url) as learner:
            learner.open("", "members=10").settle().unfold("Shape the data")
            _watch_memory(learner, server.pid)
        with Client(server.url) as learner:
            _time_slider(learner.open().settle())


def _watch_memory(learner: Client, pid: int) -> None:
    heading("The server's memory", ("Interactions", "Resident"))
    for done in range(1, INTERACTIONS + 1):
        learner.move("Noise", done % 100 / 100).settle()
        if done % 100 == 0:
            kilobytes = int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)]))
            row(done, f"{kilobytes / 1024:.0f} MB")


def _time_slider(learner: Client) -> None:
    heading(
        "The Members slider while another visitor's analysis runs",
        ("Analysis", "Median alone", "Median beside it", "Ratio", "Target", "Slowest"),
    )
    alone = statistics.median(_move(learner) for _ in range(MOVES))
    for name, (n_rows, link) in ANALYSES.items():
        with Client(learner.url) as analyst:
            analyst.open("your-data", f"data=upload&members=300{link}").settle()
            analyst.upload("large.csv", table(n_rows, n_columns=20))
            analyst.wait_until(lambda: analyst.progress)
            times = [_move(learner) for _ in range(MOVES)]
            notes = analyst.click("Cancel").settle().texts("note")
            assert "Stopped training and testing." in notes, "The analysis ended too soon."
        beside = statistics.median(times)
        slower = ratio(beside / alone, 3, at_most=True)
        row(name, duration(alone), duration(beside), slower, "3x", duration(max(times)))


def _move(learner: Client) -> float:
    """From sending the move to having the whole page. A browser's drawing is not included."""
    start = time.perf_counter()
    learner.move("Members", next(_members)).settle()
    return time.perf_counter() - start
