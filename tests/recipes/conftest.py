import sys
import textwrap

import pytest

from dtcore.recipes import SWITCH, reset_registry


@pytest.fixture(autouse=True)
def fresh_registry(monkeypatch):
    monkeypatch.setenv(SWITCH, "0")
    reset_registry()
    yield
    reset_registry()


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a package of one module with an entry point, as an installer would."""
    modules = []

    def install(package, source):
        module = f"{package}_plugin"
        modules.append(module)
        (tmp_path / f"{module}.py").write_text("import attrs, dtcore\n" + textwrap.dedent(source))
        info = tmp_path / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[dtcore]\nsame_name = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)

    yield install
    for module in modules:
        sys.modules.pop(module, None)
