import os
import signal
import stat
import subprocess
import sys

import pytest

from dtcore.atomic import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files and signals")


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out").write_bytes(b"earlier")
    return tmp_path / "out"


def write_in_a_process(path, before="", during=""):
    code = f"""import os, resource, sys
from dtcore.atomic import atomic_write
{before}
with atomic_write(sys.argv[1]) as file:
    file.write(bytes(100_000))
    {during}"""
    return subprocess.run([sys.executable, "-B", "-c", code, path], capture_output=True, text=True)


@posix
def test_a_killed_write_leaves_the_earlier_file(earlier):
    done = write_in_a_process(earlier, during="os.kill(os.getpid(), 9)")
    assert (done.returncode, earlier.read_bytes()) == (-signal.SIGKILL, b"earlier")


@posix
def test_running_out_of_room_leaves_the_earlier_file_and_names_it(earlier):
    done = write_in_a_process(earlier, before="resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))")
    assert f"File too large: '{earlier}'" in done.stderr
    assert (list(earlier.parent.iterdir()), earlier.read_bytes()) == ([earlier], b"earlier")


@posix
def test_links_and_permissions_stay(earlier):
    earlier.chmod(0o600)
    (link := earlier.with_name("link")).symlink_to(earlier)
    with atomic_write(link) as file:
        file.write(b"later")
    assert (link.is_symlink(), earlier.read_bytes(), stat.S_IMODE(earlier.stat().st_mode)) == (
        True,
        b"later",
        0o600,
    )


@posix
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with atomic_write(pipe) as file:
            file.write(b"through")
        assert (reader.read(), pipe.is_fifo()) == (b"through", True)


def test_a_lacking_folder_is_reported_by_the_name_given(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"tree\.json"), atomic_write(tmp_path / "none" / "tree.json"):
        pass
