"""Many visitors on one server."""

import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest
import requests
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.client import Client
from tests.support.dashboard import PATIENCE_SECONDS
from tests.support.servers import HEAVY_LINK, HEAVY_ROWS, inside, probed, table, wait_for

QUEUED = "in the queue"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    hold = tmp_path_factory.mktemp("server") / "hold"
    with probed(KEEP_SECONDS=1, HOLD=hold) as process:
        process.hold = hold
        yield process


@pytest.fixture
def server(running):
    yield running
    assert "Traceback" not in running.log(), running.log()
    assert not inside(running)["reached"]
    # Two runs of one visitor would write the same state, and now and then one would fail.
    assert not inside(running)["overlaps"]


def look(client, number, settings="&noise=0.4"):
    """Opens the Playground where `slide` ends."""
    return client.open("", f"members=30&data-seed={number}{settings}").settle()


def slide(client, number):
    look(client, number, "").unfold("Shape the data")
    for noise in (0.1, 0.4):
        client.move("Noise", noise).settle()


def analyse(client, number):
    client.open("your-data", "data=upload&members=20").settle()
    client.upload("data.csv", table(100 + number, f"visitor{number}z", number, 3)).settle()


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
    return client.open("your-data", HEAVY_LINK).settle().upload("big.csv", table(HEAVY_ROWS))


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


def test_work_on_built_in_data_runs_once_and_outlives_a_cancel_a_move_and_a_departure(server):
    server.hold.touch()
    before = len(inside(server)["started"])
    with ExitStack() as stack:
        leaving, cancelling, moving, staying = (
            stack.enter_context(Client(server.url)).open("your-data", "data=iris&members=13")
            for _ in range(4)
        )
        for client in (leaving, cancelling, moving, staying):
            client.wait_until(lambda client=client: "Training and testing" in client.progress)
        leaving.__exit__()
        assert "Stopped training and testing." in cancelling.click("Cancel").settle().texts("note")
        assert results(moving.move("Members", 2).settle())
        server.hold.unlink()
        assert results(staying.settle()) == results(cancelling.run().settle()) != results(moving)
    assert inside(server)["started"][before:].count("Training and testing") == 2


def test_reading_a_file_is_cancelled_and_the_earlier_one_stays(server):
    server.hold.touch()
    with Client(server.url) as client:
        assert results(client.open("bags", "data=upload").upload("a.csv", table(60)).settle())
        client.upload("held.csv", table(70)).wait_until(lambda: "Reading" in client.progress)
        client.click("Cancel").settle()
        assert client.texts("problem") == ['Stopped reading "held.csv".']
        assert "a.csv: 60 rows, 9 columns" in client.texts("note")
        wait_for(server, jobs=0)
        server.hold.unlink()
        client.upload("held.csv", table(70)).settle()
        assert results(client) and "held.csv: 70 rows, 9 columns" in client.texts("note")


def test_writing_a_download_is_cancelled_and_then_kept_while_others_work(server):
    label = "Download the ranked list"
    server.hold.touch()
    with Client(server.url) as client, Client(server.url) as other:
        client.open("your-data", "data=upload&members=3&view=calls&not-yet=no").settle()
        client.upload("unwritten.csv", table(60)).settle().click(label)
        client.wait_until(lambda: "Writing the file" in client.progress).click("Cancel").settle()
        wait_for(server, jobs=0)
        server.hold.unlink()
        (button,) = client.click(label).settle().find("download_button")
        for _ in range(3):
            other.open("averaging").settle()
        assert requests.get(server.url + button.url).text.count("\n") == 61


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
