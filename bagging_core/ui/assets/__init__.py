"""The scripts, styles and pictures that the browser gets."""

from functools import cache
from pathlib import Path


@cache
def read(name: str) -> str:
    return (Path(__file__).parent / name).read_text(encoding="utf-8")


CHART_SCRIPT = "\n".join(map(read, ("figure.js", "player.js", "saving.js", "chart.js")))
ICON = read("icon.svg")
LOGO = read("logo.svg")
