import tempfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from callgauge.ingest import fetching, ingest_study, intake
from callgauge_workers.errors import MediaError
from stored_study import stored
from study_folders import assignment, write_study, write_wav


@pytest.fixture
def server(tmp_path):
    write_wav(tmp_path / "served/a.wav")
    with HTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    ) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{mock.server_port}"
        mock.shutdown()


def test_broken_recordings_are_named_and_the_rest_are_loaded_once(sqlite_home, tmp_path, monkeypatch):
    names = ["good", "missing", "empty", "corrupt"]
    folder = write_study(
        tmp_path / "s", calls=[{"call_id": name, "recording": f"{name}.wav"} for name in names]
    )
    write_wav(folder / "good.wav")
    (folder / "empty.wav").touch()
    (folder / "corrupt.wav").write_text("not sound")
    report = ingest_study(sqlite_home, folder)
    assert [failure["recording"] for failure in report.failed_recordings] == [
        f"{name}.wav" for name in names[1:]
    ]
    assert len(sqlite_home.store.names("recordings/")) == 1

    probed, probe = [], intake.probe_apart
    monkeypatch.setattr(intake, "probe_apart", lambda path: probed.append(path) or probe(path))
    write_wav(folder / "corrupt.wav", seed=1)
    assert ingest_study(sqlite_home, folder).changed["recordings"] == 1
    assert sorted(probed) == [str(folder / "corrupt.wav"), str(folder / "empty.wav")]


def test_urls_are_matched_by_name_later_and_stay_matched(sqlite_home, tmp_path):
    urls = [
        "https://a.invalid/x/my%20call.wav?key=1",
        "https://a.invalid/old/2.wav",
        "https://a.invalid/new/2.wav",
    ]
    rows = [assignment(f"A{n}", "W1", url, 3) for n, url in enumerate(urls)]
    folder = write_study(tmp_path / "s", toml="caller_channel = 1", batch=rows)
    assert ingest_study(sqlite_home, folder).calls_without_recordings == urls
    write_wav(tmp_path / "later/my call.wav", channels=2)
    write_wav(tmp_path / "later/2.wav")
    assert (
        ingest_study(sqlite_home, folder, recordings=tmp_path / "later").calls_without_recordings == urls[1:]
    )
    assert not ingest_study(sqlite_home, folder).changes_anything
    assert stored(sqlite_home, "calls", "recording_id caller_channel")[0] == (1, 1)


def test_a_worker_reaches_no_file_outside_the_folder_and_no_private_address(sqlite_home, tmp_path, server):
    outside = tmp_path / "served/a.wav"
    names = ["../served/a.wav", str(outside), outside.as_uri(), f"{server}/a.wav"]
    folder = write_study(
        tmp_path / "s", batch=[assignment(f"A{n}", "W1", name, 3) for n, name in enumerate(names)]
    )
    report = ingest_study(sqlite_home, folder, fetch=True)
    assert report.calls_without_recordings == names
    assert "private address" in report.failed_recordings[-1]["reason"]
    assert ingest_study(sqlite_home, folder, fetch_private=True).calls_without_recordings == names[:-1]


def test_the_owners_table_may_point_anywhere_unless_it_is_confined(sqlite_home, tmp_path, server):
    names = ["../served/a.wav", f"{server}/a.wav", f"{server}/gone.wav"]
    folder = write_study(
        tmp_path / "s", calls=[{"call_id": f"c{n}", "recording": name} for n, name in enumerate(names)]
    )
    assert ingest_study(sqlite_home, folder, fetch=True, confined=True).added["recordings"] == 0
    report = ingest_study(sqlite_home, folder, fetch=True)
    assert report.calls_without_recordings == ["c2"]
    assert "404" in report.failed_recordings[0]["reason"]


@pytest.mark.parametrize(
    ("limit", "message"), [("MAX_MEGABYTES", "larger than"), ("MAX_SECONDS", "took over")]
)
def test_a_download_past_a_limit_is_dropped(server, monkeypatch, limit, message):
    monkeypatch.setattr(fetching, limit, 0)
    with tempfile.TemporaryFile() as file, pytest.raises(MediaError, match=message):
        fetching.download(f"{server}/a.wav", file, may_be_private=True)
