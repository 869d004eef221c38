"""A visitor without a browser: the dashboard's WebSocket protocol and its upload route."""

import contextlib
import re
import time
from html import unescape

import requests
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.proto.WidgetStates_pb2 import WidgetState
from websockets.sync.client import connect

from tests.support.dashboard import PATIENCE_SECONDS, START, refuse_faults


class Client(contextlib.AbstractContextManager):
    def __init__(self, url):
        self.url = url
        self.http = requests.Session()
        self.http.trust_env = False
        self.http.get(f"{url}/_stcore/health", timeout=PATIENCE_SECONDS)
        self._open = contextlib.ExitStack()
        self._socket = self._open.enter_context(
            connect(
                f"{url.replace('http', 'ws', 1)}/_stcore/stream",
                proxy=None,
                max_size=None,
                max_queue=None,
                open_timeout=PATIENCE_SECONDS,
                ping_interval=None,
            )
        )
        # What the latest run has drawn, by its place on the page.
        self.elements = {}
        # Every byte that the server has sent.
        self.received = bytearray()
        self.is_running = False
        self._widgets, self._folds = {}, {}

    def __exit__(self, *error):
        self._open.close()
        self.http.close()

    def open(self, page="", query=""):
        self._page, self._query = page, query
        return self.run()

    def run(self, *triggers):
        message = BackMsg()
        state = message.rerun_script
        state.page_name, state.query_string = self._page, self._query
        state.widget_states.widgets.extend([*self._widgets.values(), *triggers])
        self._socket.send(message.SerializeToString())
        self._read_until(lambda message: message.HasField("new_session"))
        return self

    def settle(self):
        refuse_faults(self.wait_until(lambda: not self.is_running).texts("problem"))
        return self

    def wait_until(self, condition):
        if not condition():
            self._read_until(lambda message: condition())
        return self

    def move(self, label, value):
        """Set a slider that takes any number."""
        state = WidgetState(id=self._widget("slider", label).id)
        state.double_array_value.data.append(value)
        self._widgets[state.id] = state
        return self.run()

    def unfold(self, label):
        state = WidgetState(id=self._folds[label], bool_value=True)
        self._widgets[state.id] = state
        return self.run().settle()

    def click(self, label):
        return self.run(WidgetState(id=self._widget("button", label).id, trigger_value=True))

    def file_urls(self, name):
        message = BackMsg()
        message.file_urls_request.request_id = name
        message.file_urls_request.session_id = self._session
        message.file_urls_request.file_names.append(name)
        self._socket.send(message.SerializeToString())
        reply = self._read_until(lambda message: message.HasField("file_urls_response"))
        return reply.file_urls_response.file_urls[0]

    def send_file(self, name, content):
        """The server's answer, and the state that tells the page of the file."""
        urls = self.file_urls(name)
        answer = self.http.put(
            self.url + urls.upload_url,
            files={"file": (name, content)},
            headers={"X-Xsrftoken": self.http.cookies["_streamlit_xsrf"]},
            timeout=PATIENCE_SECONDS,
        )
        state = WidgetState(id=self._widget("file_uploader", "File").id)
        state.file_uploader_state_value.uploaded_file_info.add(
            name=name, size=len(content), file_id=urls.file_id, file_urls=urls
        )
        return answer, state

    def upload(self, name, content):
        answer, state = self.send_file(name, content)
        answer.raise_for_status()
        self.run(state)
        if self._page != "your-data":
            return self
        # The file is read, and the column that the page proposes is accepted.
        self.wait_until(lambda: not self.is_running)
        return self.click(START) if START in [x.label for x in self.find("button")] else self

    def find(self, kind):
        drawn = (element for _, element in sorted(self.elements.items()))
        return [getattr(element, kind) for element in drawn if element.HasField(kind)]

    def texts(self, kind):
        """The page's sentences of one kind: finding, note, warning or problem."""
        found = (
            re.match(f'<p class="lab-{kind}".*?>(.*)</p>', x.body, re.S) for x in self.find("html")
        )
        return [unescape(match[1]) for match in found if match]

    @property
    def progress(self):
        """The text beside the progress bar, if one shows."""
        return "".join(bar.text for bar in self.find("progress"))

    def _widget(self, kind, label):
        def matching():
            return [widget for widget in self.find(kind) if widget.label == label]

        self.wait_until(lambda: matching() or not self.is_running)
        return matching()[0]

    def _read_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while True:
            raw = self._socket.recv(max(0, deadline - time.monotonic()))
            self.received += raw
            message = ForwardMsg.FromString(raw)
            self._apply(message)
            if condition(message):
                return message

    def _apply(self, message):
        if message.HasField("new_session"):
            self._session = message.new_session.initialize.session_id
            self.config = message.new_session.config
            self.elements, self.is_running = {}, True
        elif message.delta.add_block.HasField("expandable"):
            fold = message.delta.add_block.expandable
            self._folds[fold.label] = fold.id
        elif message.HasField("script_finished"):
            self.is_running = message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN
        elif message.HasField("delta"):
            place = tuple(message.metadata.delta_path)
            element = message.delta.new_element
            if message.delta.HasField("new_element"):
                self.elements = {
                    other: old
                    for other, old in self.elements.items()
                    if other[: len(place)] != place
                }
                self.elements[place] = element
