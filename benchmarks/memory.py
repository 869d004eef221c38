"""The memory budget: its estimates beside measured peaks, and large uploads under a real cap.

It needs Linux, which lets a process measure its peak afresh.
"""

import io
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd

from bagging_core import limits
from bagging_core.engine.ensemble.warmup import compile_all_kernels
from bagging_core.ui.server import computations, memory
from bagging_core.ui.server.cache import MB
from benchmarks.harness import Options, heading, row
from tests.support.client import Client
from tests.support.pages import Page
from tests.support.servers import cap, inside, peak_resident, probed, restart_peak, table

LIMIT_MB, N_UPLOADS = 2048, 6
# Smaller work is lost in what the allocators keep and hand out again.
LISTED_BYTES = 50 * MB

_random = np.random.default_rng(0)


def _numbers(n_rows: int, n_columns: int, n_classes: int = 2) -> pd.DataFrame:
    frame = pd.DataFrame(_random.normal(size=(n_rows, n_columns)).round(4)).add_prefix("x")
    y = (frame["x0"] + _random.normal(size=n_rows)).round(4)
    return frame.assign(y=pd.qcut(y, n_classes, labels=False).map("c{}".format) if n_classes else y)


def _labels(n_rows: int, n_columns: int) -> pd.DataFrame:
    codes = _random.integers(0, 20, (n_rows, n_columns))
    frame = pd.DataFrame(np.array([f"l{code}" for code in range(20)])[codes]).add_prefix("c")
    return frame.assign(y=np.where(codes[:, 0] + _random.normal(0, 5, n_rows) > 9, "a", "b"))


def _orders(n_rows: int) -> pd.DataFrame:
    seconds = pd.to_timedelta(_random.integers(0, 10**8, n_rows), "s")
    frame = _numbers(n_rows, 3, 0)
    frame.insert(0, "order", [f"Nº{x:09}" for x in _random.permutation(n_rows)])
    frame.insert(1, "placed", (pd.Timestamp("2020") + seconds).astype(str))
    frame.insert(2, "price", [f"{x:.2f} €" for x in 900 * _random.random(n_rows)])
    frame.insert(3, "shop", [f"café {x}" for x in _random.integers(0, 3000, n_rows)])
    return frame


def _reviews(n_rows: int) -> pd.DataFrame:
    """Of 100 words each, which are as unevenly common as a language's."""
    random = np.random.default_rng(0)
    words = random.integers(97, 123, (50_000, 5), np.uint8).view("S5")[:, 0].astype(str)
    chances = 1 / np.arange(3, len(words) + 3)
    drawn = random.choice(len(words), (n_rows, 100), p=chances / chances.sum())
    leaning = random.normal(size=len(words))[drawn].sum(axis=1) + random.normal(0, 5, n_rows)
    cells = [" ".join(words[row]) for row in drawn]
    return pd.DataFrame({"review": cells, "y": np.where(leaning > np.median(leaning), "a", "b")})


def _csv(frame: pd.DataFrame, encoding: str = "utf-8") -> bytes:
    return frame.to_csv(index=False).encode(encoding)


def _workbook(frame: pd.DataFrame) -> bytes:
    frame.to_excel(stream := io.BytesIO(), index=False)
    return stream.getvalue()


