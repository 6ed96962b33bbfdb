import os

import pytest

from tests.export.databases import connect

SERVERS = [pytest.param(name, marks=pytest.mark.peer) for name in ("postgres", "mariadb", "mysql", "spark")]


@pytest.fixture(scope="session", params=["sqlite", "duckdb", *SERVERS])
def database(request):
    if request.param == "mysql" and "DTCORE_MYSQLD" not in os.environ:
        pytest.skip("DTCORE_MYSQLD does not name Oracle's mysqld")
    with connect(request.param) as opened:
        yield opened
