import pytest

from dtcore.files import delimited, read_table, source


@pytest.fixture
def read(tmp_path):
    """Save text or bytes under a name, and read the file."""

    def read(content, name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read


@pytest.fixture(params=["small", "large"])
def either_size(request, monkeypatch):
    """Each text is read as a small file is, and as a large one is."""
    if request.param == "large":
        monkeypatch.setattr(delimited, "SMALL_BYTES", 0)
        monkeypatch.setattr(source, "MAPPED_BYTES", 0)
