"""Downloads from a server on this machine that misbehaves as real ones do."""

import gzip
import io
import threading
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from urllib3.util import retry

from callgauge.ingest import fetching
from callgauge.ingest.tables.links import without_secrets
from callgauge_workers.errors import MediaError
from stored_study import everything
from study_folders import write_study, write_wav


class Scripted(BaseHTTPRequestHandler):
    """Gives the server's ``answers`` in turn, and the last one again and again."""

    def do_GET(self):
        self.server.requests.append((self.path, self.headers["Authorization"]))
        answers = self.server.answers
        status, headers, body = answers.pop(0) if answers[1:] else answers[0]
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Scripted) as mock:
        mock.requests, mock.host = [], f"127.0.0.1:{mock.server_port}"
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def waits(monkeypatch):
    asked = []
    monkeypatch.setattr(retry, "time", type("Clock", (), {"sleep": asked.append}))
    return asked


def downloaded(server, *answers):
    server.answers, target = list(answers), io.BytesIO()
    fetching.download(f"http://{server.host}/a.wav", target, may_be_private=True)
    return target.getvalue()


def test_a_busy_server_is_asked_again_when_it_says(server, waits):
    cut_short = (200, {"Content-Length": 99}, b"the first try")
    answers = [(429, {"Retry-After": 7}, b""), (503, {}, b""), cut_short, (200, {}, b"sound")]
    assert downloaded(server, *answers) == b"sound"
    assert waits == [7, 1, 2]


@pytest.mark.parametrize(("status", "tries"), [(503, 5), (404, 1)])
def test_a_lasting_failure_is_given_up_on(server, waits, status, tries):
    with pytest.raises(MediaError, match=f"answered {status}"):
        downloaded(server, (status, {"Retry-After": 86_400}, b""))
    assert (len(server.requests), waits) == (tries, [60] * (tries - 1))


def test_gzip_is_decoded_within_the_limit(server, monkeypatch):
    monkeypatch.setattr(fetching, "MAX_MEGABYTES", 1)
    assert downloaded(server, (200, {"Content-Encoding": "gzip"}, gzip.compress(b"sound"))) == b"sound"
    with pytest.raises(MediaError, match="larger than 1 MB"):
        downloaded(server, (200, {"Content-Encoding": "gzip"}, gzip.compress(bytes(5 * 10**6))))


def test_secrets_go_to_the_server_and_nowhere_else(cli, sqlite_home, server, tmp_path):
    sound = write_wav(tmp_path / "a.wav").read_bytes()
    url = f"http://me:SECRET%21@{server.host}/a.wav?X-Amz-Date=1&X-Amz-Signature=SECRET"
    folder = write_study(tmp_path / "s", calls=[{"call_id": "c1", "recording": url, "page": url}])
    server.answers = [(403, {}, b""), (200, {}, sound)]
    refused, fetched = (cli("ingest", folder, "--fetch", "--json").output for _ in range(2))
    assert "answered 403" in refused
    assert '"calls_without_recordings": []' in fetched
    assert set(server.requests) == {
        (url[url.index("/a.wav") :], f"Basic {b64encode(b'me:SECRET!').decode()}")
    }
    assert "SECRET" not in refused + fetched + str(everything(sqlite_home))


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("https://h/c.wav?sv=2024&se=2026&sp=r&sig=S%3D#t=5", "https://h/c.wav#t=5"),
        ("https://h/c.wav?AWSAccessKeyId=S&Expires=1&Signature=S&versionId=2", "https://h/c.wav?versionId=2"),
        ("https://h/o/a%2Fc.wav?alt=media&amp;token=S", "https://h/o/a%2Fc.wav"),
        ("https://u:S@S@h/get?id=5&api_key=S", "https://h/get?id=5"),
        ("https://h/calls/812/audio?access_token=S", "https://h/calls/812/audio"),
        ("https://h/get?id=5&format=wav", "https://h/get?id=5&format=wav"),
        ("['https://h/a.wav?sig=S', 'https://h/b.wav?sig=S']", "['https://h/a.wav', 'https://h/b.wav']"),
        ("https://h/a.wav?sig=S,https://h/b.wav?sig=S", "https://h/a.wav,https://h/b.wav"),
    ],
)
def test_a_link_is_named_without_its_secrets(url, name):
    assert without_secrets(url, {}) == name


@pytest.mark.parametrize("service", ["https://h/v1/download?format=wav&", "https://h/audio.mp3?"])
def test_links_that_differ_only_in_their_token_stay_apart_where_it_names_the_file(service):
    one, other = (without_secrets(f"{service}token=SECRET{n}", {}) for n in (1, 2))
    assert one != other
    assert "SECRET" not in one + other
