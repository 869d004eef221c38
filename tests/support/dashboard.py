"""A real server on loopback, and a visitor who uses it through Chromium."""

import contextlib
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
# The button that accepts the column to predict.
START = "Train and test"
PATIENCE_MS = 120_000
# For work that ends by itself. Only a hang should reach it, however busy the machine is.
PATIENCE_SECONDS = 600
expect.set_options(timeout=PATIENCE_MS / 2)


def refuse_faults(problems):
    """The dashboard tells an exception as a problem, in words of its own."""
    faults = [text for text in problems if re.search("fault of its own|too little memory", text)]
    assert not faults, f"The page raised an exception: {faults}"


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def serving(command=None, folder=ROOT, environment=None, base=""):
    """Yields the server's process, with its `url` and a `log()` of what it has printed."""
    port = free_port()
    command = command or [sys.executable, "-m", "streamlit", "run", "app.py"]
    flags = [f"--server.port={port}", "--server.headless=true", f"--server.baseUrlPath={base}"]
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(
            [*command, *flags],
            cwd=folder,
            env={**os.environ, **(environment or {})},
            stdout=log,
            stderr=subprocess.STDOUT,
        )
        process.url = f"http://127.0.0.1:{port}/{base}".rstrip("/")
        process.log = Path(log.name).read_text
        try:
            wait_until_healthy(process)
            yield process
        finally:
            process.kill()
            process.wait()


def wait_until_healthy(process):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while process.poll() is None and time.monotonic() < deadline:
        with contextlib.suppress(OSError):
            urllib.request.urlopen(f"{process.url}/_stcore/health", timeout=5).close()
            return
        time.sleep(0.05)
    raise RuntimeError(f"The server did not start:\n{process.log()}")


def launch(playwright, *flags):
    """The system's Chromium if there is one, and else the one that Playwright installs."""
    found = filter(
        None, map(shutil.which, ("chromium-headless-shell", "chromium", "google-chrome"))
    )
    path = os.environ.get("CHROMIUM") or next(found, None)
    return playwright.chromium.launch(executable_path=path, args=["--disable-gpu", *flags])


class Visitor:
    def __init__(self, browser, url, width=1400, height=1000, theme="light", accepts=True):
        """One who `accepts` takes the column that Your data proposes for a new file."""
        self.url, self.accepts = url, accepts
        self.context = browser.new_context(
            viewport={"width": width, "height": height}, color_scheme=theme
        )
        self.context.set_default_timeout(PATIENCE_MS)
        self.context.add_init_script(path=Path(__file__).with_name("settled.js"))
        self.page = self.context.new_page()
        self.requests, self.script_errors = [], []
        self.context.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.script_errors.append(str(error)))
        self._loading = set()
        self.page.on("request", self._note_request)
        for end in ("requestfinished", "requestfailed"):
            self.page.on(end, lambda request: self._loading.discard(request))

    def _note_request(self, request):
        # What the page before was still loading is never reported as ended.
        if request.is_navigation_request():
            self._loading.clear()
        self._loading.add(request)

    def open(self, link=""):
        self.page.goto(f"{self.url}/{link}")
        return self.settle()

    def settle(self):
        """Wait until the server and the charts are done, and check that nothing broke."""
        deadline, seen = time.monotonic() + PATIENCE_SECONDS, None
        # A script that arrives starts more work, so the last round is one in which nothing loads.
        while seen != len(self.requests):
            assert time.monotonic() < deadline, f"Still loading: {self._loading}"
            seen = None if self._loading else len(self.requests)
            self.page.evaluate("settled", 1000 * PATIENCE_SECONDS)
        refuse_faults(self.problems())
        assert not self.script_errors, self.script_errors
        is_asked = self.accepts and self.page.get_by_role("button", name=START, exact=True).count()
        return self.click(START) if is_asked else self

    def go_to(self, title, menu=None):
        if menu:
            self.page.get_by_role("button", name=menu, exact=True).click()
        self.page.get_by_role("menuitem" if menu else "link", name=title, exact=True).click()
        return self.settle()

    def slider(self, label):
        return self.page.get_by_role("group", name=label, exact=True).get_by_role("slider")

    def press(self, slider, key, times=1):
        for _ in range(times):
            self.slider(slider).press(key)
        return self.settle()

    def select(self, label, option):
        self.page.get_by_role("combobox", name=label).first.click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.type(option)
        self.page.get_by_role("option", name=option, exact=True).click()
        return self.settle()

    def click(self, text):
        self.page.get_by_text(text, exact=True).first.click()
        return self.settle()

    def upload(self, name, content, place=0):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        before = self.page.evaluate("runsAsked")
        with self.page.expect_response(lambda response: "upload_file" in response.url):
            self.page.locator("input[type=file]").nth(place).set_input_files(file)
        self.page.wait_for_function("before => runsAsked > before", arg=before)
        return self.settle()

    def chart(self, key):
        return self.page.locator(f".st-key-chart-{key} .js-plotly-plot")

    def traces(self, key):
        return self.chart(key).evaluate("plot => plot.data")

    def point(self, key, x, y):
        """Where on the screen a chart shows these coordinates."""
        self.chart(key).scroll_into_view_if_needed()
        return self.chart(key).evaluate(
            """(plot, [x, y]) => {
              const area = plot.querySelector(".nsewdrag").getBoundingClientRect();
              const { xaxis, yaxis } = plot._fullLayout;
              return [area.left + xaxis.l2p(x), area.top + yaxis.l2p(y)];
            }""",
            [x, y],
        )

    def click_chart(self, key, x, y):
        self.page.mouse.click(*self.point(key, x, y))
        return self.settle()

    def findings(self):
        return self.page.locator(".lab-finding").all_inner_texts()

    def problems(self):
        return self.page.locator(".lab-problem").all_inner_texts()

    def figures(self, place=0):
        """A row of labelled numbers, as a dictionary."""
        row = self.page.locator(".lab-figures").nth(place)
        labels, values = (row.locator(tag).all_inner_texts() for tag in ("dt", "dd span"))
        return dict(zip(labels, values, strict=True))

    def screenshot(self, path):
        """The whole page, which scrolls inside the window."""
        size = self.page.viewport_size
        height = self.page.get_by_test_id("stMain").evaluate("main => main.scrollHeight")
        self.page.set_viewport_size({**size, "height": height})
        self.settle().page.screenshot(path=path)
        self.page.set_viewport_size(size)
