"""On a real cluster of two worker processes, on loopback."""

import io
import os
import signal
import sys
import threading
import time

import dask
import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import pytest

import dtcore
from dtcore.builder import progress
from dtcore.cli import main
from dtcore.cluster import growing
from dtcore.errors import RowsApartError
from dtcore.tuning import Tuning
from tests.cluster.in_process import messy, partitioned
from tests.engine.comparing import assert_same_tree

pytestmark = pytest.mark.compiled

TINY = Tuning(worker_bytes=160 * 200)
TABLE = messy(0, weights="relative")


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def as_dask(frame):
    return dd.from_delayed(list(map(dask.delayed, partitioned(frame, 0, 3))), frame.iloc[:0])


def wait_until(condition):
    began = time.monotonic()
    while not condition():
        assert time.monotonic() - began < 60
        time.sleep(0.05)


def tasks_left(client):
    return client.run_on_scheduler(lambda dask_scheduler: len(dask_scheduler.tasks))


def test_a_criterion_from_a_script_with_a_progress_bar(client, monkeypatch):
    @dtcore.impurity
    def plain_gini(p):
        return 1 - (p**2).sum(axis=-1)

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(progress, "PATIENCE", 0)
    recipe, frame = dtcore.C45.replace(criterion=plain_gini), as_dask(TABLE)
    tree = recipe.fit(frame.drop(columns="y"), frame["y"], sample_weight="w", tuning=TINY, progress=True)
    assert_same_tree(tree, recipe.fit(TABLE, "y", sample_weight="w"))
    assert "Growing" in sys.stderr.getvalue()
    wait_until(lambda: not tasks_left(client))


@pytest.mark.parametrize("task", ["classification", "regression"])
def test_the_default_tree(client, task):
    table, options = messy(1, task=task), {"max_depth": 3, "only": ["size", "colour"]}
    tree = dtcore.fit(as_dask(table), "y", tuning=Tuning(worker_bytes=160 * 210), **options)
    wanted = dtcore.fit(table, "y", **options)
    assert_same_tree(tree, wanted)
    assert tree.recipe == wanted.recipe


def test_a_frame_that_the_user_has_persisted_stays(client):
    frame = as_dask(TABLE).persist()
    assert_same_tree(dtcore.ID3.fit(frame, "y"), dtcore.ID3.fit(TABLE, "y"))
    assert [future.status for future in distributed.futures_of(frame)] == ["finished"] * frame.npartitions
    client.cancel(frame)


def test_what_is_refused_reads_only_the_first_partition(client):
    def unreadable():
        raise AssertionError

    frame = dd.from_delayed([dask.delayed(TABLE), dask.delayed(unreadable)()], TABLE.iloc[:0])
    with pytest.raises(RowsApartError, match="in surrogate"):
        dtcore.CART.fit(frame, "y")
    with pytest.raises(dtcore.DataError, match="does not take groups="):
        dtcore.C45.fit(frame, "y", groups="town")
    with pytest.raises(dtcore.DataError, match="y is the name of one of its columns, or a Dask series"):
        dtcore.C45.fit(frame, TABLE["y"].to_numpy())


def once_while_growing(monkeypatch, act):
    hand_over, turns = growing.SpreadGrower.hand_over, iter([False, True])

    def interrupted(grower, batch):
        # A rehearsal has no futures.
        if isinstance(batch.rows.blocks.spines[0], distributed.Future) and next(turns, False):
            act(batch)
        return hand_over(grower, batch)

    monkeypatch.setattr(growing.SpreadGrower, "hand_over", interrupted)


def test_ctrl_c_cancels_the_tasks(client, monkeypatch, interruptible):
    once_while_growing(
        monkeypatch, lambda _: signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    )
    with pytest.raises(KeyboardInterrupt) as caught:
        dtcore.C45.fit(as_dask(TABLE), "y", tuning=TINY)
    wait_until(lambda: not tasks_left(client))
    assert caught.traceback  # whose frames still hold the futures


def test_predictions_are_lazy_and_a_report_adds_up(client):
    read = []
    tree, frame = dtcore.C45.fit(TABLE, "y", ignore="w"), as_dask(TABLE)
    watched = frame.map_partitions(lambda part: read.append(1) or part, meta=frame._meta)
    with dask.config.set(scheduler="sync"):
        labels, shares, leaves = tree.predict(watched), tree.predict_proba(watched), tree.apply(watched)
        assert not read
        assert labels.compute().sort_index().tolist() == tree.predict(TABLE).tolist()
    pd.testing.assert_frame_equal(
        shares.compute().sort_index(), pd.DataFrame(tree.predict_proba(TABLE), TABLE.index, list("abc"))
    )
    assert leaves.compute().sort_index().tolist() == tree.apply(TABLE).tolist()
    assert str(tree.report(frame, sample_weight="w")) == str(tree.report(TABLE, sample_weight="w"))
    forest = dtcore.Forest(n_trees=2).fit(TABLE, "size")
    np.testing.assert_allclose(forest.predict(frame).compute().sort_index(), forest.predict(TABLE))


@pytest.mark.parametrize("form", ["csv", "parquet"])
def test_the_command_line(client, form, tmp_path, capsys):
    def write(frame, name):
        if form == "csv":
            frame.to_csv(tmp_path / f"{name}.csv", sep=";", decimal=",")
        else:
            frame.to_parquet(tmp_path / f"{name}.parquet", index=False, row_group_size=70)

    write(TABLE, "whole")
    for at, part in enumerate([TABLE[:120], TABLE[:0], TABLE[120:]]):
        write(part, f"part{at}")
    whole, flags = str(tmp_path / f"whole.{form}"), ["--recipe", "c45", "--weight", "w"]
    assert main(["fit", whole, *flags]) == 0
    wanted, flags = capsys.readouterr().out, [*flags, "--scheduler", client.scheduler.address]
    assert main(["fit", str(tmp_path / f"part*.{form}"), *flags]) == 0, capsys.readouterr().err
    assert capsys.readouterr().out == wanted
    for more, message in (
        ([str(tmp_path / "none*")], "No file matches"),
        ([whole, "--folds", "2"], "--folds is"),
    ):
        assert main(["fit", *more, *flags]) == 1
        assert message in capsys.readouterr().err


def test_killing_a_worker_in_mid_fit_gives_the_same_tree(client, monkeypatch):
    def kill(batch):
        distributed.wait(spine := batch.rows.blocks.spines[0])
        address = client.who_has([spine])[spine.key][0]
        killed.append(client.run(os.getpid)[address])
        os.kill(killed[0], signal.SIGKILL)

    killed = []
    once_while_growing(monkeypatch, kill)
    assert_same_tree(dtcore.C45.fit(as_dask(TABLE), "y", tuning=TINY), dtcore.C45.fit(TABLE, "y"))
    assert killed
