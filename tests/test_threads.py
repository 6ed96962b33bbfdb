import threading

import joblib
import pytest

import dtcore
from dtcore.threads import Crew, count_threads, run_all


def test_nested_maps_keep_their_order():
    with Crew(3) as crew:
        results = crew.map(lambda row: crew.map(lambda column: (row, column), range(5)), range(20))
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


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_joblib_workers_do_not_oversubscribe(backend):
    cores = count_threads(-1)
    used = joblib.Parallel(max(2, cores), backend=backend)(
        joblib.delayed(count_threads)(None) for _ in range(4)
    )
    assert used == [1] * 4
