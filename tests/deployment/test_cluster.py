"""The topology of compose.yaml as processes: PostgreSQL, S3, a scheduler with TLS, and two workers."""

import os
import signal
import socket
import ssl
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest
import sqlalchemy as sa

from callgauge import CallgaugeError, Home, check_workers, ingest_study, list_runs, run_experiment
from callgauge.cluster import checking
from callgauge.cluster.certificates import make_certificates
from callgauge.db.tables.runs import cells, features, predictions
from callgauge.db.tables.studies import calls, recordings
from processes import Postgres, Process, callgauge, free_port, wait_until
from study_folders import write_rated_calls

SETTINGS = {"features": "emobase2010", "learner": ("svc", "forest", "tree"), "role": "expert", "folds": 3}
WORDS = "run --features emobase2010 --learner svc --learner forest --learner tree --role expert --folds 3"
# A study this small would otherwise travel as one batch, and have no middle.
ONE_TASK_A_BATCH = (
    "from callgauge import cli; from callgauge.cluster import pool; pool._BATCH_SECONDS = 0; cli.main()"
)


class Topology:
    def __init__(self, folder, s3):
        self.folder, self.s3, self.postgres = folder, s3, Postgres()
        self.certificates = make_certificates(folder / "certificates")
        self.port = free_port()
        self.gates = folder / "gates"
        self.gates.mkdir()
        self.scheduler = self.member("scheduler", "scheduler", "--port", self.port)
        self.workers = [self.worker(name) for name in ("a", "b")]

    def member(self, name, role, *words, **environment):
        own = self.folder / name
        places = {"CALLGAUGE_MODELS": own / "models", "TMPDIR": own}
        return callgauge(
            own, role, *words, CALLGAUGE_CERTIFICATE=self.certificates[role], **places, **environment
        )

    def worker(self, name, **environment):
        preload = repr([str(Path(__file__).with_name("gated_worker.py"))])
        gated = {"DASK_DISTRIBUTED__WORKER__PRELOAD": preload, "TEST_GATES": self.gates}
        return self.member(name, "worker", f"127.0.0.1:{self.port}", "--workers", 1, **gated, **environment)

    def home(self, folder, **changes):
        settings = {
            "database_url": self.postgres.new_database(),
            "store_url": self.s3.new_store(),
            "scheduler": f"127.0.0.1:{self.port}",
            "certificate": self.certificates["client"],
        }
        return Home(folder, **settings | changes)

    def work_done(self):
        return Counter((self.gates / "work").read_text().split())


@pytest.fixture(scope="module")
def running(tmp_path_factory, s3):
    topology = Topology(tmp_path_factory.mktemp("topology"), s3)
    yield topology
    for each in (*topology.workers, topology.scheduler):
        each.kill()
    topology.postgres.remove()


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return write_rated_calls(tmp_path_factory.mktemp("study"), callers=9, seconds=0.5)


def predicted(home):
    with home.reading() as connection:
        return connection.execute(sa.select(predictions).order_by(*predictions.primary_key)).all()


@pytest.fixture(scope="module")
def on_a_laptop(study, tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("laptop"))
    ingest_study(home, study)
    run_experiment(home, **SETTINGS)
    assert len(predicted(home)) == 3 * 18
    return predicted(home)


@pytest.fixture
def team(running, study, tmp_path):
    """A home with the study in it, and both workers ready."""
    for left in running.gates.iterdir():
        left.unlink()
    home = running.home(tmp_path / "home")
    ingest_study(home, study)
    wait_until(lambda: running.scheduler.log.count("is at") and len(check_workers(home)) == 2, "two workers")
    yield home
    home.engine.dispose()


def start_run(home, folder):
    return Process(folder, [sys.executable, "-c", ONE_TASK_A_BATCH, *WORDS.split()], home.environment())


def test_workers_that_share_no_folder_give_the_laptops_predictions(running, team, on_a_laptop):
    run_experiment(team, **SETTINGS)
    assert predicted(team) == on_a_laptop
    assert list(running.folder.rglob("*.npy")) == list(team.path.rglob("*.npy")) == []
    assert team.store.files("scratch") == {}


def kill_worker(running, run, holder):
    os.kill(holder, signal.SIGKILL)


def kill_workers_machine(running, run, holder):
    machine = next(each for each in running.workers if holder in [process.pid for process in each.family])
    machine.kill()
    machine.start()


def kill_scheduler(running, run, holder):
    running.scheduler.kill()
    running.scheduler.start()


def kill_coordinator(running, run, holder):
    run.kill()
    run.start()


