"""The cache of machine code. A package of kernels is written to a folder, edited, and imported afresh."""

import importlib
import inspect
import subprocess
import sys

import numba
import numpy as np
import pytest

from dtcore.kernels import cache
from dtcore.kernels.uncompiled import MOST_CELLS, uncompiled_if_few

pytestmark = pytest.mark.skipif(numba.config.DISABLE_JIT, reason="nothing is compiled")

FILES = {
    "far/constants.py": """
import enum
import numpy as np
from typing import NamedTuple
FIRST = 1
SECOND = 10
TABLE = np.array([100, 200])
UNUSED = 0
class Kind(enum.IntEnum):
    CUT = 1000
class Limits(NamedTuple):
    low: int
    high: int
LIMITS = Limits(0, 10000)
""",
    "far/groups.py": """
from typing import NamedTuple
class Pair(NamedTuple):
    left: object; right: object
class Nested(NamedTuple):
    pair: Pair
    out: object
""",
    "near/steps.py": """
from dtcore.kernels.jit import step, loose_step
from sample.far import constants
from sample.far.constants import FIRST, LIMITS, TABLE, Kind
@step
def inner(x, times=1):
    return times * x * FIRST + constants.SECOND + TABLE[0] + Kind.CUT.value + LIMITS.high
@step
def outer(x):
    return inner(x)
""",
    "own/kernels.py": """
from dtcore.kernels.jit import brief_kernel, kernel
from sample.near.steps import outer
@kernel
def total(x):
    return outer(x)
@brief_kernel
def left_of(nested):
    nested.out[0] = nested.pair.left[0]
@kernel
def doubled(x):
    return 2 * total(x)
def times(factor):
    return kernel(lambda x: x * factor)
""",
}


class Package:
    def __init__(self, folder):
        self.folder = folder
        for name, source in FILES.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(source)

    def edit(self, name, old, new):
        source = (self.folder / name).read_text()
        assert old in source
        (self.folder / name).write_text(source.replace(old, new))

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "sample"]:
            del sys.modules[name]
        importlib.invalidate_caches()

    def kernels(self):
        self.forget()
        return importlib.import_module("sample.own.kernels")

    def total(self):
        """The kernel's answer, and whether its code came from the cache."""
        kernel = self.kernels().total
        return kernel(1), bool(kernel.stats.cache_hits)

    def left(self, groups="sample.far.groups"):
        kernel, groups = self.kernels().left_of, importlib.import_module(groups)
        nested = groups.Nested(groups.Pair(left=np.array([1.0]), right=np.array([2.0])), np.zeros(1))
        kernel(nested)
        kernel(nested)
        assert kernel.stats.cache_hits.total() + kernel.stats.cache_misses.total() == 1
        return nested.out[0], bool(kernel.stats.cache_hits)

    def cached_files(self):
        return list(self.folder.rglob("*.nbc"))


@pytest.fixture
def package(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)  # Python's own cache misses an edit within a second
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    made = Package(tmp_path / "sample")
    yield made
    made.forget()


def in_new_process(script, folder):
    done = subprocess.run([sys.executable, "-B", "-c", script], capture_output=True, text=True, cwd=folder)
    assert done.returncode == 0, done.stderr
    return done.stdout.split()


@pytest.mark.parametrize(
    ("name", "old", "new", "expected"),
    [
        ("far/constants.py", "FIRST = 1", "FIRST = 2", 11112),
        ("far/constants.py", "SECOND = 10", "SECOND = 20", 11121),
        ("far/constants.py", "[100, 200]", "[300, 200]", 11311),
        ("far/constants.py", "CUT = 1000", "CUT = 2000", 12111),
        ("far/constants.py", "low: int\n    high: int", "high: int\n    low: int", 1111),
        ("near/steps.py", "FIRST +", "FIRST -", 11091),
        ("near/steps.py", "times=1", "times=3", 11113),
        ("near/steps.py", "@step\ndef inner", "@loose_step\ndef inner", 11111),
        ("own/kernels.py", "outer(x)", "outer(x + 4)", 11115),
    ],
)
def test_a_change_that_a_kernel_can_reach_compiles_it_afresh(package, name, old, new, expected):
    assert package.total() == (11111, False)
    package.edit(name, old, new)
    assert [package.total(), package.total()] == [(expected, False), (expected, True)]
    assert len(package.cached_files()) == 1


def test_a_change_that_it_cannot_reach_does_not(package):
    package.total()
    package.edit("far/constants.py", "UNUSED = 0", "UNUSED = 1")
    package.edit("near/steps.py", "@step", "# A comment.\n@step")
    package.edit("own/kernels.py", "left[0]", "right[0]")
    assert package.total() == (11111, True)


