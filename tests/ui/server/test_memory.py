"""The server's one memory budget."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from select import select
from types import SimpleNamespace

import pytest

from bagging_core import limits
from bagging_core.datasets.catalogue import DataSettings, load
from bagging_core.lessons.compare.study import GUESSING, MIX
from bagging_core.ui.server import memory
from bagging_core.ui.server.cache import MB
from bagging_core.ui.server.memory import Budget, NoRoom, container_limit
from bagging_core.workbench import inputs
from tests.support.client import Client
from tests.support.pages import Page
from tests.support.servers import cap, inside, probed, table, wait_for

VARIABLE = limits.MEMORY_MB.variable
V1_UNLIMITED = 9223372036854771712


@pytest.mark.parametrize(
    ("groups", "files", "expected"),
    [
        ("0::/", {"memory.max": 2000}, 2000),
        ("0::/", {"memory.max": "max"}, None),
        ("0::/pods/lab", {"pods/memory.max": 3000, "pods/lab/memory.max": "max"}, 3000),
        ("4:memory:/docker/lab\n1:cpu:/\n0::/", {"memory/memory.limit_in_bytes": 4000}, 4000),
        (
            "4:memory:/lab",
            {"memory/memory.limit_in_bytes": V1_UNLIMITED, "memory/lab/memory.limit_in_bytes": 50},
            50,
        ),
        (None, {}, None),
    ],
)
def test_the_limit_is_the_lowest_of_the_control_groups(tmp_path, groups, files, expected):
    texts = {f"sys/fs/cgroup/{name}": text for name, text in files.items()}
    for name, text in (texts | ({"proc/self/cgroup": groups} if groups else {})).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"{text}\n")
    assert container_limit(tmp_path) == expected


@pytest.fixture
def machine(monkeypatch):
    """Of its 1,000 MB, 400 are in use, and none holds a spare result."""
    state = SimpleNamespace(used=400, spare=0)

    def drop_spare(nbytes):
        dropped = state.spare * (state.spare * MB >= nbytes)
        state.used, state.spare = state.used - dropped, state.spare - dropped
        return dropped * MB

    monkeypatch.setenv(VARIABLE, "1000")
    monkeypatch.setattr(memory, "resident", lambda: state.used * MB)
    monkeypatch.setattr(memory, "drop_spare", drop_spare)
    monkeypatch.setattr(memory, "hand_back", lambda: None)
    monkeypatch.setattr(memory, "TIDY_SECONDS", 0)
    return state


def test_large_work_waits_in_order_while_small_work_passes(machine):
    budget = Budget()
    with ExitStack() as running, ExitStack() as others:
        assert budget.place(running.enter_context(budget.claim("First", 400 * MB))) == 0
        claims = [others.enter_context(budget.claim("Next", x * MB)) for x in (300, 50, 10)]
        # What the first has taken of its claim does not count twice.
        machine.used += 350
        assert list(map(budget.place, claims)) == [1, 2, 0]
        running.close()
        machine.used -= 350
        assert list(map(budget.place, claims[:2])) == [0, 0]
    assert not (budget.granted or budget.waiting)


def test_what_ended_work_leaves_behind_counts_beside_the_claims(machine):
    budget = Budget()
    with budget.claim("Long", 200 * MB) as long:
        budget.place(long)
        with budget.claim("Upload", 250 * MB) as upload:
            budget.place(upload)
            machine.used, upload.left_bytes = 600, 200 * MB
        with budget.claim("Next", 100 * MB) as claim:
            assert budget.place(claim) == 1


def test_spare_results_make_way_and_then_work_is_refused_with_the_figures(machine):
    budget, machine.spare = Budget(), 100
    with budget.claim("Training", 550 * MB) as claim:
        assert (budget.place(claim), machine.spare) == (0, 0)
    cause = rf"Training needs about 600 MB .* spare 580 MB of its 1,000 MB \({VARIABLE}\)"
    with budget.claim("Training", 600 * MB) as claim, pytest.raises(NoRoom, match=cause):
        budget.place(claim)


def test_only_the_largest_work_is_stopped_if_the_memory_fills_after_all(machine):
    budget = Budget()
    with budget.claim("Large", 300 * MB) as large, budget.claim("Small", MB) as small:
        for claim in (large, small):
            budget.place(claim)
            budget.check(claim)
        machine.used = 970
        budget.check(small)
        with pytest.raises(NoRoom, match="Large was stopped"):
            budget.check(large)


def test_where_the_mix_does_not_fit_the_trees_verdict_stays_with_the_cause(monkeypatch):
    monkeypatch.setattr(inputs, "mix_bytes", lambda *args: 2**60)
    page = Page("your-data?data=moons&rows=40")
    assert page.findings() and "Start again" in page.labels()
    assert any(note.startswith("Mixing in other learners needs") for note in page.notes())


@pytest.fixture
def server():
    with probed(KEEP_SECONDS=1, STALL=5) as process:
        yield process
        assert "Traceback" not in process.log(), process.log()


def bring(client, content):
    """The refusal, if there is one."""
    client.open("bags", "data=upload").settle().upload("large.csv", content).settle()
    problems = client.texts("problem")
    assert all(VARIABLE in problem for problem in problems)
    assert problems or any(note.startswith("large.csv: ") for note in client.texts("note"))
    return "".join(problems)


@pytest.mark.skipif(sys.platform != "linux", reason="caps and measures memory as Linux does")
def test_large_uploads_at_once_stay_under_a_real_cap(server):
    header, _, rows = table(2_000, n_columns=40).partition(b"\n")
    content = b"\n".join([header, b"".join(rows.replace(b".", b".%d" % x) for x in range(30))])
    with Client(server.url) as first:
        assert not bring(first, table(100))
    limit = inside(server)["resident"] // MB + 450
    cap(server, limit)
    with ExitStack() as stack, ThreadPoolExecutor(6) as pool:
        clients = [stack.enter_context(Client(server.url)) for _ in range(6)]
        refusals = list(pool.map(bring, clients, [content] * 6))
        assert any(refusals)
        with Client(server.url) as learner:
            assert learner.open("", "members=20").settle().texts("finding")
            assert not learner.texts("problem")
        with Client(server.url) as largest:
            assert bring(largest, 9 * content).startswith("Receiving the file needs about")
    wait_for(server, files=0)
    with Client(server.url) as later:
        assert not bring(later, content)
    assert inside(server)["peak"] < limit * MB


@pytest.mark.skipif(sys.platform != "linux", reason="measures memory as Linux does")
def test_a_file_of_5_mb_gets_the_mix_under_a_budget_of_1_gb(server):
    content = table(30_000, n_columns=22)
    assert 4.7 * MB < len(content) < 5.3 * MB
    cap(server, 1024)
    with Client(server.url) as client:
        client.open("your-data", "data=upload").settle().upload("a.csv", content)
        client.wait_until(lambda: "learners…" in client.progress or not client.is_running)
        assert client.progress == "Mixing in other learners…", client.texts("note")


def begin_upload(server, client):
    """Announces 50 MB, and sends the first few bytes."""
    token = client.open("bags", "data=upload").settle().http.cookies["_streamlit_xsrf"]
    headers = {
        "Content-Length": 50 * MB,
        "Content-Type": "multipart/form-data; boundary=b",
        "Cookie": f"_streamlit_xsrf={token}",
        "X-Xsrftoken": token,
    }
    start = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n1'
    connection = HTTPConnection(server.url.removeprefix("http://"), timeout=60)
    connection.request("PUT", client.file_urls("a.csv").upload_url, start, headers)
    wait_for(server, claims=1)
    return connection


def test_an_unfinished_upload_gives_up_its_claim_and_logs_no_traceback(server):
    with Client(server.url) as client:
        begin_upload(server, client).close()
        wait_for(server, claims=0)
        with closing(begin_upload(server, client)) as stalled:
            assert stalled.getresponse().status == 408
        wait_for(server, claims=0)
        trickling = begin_upload(server, client)
    with closing(trickling):
        deadline = time.monotonic() + 60
        while not select([trickling.sock], [], [], 0.1)[0]:
            assert time.monotonic() < deadline
            trickling.send(b"1")
    wait_for(server, claims=0)


def test_the_mix_claims_as_much_in_compare_as_its_learners_need():
    data = load(DataSettings("friedman-1", rows=3000))
    assert MIX.bytes_on(data) - GUESSING.bytes_on(data) > 30 * MB
