"""A PostgreSQL server of the tests' own, on a private socket and no network address."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

USER, PASSWORD = "clerk", "s3cr@t/p::ss&wörd"


def programs():
    """The folder with the server's programs. Debian keeps them off the PATH."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    return next((Path(each).resolve().parent for each in found if each), None)


@contextmanager
def server():
    """Gives the socket's folder. That is not pytest's, whose path can be too long for a socket."""
    with tempfile.TemporaryDirectory(prefix="pg") as folder:
        Path(folder, "password").write_text(PASSWORD, encoding="utf-8")
        user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
        if user:
            shutil.chown(folder, user)

        def run(program, *words):
            command = [programs() / program, "--pgdata=data", *words]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        account = f"--username={USER}", "--pwfile=password", "--auth=scram-sha-256"
        run("initdb", *account, "--no-sync", "--no-locale", "--encoding=UTF8")
        settings = f"-F -h '' -k {folder} -p 5432 -c DateStyle=German -c extra_float_digits=-5"
        run("pg_ctl", "start", "--log=log", f"--options={settings}")
        try:
            yield folder
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
