import socket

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
