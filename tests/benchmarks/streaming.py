"""The memory and time of `dtcore predict` on long files: `python -m tests.benchmarks.streaming [ROWS]`."""

import contextlib
import gzip
import multiprocessing
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import dtcore
from tests.benchmarks.measuring import heading, megabytes, row

BLOCK_ROWS = 250_000


def customers(n_rows, start):
    chance = np.random.default_rng(start)
    return pl.DataFrame(
        {
            "id": np.arange(start, start + n_rows) + 1,
            "age": chance.integers(18, 90, n_rows),
            "income": chance.lognormal(10, 1, n_rows).round(2),
            "score": chance.normal(size=n_rows).round(4),
            "debt": chance.random(n_rows).round(3),
            "region": pl.Series(["north", "south", "east", "west"]).gather(chance.integers(0, 4, n_rows)),
            "plan": pl.Series(["basic", "plus", "pro"]).gather(chance.integers(0, 3, n_rows)),
        }
    )


def make_files(n_rows):
    X = customers(20_000, 0).drop("id")
    noise = np.random.default_rng(0).normal(size=len(X)) / 2
    dtcore.C45.fit(X, np.where(X["score"] + X["debt"] + noise > 1, "yes", "no")).save("tree.json")
    with Path("rows.csv").open("wb") as file:
        for start in range(0, n_rows, BLOCK_ROWS):
            customers(min(BLOCK_ROWS, n_rows - start), start).write_csv(file, include_header=not start)
    pl.scan_csv("rows.csv").sink_parquet("rows.parquet")
    with Path("rows.csv").open("rb") as plain, gzip.open("rows.csv.gz", "wb", 1) as packed:
        shutil.copyfileobj(plain, packed)


def measure(arguments):
    """Seconds, CPU seconds and peak resident bytes."""
    start = time.perf_counter()
    # A child's peak starts at its parent's size, so the rows are made in another process.
    with Path("rows.csv").open("rb") as rows:
        words = [sys.executable, "-m", "dtcore", "predict", "tree.json", *arguments.split()]
        process = subprocess.Popen(words, stdin=rows, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
    assert process.returncode == 0, arguments
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def main(n_rows=20_000_000):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        maker = multiprocessing.get_context("fork").Process(target=make_files, args=(n_rows,))
        maker.start()
        maker.join()
        size = megabytes(Path("rows.csv").stat().st_size)
        heading(
            f"{n_rows:,} rows, {size} MB as CSV", "`dtcore predict tree.json`", "Seconds", "CPU", "Peak MB"
        )
        for arguments in (
            "rows.csv -o out.csv",
            "rows.csv --proba --leaf --keep id -o out.csv",
            "rows.csv.gz -o out.csv",
            "-",
            "rows.parquet --proba -o out.parquet",
        ):
            seconds, busy, peak = measure(arguments)
            row(f"`{arguments}`", f"{seconds:.1f}", f"{busy:.1f}", megabytes(peak))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