_VIEWS = [f"your-data?view={view}" for view in ("reasons", "calls", "predict", "why", "save")]
_LESSONS = ["", "bias-variance", "learners", "forests", "subspaces", "boosting", "beyond-labels"]
_LEARNERS = {"linear": 30, "net": 30, "neighbours": 2, "boosting": 30}
# Each file, and the pages that are opened on it.
SCENES: dict[str, tuple[Callable[[], bytes], list[str]]] = {
    "33,000 × 20": (lambda: _csv(_numbers(33_000, 20)), [*_LESSONS, *_VIEWS]),
    "200,000 × 20": (lambda: _csv(_numbers(200_000, 20)), ["", "beyond-labels", *_VIEWS]),
    "30,000 × 10, 100 classes": (lambda: _csv(_numbers(30_000, 10, 100)), ["", *_VIEWS[:3]]),
    "15,000 × 200 categories": (lambda: _csv(_labels(15_000, 200)), ["", *_VIEWS[:3]]),
    "600 × 3,000": (lambda: _csv(_numbers(600, 3_000)), ["", "subspaces", "your-data"]),
    "20,000 × 10, a number": (
        lambda: _csv(_numbers(20_000, 10, 0)),
        ["?members=500", "compare", "forests", "your-data", "your-data?members=200&view=save"]
        + [f"your-data?learner={learner}&members={count}" for learner, count in _LEARNERS.items()],
    ),
    "30,000 reviews": (lambda: _csv(_reviews(30_000)), _VIEWS),
    "300,000 orders, cp1252": (lambda: _csv(_orders(300_000), "cp1252"), ["beyond-labels"]),
    "400,000 × 20, Parquet": (lambda: _numbers(400_000, 20).to_parquet(), []),
    "50,000 × 20, xlsx": (lambda: _workbook(_numbers(50_000, 20)), []),
}


def run(options: Options) -> None:
    heading(
        "What work is expected to add to the memory, and its measured peak",
        ("File", "Page", "Work", "Expected", "Peak", "Ratio"),
    )
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, found in zip(SCENES, pool.map(measure, SCENES), strict=True):
            for link, label, expected, peak in found:
                ratio = f"{expected / peak:.1f}x{' **missed**' * (expected < peak)}"
                row(name, link, label, _size(expected), _size(peak), ratio)
    crowd()


def measure(name: str) -> list[tuple[str, str, int, int]]:
    found, link, compute = [], "bags", computations.Computation._compute

    def measured(computation: Any, request: computations.Request) -> Any:
        memory.hand_back()
        restart_peak()
        before, result = memory.resident(), compute(computation, request)
        if (peak := peak_resident() - before) > LISTED_BYTES:
            found.append((link or "playground", request.label, request.nbytes, peak))
        return result

    memory.return_large_blocks_at_once()
    make, links = SCENES[name]
    content = make()
    # Kernels and libraries that are loaded on first use are no part of any work.
    compile_all_kernels()
    Page("your-data?data=iris")
    computations.Computation._compute = measured  # type: ignore[method-assign]
    page = Page("bags?data=upload").upload("file", content)
    for link in links:
        path, _, query = link.partition("?")
        page.app.session_state["settings"] = {}
        page.go_to(f"{path}?data=upload&{query}")
        if query == "view=predict":
            page.upload("new rows", content, "New rows")
        for label in page.labels():
            if label.startswith("Download"):
                page.download(label)
        assert not page.problems(), page.problems()
    return found


def crowd() -> None:
    heading(
        f"{N_UPLOADS} large uploads at once, with the process capped at {LIMIT_MB:,} MB",
        ("Files", "Verdicts", "Refused with the cause", "Waited for memory", "Peak"),
    )
    for n_rows in (100_000, 1_000_000):
        content = table(n_rows, n_columns=20)
        with probed() as server, ExitStack() as stack, ThreadPoolExecutor(N_UPLOADS) as pool:
            clients = [stack.enter_context(Client(server.url)) for _ in range(N_UPLOADS)]
            for client in clients:
                client.open("your-data", "data=upload&members=10").settle()
            cap(server, LIMIT_MB)
            list(pool.map(lambda x, file=content: x.upload("a.csv", file).settle(), clients))
            problems = [client.texts("problem") for client in clients]
            assert all(limits.MEMORY_MB.variable in text for own in problems for text in own)
            assert "Traceback" not in server.log(), server.log()
            row(
                f"{n_rows:,} × 20, {_size(len(content))}",
                problems.count([]),
                N_UPLOADS - problems.count([]),
                sum(b"waiting for memory" in client.received for client in clients),
                _size(inside(server)["peak"]),
            )


def _size(nbytes: int) -> str:
    return f"{nbytes / MB:,.0f} MB"
