"""Redraws the manual's pictures, its example file and the README's output: `make pictures`."""

import io
import re
import subprocess
import sys
import textwrap

from PIL import Image
from playwright.sync_api import sync_playwright

from bagging_core.datasets.examples import example_file
from tests.support.dashboard import ROOT, START, Visitor, launch, serving

DOCS = ROOT / "docs"
TABLE = DOCS / "customers.csv"
# Tall enough that no page scrolls.
WIDTH, HEIGHT, MARGIN = 1400, 2000, 8


def save(page, name, clip=None):
    page.mouse.move(0, 0)
    picture = Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")
    small = picture.quantize(method=Image.Quantize.MAXCOVERAGE, kmeans=1)
    small.save(DOCS / "pictures" / f"{name}.png", optimize=True)


def save_part(page, name, first, last):
    """The page from one element down to another, without the sidebar."""
    top, end = first.first.bounding_box()["y"] - MARGIN, last.last.bounding_box()
    frame = page.get_by_test_id("stMainBlockContainer").bounding_box()
    across = {"x": frame["x"] + MARGIN, "width": frame["width"] - 2 * MARGIN}
    save(page, name, across | {"y": top, "height": end["y"] + end["height"] + MARGIN - top})


def draw_walk(visitor):
    page = visitor.page
    visitor.open("your-data").upload(TABLE.name, TABLE.read_bytes())
    save_part(page, "target", page.locator("h1"), page.locator("table"))
    visitor.click(START)
    save_part(
        page, "summary", page.locator(".lab-finding"), page.get_by_text("the expected number")
    )
    visitor.click("Whom to call").click("A budget")
    save_part(page, "calls", page.locator(".st-key-view-calls"), page.locator("table"))


def draw_forecast(visitor):
    view = visitor.open("your-data?data=sales").page.locator(".st-key-view-forecast")
    save_part(visitor.page, "forecast", view, visitor.chart("forecast"))


def quote_output():
    """The headline and the drivers, as the command prints them."""
    command = [sys.executable, "-c", "from bagging_core.cli import main; main()"]
    flags = ["analyze", TABLE, "--target", "left", "--quiet"]
    parts = subprocess.check_output([*command, *flags], encoding="utf-8").split("\n\n")
    drivers = next(part for part in parts if part.startswith("What drives it?"))
    lines = [*parts[1].splitlines(), "...", *drivers.splitlines()[:3], "..."]
    quoted = "\n".join(textwrap.fill(line, 100) for line in lines)
    readme = ROOT / "README.md"
    text = re.sub(r"(?s)(?<=```text\n).*?(?=\n```)", lambda _: quoted, readme.read_text("utf-8"))
    readme.write_text(text, "utf-8")


def main():
    TABLE.write_bytes(example_file("customers"))
    quote_output()
    with serving() as server, sync_playwright() as playwright:
        browser = launch(playwright)
        save(Visitor(browser, server.url, WIDTH, 695).open().page, "playground")
        draw_walk(Visitor(browser, server.url, WIDTH, HEIGHT, accepts=False))
        draw_forecast(Visitor(browser, server.url, WIDTH, HEIGHT))


if __name__ == "__main__":
    main()
