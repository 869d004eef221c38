"""A visitor without a browser or a server: the dashboard's pages, run in this process.

    page = Page("bags?data=iris").move("Bags", 20)
    page = Page("your-data?data=upload").upload("birds.csv", birds())

Every step runs the page to its end, and raises whatever the page would have told as a fault.
Controls are found by their label. What a browser makes of the page is for `dashboard.Visitor`.
"""

import json
import re
from functools import cache
from html import unescape
from unittest.mock import patch
from urllib.parse import parse_qsl

from streamlit import runtime
from streamlit.components.v2.component_manager import BidiComponentManager
from streamlit.testing.v1 import AppTest, app_test
from streamlit.testing.v1.element_tree import Widget
from streamlit.util import calc_hash

from bagging_core import InputError
from bagging_core.ui import navigation, plots, settings
from bagging_core.ui.server import cache as results
from bagging_core.ui.server import startup
from tests.support.dashboard import PATIENCE_SECONDS, ROOT, START

# Link settings under which every page has little to compute.
LIGHT = "members=8&rounds=5&resamples=3&gain-members=2&boosting-rounds=5&subspace-members=2"

# AppTest would search every installed package for components, once for each visitor.
_components = cache(BidiComponentManager)


class Page:
    def __init__(self, link="", main=navigation.show_current_page, is_first=True, accepts=True):
        """Opens a link, as it stands after the server's address. `main` is the app to run.

        Unless it `is_first`, the visitor finds the shared results of those before. One who
        `accepts` takes the column that Your data proposes for a new file.
        """
        if is_first:
            results.SHARED.clear()
        path, _, query = link.partition("?")
        self._main, self._accepts = main, accepts
        self.app = AppTest(ROOT / "app.py", default_timeout=PATIENCE_SECONDS)
        self.app._bidi_component_manager = _components()
        self.app.query_params.update(parse_qsl(query))
        self.go_to(path)

    def go_to(self, path):
        """Another page, by its link or its script's name, as the menu would open it.

        With settings after a "?", those and the ones in force hold on that page too.
        """
        path, _, query = path.partition("?")
        if query:
            self.app.session_state[settings.AREA] = "analysis" if "your" in path else "lessons"
            self.app.session_state["settings"].update(parse_qsl(query))
        path = path or navigation.COURSE[0].script
        self.app._page_hash = wanted = calc_hash(path.replace("_", "-"))
        self.run()
        is_known = wanted in self.app._registered_pages
        assert is_known or self._main is not navigation.show_current_page, f"No page {path!r}"
        return self

    def run(self):
        """Runs the page with what has been set on `app`, as `st.App` does on a server."""
        page, errors = self, []

        def on_error(error):
            if not isinstance(error, InputError):
                errors.append(error)
            return startup.show_error(error)

        class Runner(app_test.LocalScriptRunner):
            def start(self):
                self._script_entrypoint, self._on_script_error = page._main, on_error
                page._media = runtime.get_instance().media_file_mgr
                super().start()

            def script_stopped(self):
                # Asked every millisecond, which would keep taking the GIL from the page.
                self._script_thread.join(1)
                return super().script_stopped()

        with (
            patch.object(app_test, "LocalScriptRunner", Runner),
            patch.object(plots, "DRAWING_SECONDS", 0),
        ):
            self.app.run()
        if errors:
            raise errors[0]
        assert not self.app.exception, self.app.exception[0].message
        is_asked = self._accepts and any(button.label == START for button in self.app.button)
        return self.click(START) if is_asked else self

    def control(self, label):
        """AppTest's widget with this label, or with one that a compiled pattern finds."""
        widgets = [node for node in self.app if isinstance(node, Widget)]
        found = [widget for widget in widgets if _matches(label, widget.label)]
        assert found, f"No control {label!r} among {self.labels()}"
        return found[0]

    def chosen(self, label):
        """The text that a list shows."""
        control = self.control(label)
        return control.options[control.index]

    def labels(self):
        """Those of the controls that are drawn."""
        return [node.label for node in self.app if isinstance(node, Widget)]

    def move(self, label, value):
        """Gives a slider, a toggle or a field its value."""
        self.control(label).set_value(value)
        return self.run()

    def move_to_end(self, label, end):
        """A slider to its first (0) or last (-1) position."""
        slider = self.control(label)
        if slider.type == "select_slider":
            return self._pick(slider, slider.options[end])
        return self.move(label, type(slider.value)((slider.min, slider.max)[end]))

    def select(self, label, option):
        """An option of a list, a row of buttons or a notched slider, by the text that it shows."""
        return self._pick(self.control(label), option)

    def click(self, text):
        """A button, one of a row of buttons, a toggle, or a fold."""
        for node in self.app:
            if node.type == "button_group" and text in node.options:
                return self._pick(node, text)
            if node.type in ("button", "toggle", "expander") and _matches(text, node.label):
                if node.type != "expander":
                    node.set_value(node.type == "button" or not node.value)
                elif node.key:
                    self.app.session_state[node.key] = not self.app.session_state[node.key]
                return self.run()
        raise AssertionError(f"Nothing to click is called {text!r}")

    def upload(self, name, content, label="File"):
        self.control(label).upload(name, content)
        return self.run()

    def download(self, label):
        """The bytes behind a download button, which may first have to write them."""
        if self.control(label).type == "button":
            self.click(label)
        url = self.control(label).proto.url
        return self._media._storage.get_file(url.rpartition("/")[2]).content

    def texts(self, *kinds):
        """The sentences of these kinds (finding, note, warning, problem), in the page's order."""
        pattern = re.compile(f'<p class="lab-(?:{"|".join(kinds)})".*?>(.*)</p>', re.S)
        return [unescape(found[1]) for body in self._html() if (found := pattern.match(body))]

    def findings(self):
        return self.texts("finding")

    def notes(self):
        return self.texts("note")

    def warnings(self):
        return self.texts("warning")

    def problems(self):
        return self.texts("problem")

    def summary(self):
        """The text of the summary of a verdict."""
        parts = (body.rpartition("</style>")[2] for body in self._html() if '"summary"' in body)
        return " ".join(unescape(re.sub("<[^>]*>", " ", " ".join(parts))).split())

    def figures(self, place=0):
        """A row of labelled numbers, as a dictionary."""
        row = [body for body in self._html() if body.startswith('<dl class="lab-figures"')][place]
        pairs = re.findall("<dt>(.*?)</dt><dd><span>(.*?)</span>", row, re.S)
        return {unescape(label): unescape(value) for label, value in pairs}

    def charts(self):
        """Every chart's Plotly figure, by its key."""
        return {
            key.removeprefix("chart-"): json.loads(data["figure"])
            for key, data in self._component_data().items()
            if key.startswith("chart-")
        }

    def traces(self, key):
        return self.charts()[key]["data"]

    def settings(self):
        """The settings that stand in the page's link."""
        return dict(parse_qsl(self._component_data()["link"]["query"]))

    def _html(self):
        return [node.value for node in (*self.app.sidebar.html, *self.app.main.html)]

    def _component_data(self):
        nodes = (node for node in self.app if node.type == "bidi_component")
        return {node.key: json.loads(node.proto.json or node.proto.mixed.json) for node in nodes}

    def _pick(self, widget, text):
        assert text in widget.options, f"No option {text!r} among {widget.options}"
        # AppTest takes an option's value, and turns it into the text that a browser would send.
        self.app.session_state[app_test.TESTING_KEY][widget.id] = str
        widget.set_value(text)
        return self.run()


def _matches(wanted, label):
    return wanted.search(label) if isinstance(wanted, re.Pattern) else wanted == label
