"""A PostgreSQL server of the tests' own, which they may stop and start."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from tests.support import free_port, program


class Postgres:
    def __init__(self, folder):
        self.folder, self.port, self.numbers = folder, free_port(), count()
        self.programs = Path(program("initdb", *Path("/usr/lib/postgresql").glob("*/bin"))).parent
        self.user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self.user:
            shutil.chown(folder, self.user)
        self._call("initdb", "--username=tests", "--auth=trust", "--no-sync", "--encoding=UTF8")

    def _call(self, name, *words):
        command = [self.programs / name, "-D", f"{self.folder}/data", *words]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, capture_output=True)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self.folder}"
        self._call("pg_ctl", "start", "--log", f"{self.folder}/log", "-o", options)

    def crash(self):
        self._call("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        address, name = f"postgresql://tests@127.0.0.1:{self.port}", f"test{next(self.numbers)}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{address}/{name}"


@contextmanager
def running_postgres():
    with TemporaryDirectory() as folder:
        cluster = Postgres(folder)
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.crash()
