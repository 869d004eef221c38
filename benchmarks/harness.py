"""Times contenders in turn, warm, and reports in Markdown tables."""

import re
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

COMPARISON = ("Work", "Ours", "Against", "Theirs", "Ratio", "Target", "Our score", "Their score")
RESULTS = Path(__file__).with_name("results.md")

# What the running section has said so far.
said: list[str] = []


@dataclass(frozen=True)
class Options:
    """What the command line gives to each section's `run`."""

    # A folder of real tables, if the caller named one.
    files: Path | None = None
    # The Python of an environment that has AutoGluon.
    autogluon: Path | None = None


@dataclass(frozen=True)
class Timing:
    seconds: float
    # What the contender returned.
    result: Any = None


def race(
    contenders: Mapping[str, Callable[[], Any]], rounds: int = 5, patience: float = 1.0
) -> dict[str, Timing]:
    """Each contender's best time, from up to `rounds` runs taken in turn.

    A contender that has run for `patience` seconds in all is not run again. The best of several
    runs is a warm one; give a slow contender a small job first if it has something to load.
    """
    best: dict[str, Timing] = {}
    spent = dict.fromkeys(contenders, 0.0)
    for _ in range(rounds):
        for name, work in contenders.items():
            if spent[name] < patience:
                start = time.perf_counter()
                result = work()
                seconds = time.perf_counter() - start
                spent[name] += seconds
                if name not in best or seconds < best[name].seconds:
                    best[name] = Timing(seconds, result)
    return best


def say(text: str) -> None:
    said.append(text)
    print(text, flush=True)


def record(section: str, results: Path = RESULTS) -> None:
    """Put what has been said in the place of this section's earlier results."""
    head, *parts = re.split(r"^## (\w+)\n", results.read_text("utf-8"), flags=re.MULTILINE)
    texts = dict(zip(parts[::2], parts[1::2], strict=True)) | {section: "\n".join(said)}
    sections = [f"## {name}\n\n{text.strip()}\n" for name, text in sorted(texts.items())]
    results.write_text(head + "\n".join(sections), "utf-8")


def heading(title: str, columns: tuple[str, ...] = COMPARISON) -> None:
    say(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    say(f"| {' | '.join(map(str, cells))} |")


def compare(
    work: str,
    ours: float,
    against: str,
    theirs: float,
    target: float,
    scores: tuple[float, float] | None = None,
) -> None:
    """A row under the default heading, from our seconds and theirs, and our score and theirs."""
    shown = [f"{score:.3f}" for score in scores] if scores else ["", ""]
    speed = ratio(theirs / ours, target)
    row(work, duration(ours), against, duration(theirs), speed, f"{target:g}x", *shown)


def ratio(value: float, target: float, at_most: bool = False) -> str:
    met = value <= target if at_most else value >= target
    return f"{value:,.1f}x" if met else f"{value:,.2f}x **missed**"


def duration(seconds: float) -> str:
    if seconds >= 0.9995:
        return f"{seconds:,.2f} s"
    return f"{seconds * 1e3:.3g} ms" if seconds >= 0.0009995 else f"{seconds * 1e6:.3g} µs"
