import pytest

from tests.export.databases import connect


@pytest.fixture(scope="module", params=["sqlite", "duckdb", pytest.param("postgres", marks=pytest.mark.peer)])
def database(request):
    with connect(request.param) as opened:
        yield opened
