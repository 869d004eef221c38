"""The rules by which visitors share cores."""

from bagging_core import limits
from bagging_core.ui.server import computations


def test_heavy_jobs_queue_in_order_and_long_ones_let_others_pass(monkeypatch):
    line = computations.JobQueue()
    with line.job("a") as first, line.job("b") as second, line.job("c") as third:
        first.worked = second.worked = 2 * computations.HEAVY_SECONDS
        assert [line.place(job) for job in (first, second, third)] == [0, 1, 0]
        first.worked, third.worked = 2 * computations.LONG_SECONDS, second.worked
        assert [line.place(job) for job in (first, second, third)] == [2, 0, 1]
        monkeypatch.setenv(limits.HEAVY_JOBS.variable, "2")
        assert [line.place(job) for job in (first, second, third)] == [1, 0, 0]
    assert not line.jobs


def test_a_paused_job_holds_up_nobody_and_gets_its_place_back():
    line = computations.JobQueue()
    with line.job("a") as first, line.job("b") as second:
        first.worked = second.worked = 2 * computations.HEAVY_SECONDS
        for first.is_paused in (True, False):
            assert [line.place(job) for job in (first, second)] == [0, not first.is_paused]


def test_a_heavy_job_leaves_a_core_only_while_someone_else_is_active(monkeypatch):
    monkeypatch.setattr(computations, "thread_count", lambda n_jobs: 8)
    line = computations.JobQueue()
    with line.job("a") as heavy, line.job("b") as light:
        heavy.worked = 2 * computations.HEAVY_SECONDS
        line.note_move("a")
        assert line.threads(heavy) == 8
        line.note_move("b")
        assert (line.threads(heavy), line.threads(light)) == (7, 8)
        monkeypatch.setattr(computations, "ACTIVE_SECONDS", -1)
        assert line.threads(heavy) == 8
