import hashlib
import io
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from callgauge_workers.errors import CallgaugeError, Unavailable
from callgauge_workers.store import Store, recording_path


@pytest.fixture(params=["folder", "s3"])
def store(request, tmp_path):
    return Store(request.getfixturevalue("s3").new_store() if request.param == "s3" else str(tmp_path))


class Breaking(io.BytesIO):
    def read(self, size=-1):
        if self.tell():
            raise OSError("the share went away")
        return super().read(size)


def test_what_is_written_is_listed_read_and_deleted(store):
    store.write_array("features/a/b.npy", np.arange(3))
    assert store.read_array("features/a/b.npy").tolist() == [0, 1, 2]
    assert (store.names("features"), store.files("features")) == (["a"], {"features/a/b.npy": 152})
    assert abs(datetime.now(UTC) - store.modified("features/a/b.npy")) < timedelta(minutes=5)
    store.delete("features/a")
    assert (store.exists("features/a/b.npy"), store.files("features")) == (False, {})
    with pytest.raises(FileNotFoundError):
        store.open("features/a/b.npy")


def test_a_large_recording_appears_whole_or_not_at_all(store):
    content = np.random.default_rng(0).bytes(20 << 20)
    sha256 = hashlib.sha256(content).hexdigest()
    with pytest.raises(Unavailable):
        store.write(recording_path(sha256), Breaking(content))
    assert not store.add_recording(io.BytesIO(content[1:]), expected=sha256)
    assert store.files("recordings") == {}
    assert store.add_recording(io.BytesIO(content), expected=sha256)
    with store.open(recording_path(sha256)) as file:
        assert file.read() == content


def test_a_password_in_the_url_is_refused_and_not_shown():
    with pytest.raises(CallgaugeError, match="AWS_SECRET_ACCESS_KEY") as raised:
        Store("s3://key:hunter2@bucket/folder")
    assert "hunter2" not in str(raised.value)
