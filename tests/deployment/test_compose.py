"""compose.yaml as Docker Compose reads it. No engine is needed."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from callgauge.cli import main


def read_compose(**settings):
    for program in (["docker", "compose"], ["docker-compose"]):
        if (
            shutil.which(program[0])
            and not subprocess.run([*program, "version"], capture_output=True).returncode
        ):
            command = [*program, "--env-file", os.devnull, "config", "--format", "json"]
            environment = os.environ | {"POSTGRES_PASSWORD": ""} | settings
            return subprocess.run(
                command, cwd=Path(__file__).parents[2], env=environment, capture_output=True, text=True
            )
    pytest.skip("install Docker Compose")


@pytest.fixture(scope="module")
def services():
    return json.loads(read_compose(POSTGRES_PASSWORD="secret").stdout)["services"]


def test_there_is_no_default_password():
    assert "Set POSTGRES_PASSWORD" in read_compose().stderr


def test_only_the_proxy_is_published_and_all_that_stays_up_is_health_checked(services):
    assert [name for name, service in services.items() if service.get("ports")] == ["proxy"]
    assert all(service.get("healthcheck") for service in services.values() if service["restart"] != "no")


def test_workers_are_kept_from_the_database_and_the_dashboard(services):
    for other in ("postgres", "dashboard", "collect"):
        assert not services["worker"]["networks"].keys() & services[other]["networks"].keys()
    assert "secret" not in json.dumps(services["worker"])


def test_each_command_is_one_that_callgauge_takes(services):
    commands = [
        words[1:] for each in services.values() if (words := each.get("command")) and words[0] == "callgauge"
    ]
    parsed = [main.commands[name].make_context(name, words).info_name for name, *words in commands]
    assert sorted(parsed) == ["collect", "dashboard", "migrate", "scheduler", "worker"]
