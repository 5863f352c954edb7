import io
import os
import zipfile

import pytest

from callgauge.ingest.uploads import staging
from callgauge.ingest.uploads.staging import stage_upload
from callgauge_workers.errors import CallgaugeError


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def test_a_batch_and_a_zip_of_recordings_land_in_one_folder(sqlite_home):
    recordings = zipped({"audio/a.wav": "A", "__MACOSX/audio/._a.wav": "x", "audio/.DS_Store": "x"})
    folder = stage_upload(sqlite_home, [("Batch_1.csv", io.BytesIO(b"B")), ("audio.ZIP", recordings)])
    assert folder.parent == sqlite_home.path / "uploads"
    assert files_in(folder) == {"Batch_1.csv": b"B", "audio/a.wav": b"A"}


def test_a_zipped_study_folder_is_unwrapped(sqlite_home):
    study = zipped({"pilot/study.toml": "T", "pilot/audio/a.wav": "A"})
    assert files_in(stage_upload(sqlite_home, [("pilot.zip", study)])) == {
        "study.toml": b"T",
        "audio/a.wav": b"A",
    }


@pytest.mark.parametrize(
    "name", ["../out.csv", "a/../../out.csv", "..\\out.csv", "C:out.csv", "a\nb", "{}/out.csv"]
)
def test_no_name_leads_out_of_the_upload(sqlite_home, tmp_path, name):
    name = name.format(tmp_path)
    for upload in ((name, io.BytesIO(b"x")), ("in.zip", zipped({name: "x"}))):
        with pytest.raises(CallgaugeError, match="not a plain name"):
            stage_upload(sqlite_home, [upload])
    assert files_in(tmp_path) == {}


def test_a_link_in_a_zip_becomes_a_plain_file(sqlite_home):
    link = zipfile.ZipInfo("a.wav")
    link.external_attr = 0o120777 << 16
    folder = stage_upload(sqlite_home, [("in.zip", zipped({link: "../../callgauge.db"}))])
    assert not (folder / "a.wav").is_symlink()


def test_an_upload_that_unpacks_too_far_is_refused_before_it_is_unpacked(sqlite_home, tmp_path, monkeypatch):
    monkeypatch.setattr(staging, "MOST_UNPACKED_MB", 1)
    with pytest.raises(CallgaugeError, match="may unpack to"):
        stage_upload(sqlite_home, [("in.zip", zipped({"a.wav": bytes(2_000_000)}))])
    assert files_in(tmp_path) == {}


def test_a_faulty_upload_is_named_and_leaves_nothing(sqlite_home, tmp_path):
    damaged = bytearray(zipped({"a.wav": "sound " * 50}).getvalue())
    damaged[40] ^= 0xFF
    faults = {
        "in.zip is not a whole zip": [("in.zip", io.BytesIO(b"PK"))],
        "a.wav cannot be unpacked": [("in.zip", io.BytesIO(damaged))],
        "a.wav twice": [("a.wav", io.BytesIO(b"1")), ("a.wav", io.BytesIO(b"2"))],
    }
    for message, files in faults.items():
        with pytest.raises(CallgaugeError, match=message):
            stage_upload(sqlite_home, files)
    assert files_in(tmp_path) == {}


def test_an_abandoned_upload_is_swept_by_a_later_one(sqlite_home):
    old, recent = (stage_upload(sqlite_home, [("a.csv", io.BytesIO(b"x"))]) for _ in range(2))
    os.utime(old, (0, 0))
    stage_upload(sqlite_home, [("a.csv", io.BytesIO(b"x"))])
    assert recent.exists()
    assert not old.exists()