def test_kernels_that_share_steps_are_all_cached(package):
    for expected_hits in (0, 1):
        kernels = package.kernels()
        assert (kernels.total(1), kernels.doubled(1)) == (11111, 22222)
        assert len(kernels.total.stats.cache_hits) == len(kernels.doubled.stats.cache_hits) == expected_hits
    package.edit("far/constants.py", "FIRST = 1", "FIRST = 2")
    assert package.kernels().doubled(1) == 22224


def test_kernels_that_differ_only_in_their_closures_are_told_apart(package):
    times = package.kernels().times
    assert [times(factor)(1) for factor in (2, 3, 2)] == [2, 3, 2]


def test_a_constant_assigned_at_run_time_does_not_spoil_later_runs(package):
    kernels, steps = package.kernels(), sys.modules["sample.near.steps"]
    steps.FIRST = 5
    assert kernels.total(1) == 11115
    steps.FIRST = 1
    again = kernels.kernel(inspect.unwrap(kernels.total))
    assert again(1) == 11115  # its step was compiled with 5
    assert package.total() == (11111, False)


def test_nested_named_tuples_are_cached_until_their_fields_or_their_module_change(package):
    assert [package.left(), package.left()] == [(1, False), (1, True)]
    package.edit("far/groups.py", "left: object; right: object", "right: object; left: object")
    assert [package.left(), package.left()] == [(1, False), (1, True)]
    (package.folder / "far/groups.py").rename(package.folder / "far/moved.py")
    assert [package.left("sample.far.moved") for _ in range(2)] == [(1, False), (1, True)]


@pytest.mark.parametrize(
    "damage",
    [
        lambda kept: b"",
        lambda kept: kept[:20],
        lambda kept: kept[:-1],
        lambda kept: kept[:500] + bytes(99) + kept[599:],
    ],
    ids=["empty", "short", "one byte short", "zeroed"],
)
def test_a_damaged_file_is_compiled_afresh_and_mended(package, damage):
    package.total()
    [file] = package.cached_files()
    file.write_bytes(damage(file.read_bytes()))
    assert [package.total(), package.total()] == [(11111, False), (11111, True)]


def test_a_full_disk_costs_a_compile_and_leaves_no_old_code_in_use(package, monkeypatch):
    def full(path):
        raise OSError(28, "No space left on device")

    package.total()
    package.edit("far/constants.py", "FIRST = 1", "FIRST = 2")
    monkeypatch.setattr(cache, "atomic_write", full)
    assert [package.total(), package.total()] == [(11112, False)] * 2


def test_another_process_loads_the_code_without_numba_s_array_library(package):
    package.total(), package.left()
    script = """
import sys, numpy as np
from sample.own.kernels import left_of, total
from sample.far.groups import Nested, Pair
nested = Nested(Pair(np.array([1.0]), np.array([2.0])), np.zeros(1))
left_of(nested)
print(total(1), nested.out[0], len(total.stats.cache_hits), len(left_of.stats.cache_hits))
print("numba.np.linalg" in sys.modules)
"""
    assert in_new_process(script, package.folder.parent) == ["11111", "1.0", "1", "1", "False"]


@pytest.mark.parametrize(
    "rename",
    [
        "del caching.CompileResultCacheImpl",
        "del caching.CompileResultCacheImpl.rebuild, caching.CompileResultCacheImpl.reduce",
        "cpu.CPUTargetOptions.other = cpu.CPUTargetOptions._nrt; del cpu._options_mixin._nrt",
    ],
)
def test_kernels_still_run_if_numba_renames_a_private_part(package, rename):
    package.total()
    script = f"""
from numba.core import caching, cpu
{rename}
from sample.own.kernels import total
print(total(1), len(total.stats.cache_hits))
"""
    assert in_new_process(script, package.folder.parent) == ["11111", "0"]


def test_work_on_few_cells_compiles_nothing(package):
    package.edit("near/steps.py", "constants.SECOND", "10")
    kernels = package.kernels()
    with uncompiled_if_few(MOST_CELLS):
        plain = kernels.doubled(1)
    assert not kernels.doubled.signatures and not package.cached_files()
    with uncompiled_if_few(MOST_CELLS + 1):
        assert kernels.doubled(1) == plain
    assert kernels.doubled.signatures


def test_a_kernel_that_may_need_the_compiler_gets_it(package):
    """One of its steps reaches into a module, where there could be another step or an overload's stub."""
    kernels = package.kernels()
    with uncompiled_if_few(1):
        assert kernels.total(1) == 11111 and kernels.times(3)(2) == 6
    assert package.cached_files()


def test_code_that_checks_no_bounds_is_not_used_where_they_are_to_be_checked(package, monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", None)
    package.left()
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", 1)
    kernel, groups = package.kernels().left_of, importlib.import_module("sample.far.groups")
    with pytest.raises(IndexError):
        kernel(groups.Nested(groups.Pair(np.zeros(2)[:0], np.zeros(1)), np.zeros(1)))
