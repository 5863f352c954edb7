import hashlib
import logging
import shutil
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from callgauge_workers.errors import CallgaugeError
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.pretrained import MODELS, Model, is_present, locate, sources
from callgauge_workers.pretrained.sources import Wheel

WEIGHTS = b"some weights"
TOY = Model("Nobody", "MIT", 3, (), Wheel("toy==1.0"), {"toy/net.bin": hashlib.sha256(WEIGHTS).hexdigest()})


class Counted:
    def __init__(self, content=WEIGHTS):
        self.content, self.downloads = content, 0

    def download(self, members, folder):
        self.downloads += 1
        time.sleep(0.1)
        (folder / "toy").mkdir()
        (folder / members[0]).write_bytes(self.content)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CALLGAUGE_MODELS", str(tmp_path / "models"))
    monkeypatch.setitem(MODELS, "toy", TOY)
    return tmp_path / "models"


@pytest.fixture
def index(tmp_path, monkeypatch):
    """An empty folder of wheels, which is all that pip or uv may look at."""
    wheels = tmp_path / "wheels"
    wheels.mkdir()
    for client in ("PIP", "UV"):
        monkeypatch.setenv(f"{client}_FIND_LINKS", str(wheels))
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")
    monkeypatch.setenv("UV_NO_CACHE", "1")
    return wheels


@pytest.mark.parametrize("client", ["pip", "uv"])
def test_a_model_is_taken_from_a_wheel_built_for_linux(folder, index, client, monkeypatch, caplog):
    monkeypatch.setenv("PIP_USER", "1")
    if client == "uv":
        if not shutil.which("uv"):
            pytest.skip("uv is not installed")
        monkeypatch.setattr(sources, "find_spec", lambda _: None)
    with zipfile.ZipFile(index / "toy-1.0-cp311-cp311-manylinux_2_28_x86_64.whl", "w") as wheel:
        wheel.writestr("toy/net.bin", WEIGHTS)
        wheel.writestr("toy/__init__.py", "")
        wheel.writestr("toy-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: toy\nVersion: 1.0\n")
        wheel.writestr("toy-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: false\n")
        wheel.writestr("toy-1.0.dist-info/RECORD", "")
    monkeypatch.setattr(logging.getLogger("callgauge"), "handlers", [caplog.handler])
    with caplog.at_level(logging.INFO, "callgauge"):
        found = locate("toy")
    assert {path.name: path.read_bytes() for path in found.iterdir()} == {"net.bin": WEIGHTS}
    assert "toy model (3 MB)" in caplog.text


def test_offline_the_message_says_what_to_do(folder, index):
    with pytest.raises(CallgaugeError, match=r"callgauge models fetch toy.*CALLGAUGE_MODELS"):
        locate("toy")
    assert not is_present("toy")


def test_a_folder_filled_ahead_needs_no_network(folder, index):
    (folder / "toy").mkdir(parents=True)
    (folder / "toy" / "net.bin").write_bytes(WEIGHTS)
    assert locate("toy") == folder / "toy"


def test_a_file_with_another_hash_is_refused_and_not_kept(folder):
    MODELS["toy"] = replace(TOY, source=Counted(b"other weights"))
    with pytest.raises(CallgaugeError, match="SHA-256"):
        locate("toy")
    assert not list(folder.rglob("*.bin"))


def test_many_asking_at_once_download_once_over_what_a_killed_download_left(folder):
    (folder / ".toy.partial" / "downloaded").mkdir(parents=True)
    MODELS["toy"] = replace(TOY, source=Counted())
    with ThreadPoolExecutor(4) as pool:
        contents = set(pool.map(lambda _: (locate("toy") / "net.bin").read_bytes(), range(4)))
    assert (contents, MODELS["toy"].source.downloads) == ({WEIGHTS}, 1)


def test_a_folder_that_cannot_be_written_is_named(folder):
    folder.touch()
    with pytest.raises(CallgaugeError, match="Set CALLGAUGE_MODELS"):
        locate("toy")


def test_each_model_lists_the_feature_sets_that_use_it():
    for name, model in MODELS.items():
        users = {each for each in FEATURE_SETS.names() if name in FEATURE_SETS[each].models}
        assert set(model.used_by) & set(FEATURE_SETS.names()) == users
        assert model.used_by
