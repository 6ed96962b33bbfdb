import io
import os
import subprocess
import sys
import threading

import joblib
import pytest

import dtcore
from dtcore.threads import ThreadPool, count_threads, run_all


def test_nested_maps_keep_their_order():
    with ThreadPool(3) as pool:
        results = pool.map(lambda row: pool.map(lambda column: (row, column), range(5)), range(20))
    assert results == [[(row, column) for column in range(5)] for row in range(20)]


def test_tasks_really_run_together():
    meeting = threading.Barrier(3, timeout=60)
    assert sorted(run_all([meeting.wait] * 3, 3)) == [0, 1, 2]


def test_an_error_on_another_thread_reaches_the_caller():
    meeting = threading.Barrier(2, timeout=60)

    def task():
        meeting.wait()
        if threading.current_thread() is not caller:
            raise KeyError("lost")

    caller, before = threading.current_thread(), threading.active_count()
    with pytest.raises(KeyError, match="lost"):
        run_all([task, task], 2)
    assert threading.active_count() == before


def test_n_jobs_is_respected(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert (count_threads(None), count_threads(3)) == (1, 3)
    assert count_threads(-2) == max(1, count_threads(-1) - 1)
    with pytest.raises(dtcore.DataError, match="n_jobs"):
        count_threads(0)


@pytest.mark.skipif(sys.platform != "linux", reason="control groups are Linux's")
def test_a_container_s_cpu_quota_is_respected(monkeypatch):
    """A machine of 64 cores, whose control group allows two and a half."""
    quota, exists, real_open = "/sys/fs/cgroup/cpu.max", os.path.exists, open
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "cpu_count", lambda: 64)
    monkeypatch.setattr(os, "sched_getaffinity", lambda process: range(64))
    monkeypatch.setattr(os.path, "exists", lambda path: path == quota or exists(path))
    monkeypatch.setattr(
        "builtins.open",
        lambda path, *given, **named: (
            io.StringIO("250000 100000") if path == quota else real_open(path, *given, **named)
        ),
    )
    assert [count_threads(n_jobs) for n_jobs in (None, -1, -2, 8)] == [3, 3, 2, 8]


@pytest.mark.compiled
def test_a_small_fit_does_not_import_joblib():
    script = "import sys, dtcore; dtcore.ID3.fit([[0], [1]], ['a', 'b']).predict([[0]]); print('joblib' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"


@pytest.mark.parametrize("backend", ["loky", "threading", "multiprocessing"])
def test_joblib_workers_do_not_oversubscribe(backend):
    cores = count_threads(-1)
    used = joblib.Parallel(max(2, cores), backend=backend)(
        joblib.delayed(count_threads)(None) for _ in range(4)
    )
    assert used == [1] * 4
