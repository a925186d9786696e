"""A PostgreSQL server of the tests' own, which they may stop and start."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import psycopg

from tests.support import free_port, program, until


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

    def execute(self, statement):
        address = f"postgresql://tests@127.0.0.1:{self.port}/postgres"
        with psycopg.connect(address, autocommit=True) as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def new_database(self, encoding="UTF8"):
        name = f"test{next(self.numbers)}"
        self.execute(f"CREATE DATABASE {name} ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
        return f"postgresql://tests@127.0.0.1:{self.port}/{name}"

    def new_user(self, password, rule="host"):
        """Make a user who needs a password. With the `rule` hostssl, that user also needs SSL."""
        name = f"user{next(self.numbers)}"
        self.execute(f"CREATE ROLE {name} LOGIN SUPERUSER PASSWORD '{password}'")
        rules = Path(self.folder, "data", "pg_hba.conf")
        new_rules = f"{rule} all {name} all scram-sha-256\nhost all {name} all reject\n"
        rules.write_text(new_rules + rules.read_text())
        self._call("pg_ctl", "reload")
        return name

    def offer_ssl(self):
        """Turn SSL on, with a self-signed certificate for db.example, and return that file."""
        data = Path(self.folder, "data")
        request = "req -x509 -nodes -newkey rsa:2048 -subj /CN=db.example"
        command = [program("openssl"), *f"{request} -keyout server.key -out server.crt".split()]
        subprocess.run(command, user=self.user, cwd=data, check=True, capture_output=True)
        self.restart_with("ssl = on")
        return data / "server.crt"

    def restart_with(self, setting):
        self.execute(f"ALTER SYSTEM SET {setting}")
        self._call("pg_ctl", "stop", "--mode=fast")
        self.start()

    def backends(self, database, condition="true"):
        """List the process IDs that serve the clients of the database at this address."""
        rows = self.execute(
            "SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend' "
            f"AND datname = '{database.rpartition('/')[2]}' AND {condition}"
        )
        return [pid for (pid,) in rows]


@contextmanager
def running_postgres():
    with TemporaryDirectory() as folder:
        cluster = Postgres(folder)
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.crash()


@contextmanager
def running_pgbouncer(cluster):
    """Run PgBouncer in transaction mode, with fewer backends than clients, and yield its port."""
    pgbouncer, port = program("pgbouncer", "/usr/sbin"), free_port()
    folder = Path(cluster.folder)
    (folder / "users.txt").write_text('"tests" ""\n')
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        "auth_type = trust\nauth_file = users.txt\n"
        "pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n"
    )

    def is_listening():
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    command = [pgbouncer, "--quiet", "pgbouncer.ini"]
    with subprocess.Popen(command, user=cluster.user, cwd=folder) as process:
        try:
            until(is_listening)
            yield port
        finally:
            process.kill()
