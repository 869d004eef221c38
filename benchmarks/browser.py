"""What a visitor waits for in Chromium: a moved slider, and each page's first picture."""

import statistics
import sys
import time
from typing import Any

from playwright.sync_api import sync_playwright

from bagging_core.ui.navigation import COURSE
from benchmarks import harness
from tests.support.dashboard import Visitor, launch, serving

PLAIN_PAGE = [sys.executable, "-m", "streamlit", "run", "benchmarks/plain_page.py"]
# The members, how many moves are timed on the plain page, and the target.
SCENES = {
    "tree": (500, 5, 10),
    "neighbours": (50, 1, 5),
    "linear": (500, 1, 5),
    "svm": (50, 1, 5),
    "net": (50, 1, 5),
}
OUR_MOVES = 7

# Resolves with the seconds from the next key press until the ensemble's new picture is painted.
_STOPWATCH = """() => {
  const picture = () =>
    document.querySelector(".st-key-chart-ensemble image, .st-key-plain-ensemble img");
  const source = () => picture()?.getAttribute("href") ?? picture()?.src;
  const before = source();
  window.waited = new Promise((resolve) => {
    document.addEventListener("keydown", ({ timeStamp }) => {
      const watcher = new MutationObserver(async () => {
        if (!source() || source() === before) return;
        watcher.disconnect();
        await picture().decode();
        await new Promise(requestAnimationFrame);
        setTimeout(() => resolve((performance.now() - timeStamp) / 1000));
      });
      watcher.observe(document.body, { subtree: true, attributes: true, childList: true });
    }, { once: true, capture: true });
  });
}"""


def run(options: harness.Options) -> None:
    with serving() as ours, serving(PLAIN_PAGE) as plain, sync_playwright() as playwright:
        browser = launch(playwright)
        us, them = Visitor(browser, ours.url), Visitor(browser, plain.url)
        harness.heading("From a key press on a slider to the redrawn ensemble")
        for learner, (members, moves, target) in SCENES.items():
            link = f"?learner={learner}&members={members}"
            # A slow learner's first picture is of its first members, which a new bag size changes.
            slider = "Members" if learner == "tree" else "Rows in each bag"
            mine = _redraw(us.open(link), slider, OUR_MOVES)
            theirs = _redraw(them.open(link), "Members", moves)
            harness.compare(f"{learner}, {members} members", mine, "a plain page", theirs, target)
        harness.heading("From a link to a page's first chart", ("Page", "Time", "Ratio", "Target"))
        with serving() as fresh:
            us.url = fresh.url
            times = [_first_chart(us, stop.script.replace("_", "-")) for stop in COURSE]
        for stop, seconds in zip(COURSE, times, strict=True):
            ratio = harness.ratio(seconds / times[0], 3, at_most=True)
            harness.row(stop.title, harness.duration(seconds), ratio, "at most 3x")


def _redraw(visitor: Any, slider: str, moves: int) -> float:
    """The median wait. Each move goes to a value that has not been seen before."""
    waits = []
    for _ in range(moves):
        visitor.page.evaluate(_STOPWATCH)
        visitor.slider(slider).press("ArrowRight")
        waits.append(visitor.page.evaluate("window.waited"))
        visitor.settle()
    return statistics.median(waits)


def _first_chart(visitor: Any, link: str) -> float:
    """The first visit, on a server with the page's code loaded, in a browser with warm caches."""
    link = "" if link == COURSE[0].script else link
    # On other data, so that nothing computed on this visit is of use to the timed one.
    visitor.open(f"{link}?data=waveform&rows=60")
    start = time.perf_counter()
    visitor.page.goto(f"{visitor.url}/{link}", wait_until="commit")
    visitor.page.wait_for_function(
        "document.querySelector('.lab-chart[aria-busy=false], .summary')"
    )
    seconds = time.perf_counter() - start
    visitor.settle()
    return seconds
