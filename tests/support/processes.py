"""A deployment's parts as real processes on loopback, each in a folder of its own."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

PATIENCE_SECONDS = 180


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as trial:
        return trial.getsockname()[1]


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.1)
    return found


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), timeout=1):
        return True
    return False


class Process:
    def __init__(self, folder, command, environment):
        self.folder, self.command = Path(folder), [str(word) for word in command]
        self.folder.mkdir(parents=True, exist_ok=True)
        self.environment = os.environ | {name: str(value) for name, value in environment.items()}
        self.start()

    def start(self):
        with (self.folder / "log").open("a") as log:
            self.popen = psutil.Popen(
                self.command,
                cwd=self.folder,
                env=self.environment,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @property
    def family(self):
        with suppress(psutil.NoSuchProcess):
            return [self.popen, *self.popen.children(recursive=True)]
        return []

    def says(self, text, times=1):
        wait_until(lambda: self.log.count(text) >= times or self.popen.poll() is not None, repr(text))
        assert self.log.count(text) >= times, self.log

    def wait(self):
        wait_until(lambda: self.popen.poll() is not None, f"the end of {self.command}")
        return self.popen.returncode

    def kill(self):
        for each in self.family:
            with suppress(psutil.NoSuchProcess):
                each.kill()
        self.wait()


def callgauge(folder, *words, **environment):
    return Process(folder, [sys.executable, "-m", "callgauge", *words], environment)


class Postgres:
    """A server of its own, since other tests' must not be restarted under them."""

    def __init__(self):
        found = max(Path("/usr/lib/postgresql").glob("*/bin/pg_ctl"), default=None) or shutil.which("pg_ctl")
        self._programs = Path(found or pytest.skip("install PostgreSQL")).parent
        self._folder = Path(tempfile.mkdtemp())
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(self._folder, self._user)
        self._run("initdb", "-A", "trust", "-U", "postgres", "-E", "UTF8", "--no-sync", "data")
        self.start()

    def _run(self, program, *words):
        command = [self._programs / program, *words]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-c listen_addresses= -c fsync=off -k {self._folder}"
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "fast")

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        self._run("createdb", "-h", self._folder, "-U", "postgres", name)
        return f"postgresql://postgres@/{name}?host={self._folder}"

    def remove(self):
        self.stop()
        shutil.rmtree(self._folder)