def press_ctrl_c(running, run, holder):
    os.killpg(run.popen.pid, signal.SIGINT)
    assert run.wait() == 1
    run.start()


def restart_postgresql(running, run, holder):
    running.postgres.stop()
    return running.postgres.start


def fill_store(running, run, holder):
    running.s3.is_full = True
    return lambda: setattr(running.s3, "is_full", False)


def stop_store(running, run, holder):
    running.s3.stop()
    return running.s3.start


@pytest.mark.parametrize(
    "fault",
    [
        *(kill_worker, kill_workers_machine, kill_scheduler, kill_coordinator, press_ctrl_c),
        *(restart_postgresql, fill_store, stop_store),
    ],
)
def test_a_fault_while_extracting_and_again_while_fitting_changes_nothing(
    running, team, on_a_laptop, tmp_path, fault
):
    with team.reading() as connection:
        heard = sa.select(recordings.c.sha256).join(calls, calls.c.recording_id == recordings.c.id)
        last = connection.scalar(heard.where(calls.c.name == "c017"))
    finished = {
        last: sa.select(recordings.c.sha256).join(features),
        "tree": sa.select(cells.c.learner).where(cells.c.status == "done"),
    }
    for gate in finished:
        (running.gates / gate).touch()
    run, kept = start_run(team, tmp_path / "run"), Counter()
    for gate, query in finished.items():
        holds = running.gates / f"{gate}.holds"
        holder = int(wait_until(lambda holds=holds: holds.exists() and holds.read_text(), gate))
        names = wait_until(lambda query=query: stored(team, query), "finished work")
        kept += Counter({name: running.work_done()[name] for name in names})
        tries = run.log.count("Trying again")
        mend = fault(running, run, holder)
        (running.gates / gate).unlink()
        if mend:
            try:
                # Fitting writes nothing to the store, so it goes on when that is full.
                if (fault, gate) != (fill_store, "tree"):
                    run.says("Trying again", tries + 1)
            finally:
                mend()
    assert run.wait() == 0, run.log
    assert "Traceback" not in run.log
    assert predicted(team) == on_a_laptop
    assert list_runs(team)["status"].tolist() == ["finished"]
    assert {name: running.work_done()[name] for name in kept} == kept


def stored(home, query):
    with home.reading() as connection:
        return connection.scalars(query).all()


def test_a_client_without_the_certificate_is_not_served(running, team, tmp_path):
    anonymous = ssl.create_default_context(cafile=running.certificates["client"])
    anonymous.check_hostname = False
    anonymous.verify_flags &= ~ssl.VERIFY_X509_STRICT
    plain = socket.create_connection(("127.0.0.1", running.port), timeout=30)
    # A member is greeted as soon as it has connected.
    with suppress(ssl.SSLError, ConnectionError), anonymous.wrap_socket(plain) as secured:
        assert secured.recv(1) == b""
    running.scheduler.says("PEER_DID_NOT_RETURN_A_CERTIFICATE")
    stranger = make_certificates(tmp_path / "other")["client"]
    with pytest.raises(CallgaugeError, match="No secure connection"):
        check_workers(running.home(tmp_path / "stranger", certificate=stranger))
    with pytest.raises(CallgaugeError, match="Cannot reach the scheduler"):
        check_workers(running.home(tmp_path / "plain", certificate=None))


def test_members_of_a_cluster_on_loopback_listen_nowhere_else(running, team):
    family = [process for member in (running.scheduler, *running.workers) for process in member.family]
    sockets = [each for process in family for each in process.net_connections() if each.status == "LISTEN"]
    assert {each.laddr.ip for each in sockets} == {"127.0.0.1"}


def test_a_worker_that_cannot_reach_the_store_is_named_and_leaves_on_sigterm(running, team):
    astray = running.worker("astray", AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}")
    try:
        astray.says("has joined")
        checked = check_workers(team).dropna()
        assert checked["worker"].tolist() == [f"{socket.gethostname()}-{astray.popen.pid}-1"]
        assert "Cannot use the store" in checked["fault"].iloc[0]
        astray.popen.terminate()
        assert astray.wait() == 0
        assert "Traceback" not in astray.log
    finally:
        astray.kill()


def test_other_versions_stop_a_run_before_any_work(running, team, monkeypatch):
    monkeypatch.setattr(checking, "installed_versions", lambda: (("scikit-learn", "0.1"),))
    with pytest.raises(CallgaugeError, match=r"The worker \S+ is not ready. It has scikit-learn .* has 0\.1"):
        run_experiment(team, **SETTINGS)
    assert not (running.gates / "work").exists()
