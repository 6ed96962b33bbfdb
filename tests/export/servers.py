"""Database engines of our own. Each keeps its files in a temporary folder, and takes no outside connection."""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from unittest import mock


@contextlib.contextmanager
def postgres():
    """A server of our own that listens only on a socket in a temporary folder."""
    import psycopg

    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    assert initdb, "PostgreSQL's programs are not installed"
    programs, user = (
        Path(initdb).resolve().parent,
        "postgres" if os.geteuid() == 0 else None,
    )  # it refuses root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--auth=trust", "--username=tester", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync")
        options = (
            f"-c listen_addresses= -c unix_socket_directories={folder} -c port=5432 -c fsync=off -c jit=off"
        )
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "-o", options)
        try:
            with psycopg.connect(
                host=folder, port=5432, user="tester", dbname="postgres", autocommit=True
            ) as connection:
                yield connection
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@contextlib.contextmanager
def mysql(*, is_mariadb):
    """MariaDB's programs are looked for on PATH. Oracle's mysqld is the one that DTCORE_MYSQLD names."""
    import pymysql

    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    server = shutil.which("mariadbd", path=path) if is_mariadb else os.environ.get("DTCORE_MYSQLD")
    assert server, "MariaDB's server is not installed"
    with tempfile.TemporaryDirectory() as folder:
        common = ["--no-defaults", f"--datadir={folder}/data", *["--user=root"] * (os.geteuid() == 0)]
        if is_mariadb:
            install = ["mariadb-install-db", *common, "--auth-root-authentication-method=normal"]
        else:
            install = [server, *common, "--initialize-insecure"]
        subprocess.run(install, check=True, capture_output=True)
        options = [f"--socket={folder}/socket", f"--pid-file={folder}/pid", "--skip-networking"]
        options += [
            "--innodb-flush-log-at-trx-commit=0",
            *["--mysqlx=OFF", "--skip-log-bin"] * (not is_mariadb),
        ]
        with subprocess.Popen([server, *common, *options], stderr=subprocess.DEVNULL) as process:
            try:
                while not Path(folder, "socket").exists():
                    assert process.poll() is None, "The server did not start"
                    time.sleep(0.1)
                with pymysql.connect(
                    unix_socket=f"{folder}/socket", user="root", autocommit=True
                ) as connection:
                    cursor = connection.cursor()
                    cursor.execute("CREATE DATABASE scratch CHARACTER SET utf8mb4")
                    cursor.execute("USE scratch")
                    yield cursor
            finally:
                process.kill()


@contextlib.contextmanager
def spark():
    """In local mode, and in a zone with summer time, which must change nothing."""
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as folder, mock.patch.dict(os.environ, SPARK_LOCAL_IP="127.0.0.1"):
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.log.level": "OFF",
            "spark.sql.warehouse.dir": folder,
            "spark.sql.session.timeZone": "America/New_York",
        }
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        try:
            yield session
        finally:
            session.stop()
