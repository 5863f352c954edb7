import os
import signal
import socket
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "will not listen on 0.0.0.0"),
        (["--behind-proxy"], "go together"),
        (["--public-host", "team.example"], "go together"),
    ],
)
def test_the_dashboard_leaves_loopback_only_behind_a_proxy(cli, flags, message):
    result = cli("dashboard", *flags)
    assert result.exit_code == 1
    assert message in result.output


def test_a_port_in_use_is_named(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        result = cli("dashboard", "--port", port)
    assert f"port {port}: Address already in use" in result.output


def test_ctrl_c_stops_the_server_without_a_word(sqlite_home):
    with socket.create_server(("127.0.0.1", 0)) as trial:
        port = trial.getsockname()[1]
    with subprocess.Popen(
        [sys.executable, "-m", "callgauge", "dashboard", "--port", str(port)],
        env=os.environ | sqlite_home.environment(),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background would hand down an ignored Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as command:
        announcement = command.stderr.readline()
        os.killpg(command.pid, signal.SIGINT)
        # The server shares this stream, so it ends only once both are gone.
        assert command.stderr.read().strip() == ""
    assert f"http://127.0.0.1:{port}" in announcement
