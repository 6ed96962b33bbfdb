"""Prints the figures of docs/cluster.md: `python -m tests.benchmarks.cluster FOLDER [speed|capped]`.

It keeps its Parquet files in FOLDER, 8 GB of them. `speed` needs pyspark and Java.
"""

import contextlib
import logging
import subprocess
import sys
import time
from pathlib import Path

import dask.dataframe as dd
import distributed
import numpy as np
import pandas as pd
import psutil

import dtcore
from tests.benchmarks.fits import DTCORE
from tests.benchmarks.measuring import heading, megabytes, row, times
from tests.engine.comparing import assert_same_tree

FILE_ROWS, N_COLUMNS, DEPTH = 500_000, 20, 10


def files(folder, n_rows):
    """Doubles that are all distinct, which is the worst case. Ten of the columns decide the class, but for 5% noise."""
    paths = [Path(folder, f"part{at:03}.parquet") for at in range(n_rows // FILE_ROWS)]
    mixes = np.random.default_rng(0).normal(size=(10, 3))
    for at, path in enumerate(paths):
        if not path.exists():
            random = np.random.default_rng(at + 1)
            X = random.normal(size=(N_COLUMNS, FILE_ROWS))
            one, two, three = mixes.T @ X[:10]
            y = (one + np.abs(two) * np.sign(three) > 0) ^ (random.random(FILE_ROWS) < 0.05)
            frame = pd.DataFrame(
                {f"x{column}": own for column, own in enumerate(X)} | {"y": y.astype(np.int8)}
            )
            frame.to_parquet(path, compression=None, use_dictionary=False, index=False)
    return paths


def timed(function):
    began = time.perf_counter()
    return function(), time.perf_counter() - began


def on_dask(paths, memory, recipe, **options):
    """The tree, its seconds from the files, and the bytes that workers sent each other."""
    sizes = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": memory, "silence_logs": logging.ERROR}
    with (
        distributed.LocalCluster(**sizes, host="127.0.0.1", dashboard_address=None) as cluster,
        distributed.Client(cluster) as client,
    ):
        tree, seconds = timed(lambda: recipe.fit(dd.read_parquet(paths), "y", **options))
        sent = client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
        return tree, seconds, sum(sent.values())


def spark_seconds(paths):
    from pyspark.ml.classification import DecisionTreeClassifier
    from pyspark.ml.feature import VectorAssembler
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[2]").config("spark.driver.memory", "12g")
    builder = builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")
    with builder.config("spark.ui.showConsoleProgress", "false").getOrCreate() as spark:
        assembler = VectorAssembler(inputCols=[f"x{at}" for at in range(N_COLUMNS)], outputCol="features")
        learner = DecisionTreeClassifier(labelCol="y", impurity="entropy", maxDepth=DEPTH)
        return timed(lambda: learner.fit(assembler.transform(spark.read.parquet(*map(str, paths)))))[1]


def speed(folder):
    paths = files(folder, 10_000_000)
    heading("10,000,000 x 20, from the files, in seconds", "Fit", "Time", "Against memory", "MB sent")
    for title, options in ((f"depth {DEPTH}", {"max_depth": DEPTH}), ("any depth", {})):
        wanted, in_memory = timed(
            lambda options=options: dtcore.C45.fit(pd.read_parquet(paths), "y", **options)
        )
        row(f"In memory, {title}: {wanted.n_nodes:,} nodes", f"{in_memory:.0f}", "", "")
        for memory in ("8GB", "2GB")[: 1 + (not options)]:
            tree, seconds, sent = on_dask(paths, memory, dtcore.C45, **options)
            assert_same_tree(tree, wanted)
            row(
                f"Two workers of {memory}, {title}",
                f"{seconds:.0f}",
                times(seconds / in_memory),
                megabytes(sent),
            )
    row(f"Spark MLlib, depth {DEPTH}", f"{spark_seconds(paths):.0f}", "", "")


def capped(folder):
    files(folder, 50_000_000)
    words = [DTCORE, "fit", folder, "--recipe", "c45", "--memory", "4GB", "--no-tree"]
    began, command, peaks = time.perf_counter(), subprocess.Popen(words), {}
    while command.poll() is None:
        with contextlib.suppress(psutil.Error, OSError, StopIteration):
            for process in (parent := psutil.Process(command.pid), *parent.children(recursive=True)):
                lines = Path(f"/proc/{process.pid}/status").read_text().splitlines()
                peaks[process.pid] = 1024 * int(next(one for one in lines if "VmHWM" in one).split()[1])
        time.sleep(0.5)
    heading("50,000,000 x 20, with --memory 4GB", "Exit status", "Seconds", "Each process's peak, MB")
    row(command.returncode, f"{time.perf_counter() - began:.0f}", ", ".join(map(megabytes, peaks.values())))


if __name__ == "__main__":
    for section in sys.argv[2:] or ("speed", "capped"):
        {"speed": speed, "capped": capped}[section](sys.argv[1])
