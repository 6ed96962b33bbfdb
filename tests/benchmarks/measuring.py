"""Clocks, a memory gauge, and tables of results."""

import ctypes
import gc
import multiprocessing
import re
import statistics
import subprocess
import time
from pathlib import Path


def fastest(*functions, budget=1.0, least=1):
    """The best seconds of each function. They take turns, so that a slow spell of the machine hits all alike."""
    times = [[] for _ in functions]
    while wanting := [at for at, own in enumerate(times) if len(own) < least or sum(own) < budget]:
        for at in wanting:
            turn = time.perf_counter()
            while (start := time.perf_counter()) - turn < budget / 5:
                functions[at]()
                times[at].append(time.perf_counter() - start)
    return [min(own) for own in times]


def _resident(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def with_peak(function):
    """What `function` returns in a forked process, and the most that it added to its resident memory."""

    def child():
        gc.freeze()  # or the collector would copy the parent's pages
        ctypes.CDLL(None).malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
        before = _resident("VmRSS")
        sending.send((function(), _resident("VmHWM") - before))

    receiving, sending = multiprocessing.Pipe(False)
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    sending.close()
    result = receiving.recv()
    process.join()
    return result


def command(*words, **options):
    return lambda: subprocess.run(
        words, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options
    )


def milliseconds(seconds):
    return (
        "not run"
        if seconds is None
        else f"{seconds * 1e3:,.0f}"
        if seconds >= 0.01
        else f"{seconds * 1e3:.2g}"
    )


def megabytes(size):
    return f"{size / 1e6:,.0f}"


def times(ratio):
    return f"{ratio:.2f}x" if ratio < 2 else f"{ratio:.1f}x"


def mean(ratios):
    return times(statistics.geometric_mean(ratios))


def heading(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
