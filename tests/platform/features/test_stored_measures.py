import pandas as pd
import pytest

from callgauge import Filters, call_measures, ingest_study
from callgauge.db.tables.measures import stored_measures
from callgauge.features import measuring
from callgauge.features.measure_summaries import measures_stamp
from callgauge.privacy.forgetting import forget_person
from callgauge.ratings.exclusions import exclude_rater
from callgauge.study.columns import further_columns
from study_folders import rating, turn, write_study, write_wav

CALLER = "A1B2C3D4E5F6G7"


@pytest.fixture
def ingest(home, tmp_path):
    def with_reply_at(start):
        calls = [
            {"call_id": "a", "task": "food", "caller_id": CALLER, "device": "phone"},
            {"call_id": "b", "task": "taxi", "caller_id": "other", "device": ""},
        ]
        turns = [turn(call, *each) for call in "ab" for each in (("caller", 0, 1), ("system", start, 9))]
        ingest_study(
            home, write_study(tmp_path / "s", calls=calls, turns=turns, ratings=[rating("a", "e1", 3)])
        )

    with_reply_at(2)
    return with_reply_at


def latencies(home, **options):
    return call_measures(home, **options)["system_latency_median"].tolist()


def test_measures_are_worked_out_once_and_again_only_when_turns_may_have_changed(home, ingest, monkeypatch):
    assert latencies(home, filters=Filters(tasks=("taxi",))) == [1]
    assert measures_stamp(home, "call") is None
    first = call_measures(home)
    exclude_rater(home, "e1", "asleep")
    with monkeypatch.context() as patched:
        patched.setattr(measuring, "measure_calls", None)
        pd.testing.assert_frame_equal(call_measures(home), first)
        assert latencies(home, filters=Filters(tasks=("taxi",))) == [1]
    ingest(4)
    assert latencies(home) == [3, 3]
    assert further_columns(home) == ["device"]


def test_what_was_measured_while_the_study_changed_is_not_stored(home, ingest):
    assert latencies(home, progress=lambda *_: ingest(4)) == [1, 1]
    assert measures_stamp(home, "call") is None
    assert latencies(home) == [3, 3]


def test_no_stored_measure_outlives_forgetting(home, ingest):
    call_measures(home), call_measures(home, level="turn")
    forget_person(home, CALLER)
    with home.reading() as connection:
        assert connection.execute(stored_measures.select()).all() == []
    assert call_measures(home)["call_id"].tolist() == ["b"]


def test_measuring_needs_a_download_only_where_turns_must_be_found(sqlite_home, tmp_path, monkeypatch):
    monkeypatch.setenv("CALLGAUGE_MODELS", str(tmp_path / "models"))
    for name, turns in (("given", {"turns": [turn("a", "caller", 0, 0.2)]}), ("bare", {})):
        write_wav(tmp_path / name / "a.wav")
        calls = [{"call_id": "a", "recording": "a.wav"}]
        ingest_study(sqlite_home, write_study(tmp_path / name, name=name, calls=calls, **turns))
    assert measuring.models_to_fetch(sqlite_home, study="given") == []
    assert "silero-vad" in measuring.models_to_fetch(sqlite_home, study="bare")
