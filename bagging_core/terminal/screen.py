"""Text and progress on a terminal."""

import logging
import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Control characters, line separators and the marks that reverse the direction of text.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")
BAR_WIDTH = 24
# Seconds between reports: a terminal redraws one line, while a log gets a new one each time.
TERMINAL_PACE, LOG_PACE = 0.1, 5.0
_COMPILING = logging.getLogger("bagging_core.engine.compiled")


def literal(text: str) -> str:
    """One line on which every character shows, so that a file's text cannot steer the terminal."""
    return _CONTROLS.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


@contextmanager
def progress_line(label: str, quiet: bool = False) -> Iterator[Callable[[float], None]]:
    """A progress callback that writes to standard error, and tidies up after itself."""
    redraws = sys.stderr.isatty() and not quiet
    last_shown = 0.0 if redraws else time.monotonic()

    def show(done: float) -> None:
        nonlocal last_shown
        if quiet or time.monotonic() - last_shown < (TERMINAL_PACE if redraws else LOG_PACE):
            return
        last_shown = time.monotonic()
        bar = ("#" * round(done * BAR_WIDTH)).ljust(BAR_WIDTH, ".")
        line = f"\r{label} [{bar}] {done:4.0%}" if redraws else f"{label}: {done:.0%}\n"
        print(line, end="", file=sys.stderr, flush=True)

    def wipe() -> None:
        if redraws:
            print("\r" + " " * (len(label) + BAR_WIDTH + 10), end="\r", file=sys.stderr, flush=True)

    def make_room(notice: logging.LogRecord) -> bool:
        wipe()
        return not quiet

    _COMPILING.addFilter(make_room)
    try:
        show(0)
        yield show
    finally:
        _COMPILING.removeFilter(make_room)
        wipe()
