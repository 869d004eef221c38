"""A server with small limits, under a cap on its memory and its processor time."""

import io
import signal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.support.client import Client
from tests.support.dashboard import PATIENCE_SECONDS
from tests.support.servers import inside, probed, table, wait_for

MB = 2**20
LIMITS = {
    "MAX_FILE_MB": 4,
    "MAX_UNPACKED_MB": 64,
    "MAX_ROWS": 20_000,
    "MAX_COLUMNS": 200,
    "MAX_CELLS": 300_000,
    "MAX_CLASSES": 10,
    "MAX_MEMBER_ROWS": 3_000_000,
    "VISITOR_CACHE_MB": 1,
    "SERVER_CACHE_MB": 1,
}
LINK = "data=upload&members=10"


@pytest.fixture(scope="module")
def server():
    with probed(**LIMITS) as process:
        yield process


@pytest.fixture
def client(server):
    with Client(server.url) as client:
        yield client.open("your-data", LINK).settle()


def parquet_bomb():
    """Forty gigabytes of text in a few kilobytes."""
    text = pa.DictionaryArray.from_arrays([0] * 20_000, ["x" * 2_000_000])
    stream = io.BytesIO()
    pq.write_table(pa.table({"text": text, "y": [0, 1] * 10_000}), stream, store_schema=False)
    return stream.getvalue()


def labelled(n_classes):
    labels = [f"kind {row % n_classes}" for row in range(600)]
    return pd.DataFrame({"label": labels, "other label": labels[::-1]}).to_csv(index=False).encode()


PAST = {
    "MAX_UNPACKED_MB": parquet_bomb,
    "MAX_ROWS": lambda: b"a,b\n" + b"1,2\n" * 900_000,
    "MAX_COLUMNS": lambda: (b"1," * 300_000 + b"1\n") * 3,
    "MAX_CELLS": lambda: (b"1," * 99 + b"1\n") * 15_000,
    "MAX_CLASSES": lambda: labelled(30),
}


@pytest.mark.parametrize("limit", PAST)
def test_a_file_past_a_limit_is_refused_by_name_and_the_earlier_one_stays(server, client, limit):
    findings = client.upload("good.csv", table(200)).settle().texts("finding")
    peak = inside(server)["peak"]
    client.upload("past", PAST[limit]()).settle()
    (problem,) = client.texts("problem")
    assert f"BAGGING_LAB_{limit}" in problem and f"{LIMITS[limit]:,}" in problem
    assert client.texts("finding") == findings
    assert inside(server)["peak"] < peak + 300 * MB


def test_the_server_itself_holds_uploads_to_the_operators_limit(client):
    assert client.find("file_uploader")[0].max_upload_size_mb == 4
    assert client.send_file("under.csv", bytes(4 * MB - 1000))[0].ok
    assert client.send_file("over.csv", bytes(4 * MB + 1))[0].status_code == 413


def test_a_link_cannot_ask_for_more_than_the_controls_or_the_limits_allow(server):
    with Client(server.url) as client:
        client.open("", "rows=1e12&members=1e12&bag=1e12").settle().unfold("Shape the data")
        assert "BAGGING_LAB_MAX_MEMBER_ROWS" in client.texts("problem")[0]
        sliders = [slider for slider in client.find("slider") if slider.label == "Rows"]
        assert [list(slider.default) for slider in sliders] == [[sliders[0].max]]


def test_a_page_whose_results_do_not_fit_in_the_cache_still_finishes(server):
    with Client(server.url) as client:
        client.open("", "learner=linear&members=20&data=blobs").settle()
        assert b"Ensemble of 20" in client.received
        assert 0 < inside(server)["shared"] <= MB


@pytest.mark.parametrize(
    ("name", "message", "logged"),
    [("fault.csv", "fault of its own", "ValueError"), ("hungry.csv", "memory", "MemoryError")],
)
def test_a_fault_is_told_calmly_and_logged_without_data(server, client, name, message, logged):
    with pytest.raises(AssertionError, match="The page raised an exception"):
        client.upload(name, table(200, "confidential")).settle()
    assert message in client.texts("problem")[0]
    assert logged in server.log() and "fail_on_request" in server.log()
    assert "confidential" not in server.log()
    client.open("bags", LINK).settle()
    assert not client.texts("problem")
    assert f"{name}: 200 rows, 9 columns" in client.texts("note")


def test_a_fault_fails_a_test_in_the_browser_too(server, tab):
    tab.url = server.url
    tab.open(f"your-data?{LINK}")
    with pytest.raises(AssertionError, match=r"raised an exception.*fault of its own"):
        tab.upload("fault.csv", table(200))
    # Left open, it would keep asking for this server after its end.
    tab.page.goto("about:blank")


def test_a_mistyped_limit_stops_the_start(python):
    command = ["-m", "bagging_core.cli", "--server.headless=true"]
    ended = python(*command, status=2, BAGGING_LAB_MAX_ROWS="2e6")
    assert "BAGGING_LAB_MAX_ROWS must be a whole number" in ended.stderr


def test_sigterm_ends_the_server_in_the_middle_of_a_job(server):
    with Client(server.url) as client:
        client.open("your-data", "data=upload&members=150").settle()
        client.upload("big.csv", table(19_000, n_columns=14))
        wait_for(server, heavy=1)
        server.send_signal(signal.SIGTERM)
        assert server.wait(PATIENCE_SECONDS) == 0
