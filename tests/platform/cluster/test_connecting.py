import stat

import pytest
from distributed import Client, LocalCluster

from callgauge import CallgaugeError, Home, ingest_study, run_experiment
from callgauge.cluster.certificates import make_certificates
from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.settings import parse_endpoint
from callgauge_workers.on_dask import Batch
from callgauge_workers.readiness import Requirements, installed_versions, require_ready
from callgauge_workers.tasks import DescribeFile
from study_folders import write_rated_calls


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=1, processes=False, protocol="tcp", host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


def test_a_run_takes_any_client(sqlite_home, tmp_path, client):
    ingest_study(sqlite_home, write_rated_calls(tmp_path / "study", callers=9, seconds=0.5))
    found = run_experiment(
        sqlite_home, client=client, features="emobase2010", learner="svc", role="expert", folds=3
    )
    assert found.results["accuracy"].tolist() == [1, 1, 1]


def test_a_worker_that_was_not_there_for_the_check_refuses_work_that_it_is_unfit_for(client):
    batch = Batch([DescribeFile("any.wav", "emobase", None)], Requirements((("av", "1.0"),)))
    with pytest.raises(CallgaugeError, match=r"The worker 0 is not ready\. It has av"):
        client.submit(batch).result()


def test_a_worker_with_another_folder_at_the_stores_path_is_not_ready(tmp_path):
    with pytest.raises(CallgaugeError, match="does not see the coordinator's files"):
        require_ready(Requirements(installed_versions(), str(tmp_path), "scratch/check-1"))


def test_a_worker_that_can_get_no_model_is_not_ready(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CALLGAUGE_MODELS", str(tmp_path / "file"))
    with pytest.raises(CallgaugeError, match="model cannot be saved"):
        require_ready(Requirements(installed_versions(), feature_sets=("embedding",)))


def test_the_local_cluster_admits_only_its_own_process():
    with choose_cluster(None, 1).connect() as client:
        assert client.scheduler.address.startswith("tls://127.0.0.1:")
        assert client.security.require_encryption


@pytest.mark.parametrize(
    ("address", "certified", "meant"),
    [
        ("localhost", False, "tcp://localhost:8786"),
        ("tcp://[::1]:9000", False, "tcp://[::1]:9000"),
        (" scheduler.invalid:9000 ", True, "tls://scheduler.invalid:9000"),
        ("tcp://scheduler.invalid", True, "tls://scheduler.invalid:8786"),
    ],
)
def test_a_certificate_means_tls(tmp_path, address, certified, meant):
    certificate = make_certificates(tmp_path)["client"] if certified else None
    assert str(parse_endpoint(address, certificate)) == meant


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("scheduler.invalid", "needs mutual TLS"),
        ("tls://localhost", "needs a certificate"),
        ("localhost:port", "not a scheduler's address"),
        ("http://localhost", "not a scheduler's address"),
    ],
)
def test_an_address_that_cannot_be_used_is_refused_before_any_connection(address, message):
    with pytest.raises(CallgaugeError, match=message):
        choose_cluster(None, None, Home(scheduler=address))


def test_certificates_are_private_and_never_replaced(cli, tmp_path):
    assert cli("certificates", tmp_path / "made").exit_code == 0
    made = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (tmp_path / "made").iterdir()}
    assert made == dict.fromkeys(("scheduler.pem", "worker.pem", "client.pem"), 0o600)
    assert "Name a new folder" in cli("certificates", tmp_path / "made").stderr


def test_a_certificate_that_is_missing_wrong_or_expired_is_named(tmp_path):
    (tmp_path / "notes.pem").write_text("notes")
    expired = make_certificates(tmp_path, days=0)["client"]
    for path, message in (
        (tmp_path / "none.pem", "cannot be read"),
        (tmp_path / "notes.pem", "does not hold"),
        (expired, "expired on"),
    ):
        with pytest.raises(CallgaugeError, match=f"{path.name} {message}"):
            parse_endpoint("localhost", path)
