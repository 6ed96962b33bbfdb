"""From a wheel and from a git URL, in clean environments outside the checkout. Run by `tox -e install`."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.peer

ROOT = Path(__file__).parent.parent
LENSES = "tear-prod-rate != normal (or missing): none (12.0)"


class Environment:
    def __init__(self, folder):
        self.folder = folder
        self.uv("venv", "--quiet", "--python", sys.executable, "venv")

    def uv(self, *arguments):
        subprocess.run([sys.executable, "-m", "uv", *map(str, arguments)], cwd=self.folder, check=True)

    def install(self, *what):
        self.uv("pip", "install", "--quiet", "--python", "venv", *what)

    def attempt(self, program, *arguments):
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [self.folder / "venv" / "bin" / program, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, env=variables, capture_output=True, text=True)

    def run(self, *command):
        result = self.attempt(*command)
        assert result.returncode == 0, result.stdout + result.stderr
        return result


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("bare"))
    environment.uv("build", "--quiet", "--wheel", "--out-dir", ".", ROOT)
    environment.install(*environment.folder.glob("dtcore-*.whl"))
    return environment


@pytest.fixture(scope="module")
def full(tmp_path_factory):
    environment = Environment(tmp_path_factory.mktemp("full"))
    environment.install("pytest", f"dtcore[all] @ git+file://localhost{ROOT}")
    return environment


def test_the_main_job_runs_without_extras_and_compiles_once(bare):
    assert LENSES in bare.run("dtcore", "fit", "lenses", "--folds", "3", "--save", "lenses.json").stdout
    (bare.folder / "long.csv").write_text("x,y\n" + "".join(f"{x % 9},c{x % 3}\n" for x in range(4000)))
    for compiles in (True, False):
        said = bare.run("dtcore", "fit", "long.csv", "--recipe", "id3").stderr
        assert ("compiling" in said.lower()) == compiles
    assert len(bare.run("dtcore", "predict", "lenses.json", "lenses").stdout.splitlines()) == 25
    assert "SELECT" in bare.run("dtcore", "show", "lenses.json", "--as", "sql").stdout
    assert "<html" in bare.run("dtcore", "show", "lenses.json", "--as", "html").stdout


@pytest.mark.parametrize(
    ("command", "extra"),
    [
        (["dtcore", "fit", "lenses", "--plot", "lenses.png"], "plot"),
        (["dtcore", "check", "gini"], "testing"),
        (["dtcore", "compare", "lenses", "--recipe", "id3", "--recipe", "c45", "--folds", "3"], "sklearn"),
        (["python", "-c", "import dtcore.sklearn"], "sklearn"),
    ],
)
def test_a_lacking_extra_gives_the_command_that_installs_it(bare, command, extra):
    result = bare.attempt(*command)
    assert result.returncode != 0
    assert f'pip install ".[{extra}]"' in result.stderr
    assert command[0] == "python" or "Traceback" not in result.stderr


def test_the_extras_work(full):
    assert LENSES in full.run("dtcore", "fit", "lenses", "--plot", "lenses.png").stdout
    assert (full.folder / "lenses.png").read_bytes().startswith(b"\x89PNG")
    compared = full.run("dtcore", "compare", "lenses", "--recipe", "id3", "--recipe", "c45", "--folds", "3")
    assert "accuracy" in compared.stdout.lower()


def test_the_example_plugin_installs_and_is_used_by_name(full):
    example = shutil.copytree(ROOT / "plugins" / "dtcore-example", full.folder / "example")
    assert "hellinger" not in full.run("dtcore", "plugins").stdout
    full.install(example)
    assert "dtcore-example" in full.run("dtcore", "plugins").stdout
    fitted = full.run(
        "dtcore", "fit", "weather", "--recipe", "cart", "--criterion", "hellinger", "--pruning", "none"
    )
    assert "hellinger" in fitted.stderr
    assert "outlook" in fitted.stdout
    assert " passed" in full.run("pytest", example).stdout


@pytest.mark.parametrize("name", ["survival", "uplift"])
def test_a_plugin_with_a_target_installs_and_its_readme_runs(full, name):
    package = shutil.copytree(ROOT / "plugins" / f"dtcore-{name}", full.folder / name)
    full.install(package)
    assert f"dtcore-{name}" in full.run("dtcore", "plugins").stdout
    assert " passed" in full.run("pytest", package, "-k", "readme").stdout
