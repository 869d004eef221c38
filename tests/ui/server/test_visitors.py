"""Many visitors on one server."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.client import Client
from tests.support.dashboard import PATIENCE_SECONDS
from tests.support.servers import HEAVY_LINK, HEAVY_ROWS, inside, probed, table, wait_for

QUEUED = "in the queue"


@pytest.fixture(scope="module")
def running():
    with probed(KEEP_SECONDS=1) as process:
        yield process


@pytest.fixture
def server(running):
    yield running
    assert "Traceback" not in running.log(), running.log()
    assert not inside(running)["reached"]


def look(client, number, settings="&noise=0.4"):
    """Opens the Playground where `slide` ends."""
    return client.open("", f"members=30&data-seed={number}{settings}").settle()


def slide(client, number):
    look(client, number, "").unfold("Shape the data")
    for noise in (0.1, 0.4):
        client.move("Noise", noise).settle()


def analyse(client, number):
    # Without a file, "Your data" would first analyse its built-in example.
    client.open("bags", "data=upload&members=20").settle()
    client.upload("data.csv", table(100 + number, f"visitor{number}z", number, 3)).settle()
    client.open("your-data").settle()


def results(client):
    assert not client.texts("problem")
    assert client.texts("finding")
    return [element.body for element in client.find("html") if "lab-note" not in element.body]


def test_twenty_visitors_at_once_each_see_what_they_would_see_alone(server):
    together = threading.Barrier(20)

    def visit(number, barrier=None):
        with Client(server.url) as client:
            if barrier:
                barrier.wait(PATIENCE_SECONDS)
            (analyse if number % 2 else slide if barrier else look)(client, number)
        return client

    with ThreadPoolExecutor(20) as pool:
        crowd = list(pool.map(visit, range(20), [together] * 20))
    assert len({tuple(results(client)) for client in crowd}) == 20
    for number, client in enumerate(crowd):
        marks = set(re.findall(rb"visitor(\d+)z", client.received))
        assert marks == ({b"%d" % number} if number % 2 else set())
        assert results(client) == results(visit(number))


def start_heavy(client):
    # On a busy machine the built-in example is a heavy job too, so its end is not waited for.
    return client.open("your-data", HEAVY_LINK).upload("big.csv", table(HEAVY_ROWS))


def test_a_heavy_job_queues_while_light_ones_pass_and_stops_on_cancel_or_leaving(server):
    with Client(server.url) as second:
        with Client(server.url) as first:
            start_heavy(first)
            wait_for(server, heavy=1)
            start_heavy(second).wait_until(lambda: f"number 1 {QUEUED}" in second.progress)
            with Client(server.url) as light:
                slide(light, 0)
                assert results(light)
                assert QUEUED.encode() not in light.received
            second.click("Cancel").settle()
            assert "Stopped training and testing." in second.texts("note")
            wait_for(server, jobs=1)
            second.click("Start again").wait_until(lambda: QUEUED in second.progress)
        wait_for(server, jobs=1)
        second.wait_until(lambda: second.progress.endswith("…"))
        second.move("Members", 2).settle()
        assert results(second)
        wait_for(server, jobs=0)


def test_an_upload_touches_no_disk_or_log_and_goes_when_its_visitor_does(server):
    content = table(15_000, "confidential")
    assert len(content) > 2**20
    with Client(server.url) as client:
        client.open("your-data", "data=upload&members=3&view=save").settle()
        client.upload("confidential.csv", content).settle()
        downloads = [server.url + button.url for button in client.find("download_button")]
        assert any("confidential" in requests.get(url).text for url in downloads)
        held = inside(server)
        assert held["files"] and held["cached"] and not held["spilled"]
    wait_for(server, files=0, cached=0)
    wait_for(server, downloads=0)
    assert {requests.get(url).status_code for url in downloads} == {404}
    assert "confidential" not in server.log()


def test_another_name_or_another_sites_page_is_refused(server):
    foreign = {"Host": "rebound.invalid"}
    page = requests.get(server.url, headers=foreign)
    assert page.status_code == 403
    assert "STREAMLIT_SERVER_ALLOWED_HOSTS" in page.text
    assert requests.get(f"{server.url}/_stcore/health", headers=foreign).ok
    stream = f"{server.url.replace('http', 'ws')}/_stcore/stream"
    with pytest.raises(InvalidStatus), connect(stream, origin="http://other.invalid", proxy=None):
        pass
    with connect(stream, origin=server.url, proxy=None):
        pass
