"""What differs between databases."""

from dtcore.errors import ExportError, suggest
from dtcore.export.sql.dialects.mysql import MySQL
from dtcore.export.sql.dialects.recursive import DuckDB, PostgreSQL, SQLite
from dtcore.export.sql.dialects.spark import Spark
from dtcore.export.sql.dialects.warehouses import BigQuery, Snowflake, SQLServer
from dtcore.export.sql.writer import Writer

_WRITERS: dict[str, type[Writer]] = {
    "sqlite": SQLite,
    "duckdb": DuckDB,
    "postgres": PostgreSQL,
    "postgresql": PostgreSQL,
    "mysql": MySQL,
    "mariadb": MySQL,
    "spark": Spark,
    "sqlserver": SQLServer,
    "tsql": SQLServer,
    "mssql": SQLServer,
    "bigquery": BigQuery,
    "snowflake": Snowflake,
}


def writer_for(dialect: str) -> Writer:
    if str(dialect).lower() not in _WRITERS:
        raise ExportError(f"There is no SQL dialect {dialect!r}. {suggest(str(dialect), _WRITERS)}")
    return _WRITERS[dialect.lower()]()
