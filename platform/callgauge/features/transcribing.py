"""Recognises the words of the turns that have none."""

import logging
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd
import sqlalchemy as sa

from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.pool import Job, Pool
from callgauge.db.frames import chunks
from callgauge.db.tables.speech import call_words, transcribed_calls
from callgauge.db.tables.studies import calls, recordings
from callgauge.digests import digest
from callgauge.features.detections import Detector, detect
from callgauge.features.detector_models import prepare_recogniser
from callgauge.features.turn_detection import ensure_parties, log_parties
from callgauge.home import Home
from callgauge.progress import Progress, no_progress
from callgauge.study.calls import PLAYABLE, Call, load_calls
from callgauge.study.detected import load_words
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.staleness import mark_calls_changed, mark_estimates_stale
from callgauge.study.studies import find_study, touch_study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.speech.sizes import MODELS_OF_SIZE, RECOGNISER, models_to_transcribe
from callgauge_workers.speech.tasks import DetectLanguage, Transcribe
from callgauge_workers.tasks import Failed

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")

_CALLS_AT_ONCE = 1_000
_LANGUAGE_SAMPLE = 16


def transcribe(
    home: Home,
    *,
    size: Literal["tiny", "base", "small"] = "base",
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> pd.DataFrame:
    """Recognise and store the words of each recorded turn that has none. Given words are left alone.

    Args:
        size: The size of the Whisper model.
        home, study, filters, workers, client, progress: See ``help(callgauge)``.

    Returns:
        A row for each such call: ``call_id``, ``language``, and how many ``turns`` and ``words`` were
        recognised. Work that was done before is not repeated.

    Example:
        >>> transcribe(home).empty  # This study came with its words.
        True
    """
    if size not in MODELS_OF_SIZE:
        raise CallgaugeError(f"There is no size {size!r}. Choose from: {', '.join(MODELS_OF_SIZE)}.")
    with home.reading() as connection:
        found = find_study(connection, study)
        filters.check(connection, found.id)
    chosen = (calls.c.study_id == found.id, PLAYABLE, *filters.conditions())
    with Pool(choose_cluster(client, workers, home)) as pool:
        ensure_parties(home, found.id, pool, progress)
        log_parties(home, found.id)
        lacking = [call for call in _loaded(home, found.id, *chosen) if call.wordless]
        if lacking:
            prepare_recogniser(size)
        with home.writing() as connection:
            for chunk in chunks(call.id for call in lacking):
                connection.execute(transcribed_calls.delete().where(transcribed_calls.c.call_id.in_(chunk)))
                alive = sa.select(calls.c.id, sa.literal(size)).where(calls.c.id.in_(chunk))
                connection.execute(transcribed_calls.insert().from_select(["call_id", "size"], alive))
        ensure_words(home, found.id, pool, progress)
    rows = [_summary(call) for call in _loaded(home, found.id, *chosen) if call.recognised]
    if lacking and not rows:
        raise CallgaugeError("No recording could be transcribed. The warnings say why.")
    return pd.DataFrame(sorted(rows), columns=["call_id", "language", "turns", "words"])


def _summary(call: Call) -> tuple[str, str | None, int, int]:
    texts = [text for at in call.recognised if (text := call.turns[at].transcript)]
    return call.name, call.recognised_language, len(texts), sum(len(text.split()) for text in texts)


def has_recognised_words(home: Home, study_id: int) -> bool:
    of_study = (transcribed_calls.c.call_id == calls.c.id, calls.c.study_id == study_id)
    with home.reading() as connection:
        return bool(connection.scalar(sa.select(sa.exists().where(*of_study))))


def ensure_words(home: Home, study_id: int, pool: Pool, progress: Progress) -> None:
    """Bring the words of the calls that were transcribed up to date with their recordings and turns."""
    in_study = calls.c.study_id == study_id
    with home.reading() as connection:
        asked = sa.select(transcribed_calls).join(calls).where(in_study)
        if not (sizes := {row.call_id: row.size for row in connection.execute(asked)}):
            return
        stored = {key: (row.key, row.fingerprint) for key, row in load_words(connection, in_study).items()}
    wanted = [
        call
        for call in _loaded(home, study_id, calls.c.id.in_(sa.select(transcribed_calls.c.call_id)))
        if call.wordless
    ]
    undetected = {sizes[call.id] for call in wanted if not call.language}
    usual = {size: _usual_language(home, study_id, size, pool, progress) for size in sorted(undetected)}
    jobs = [_job(home, call, sizes[call.id], usual) for call in wanted]
    if not (jobs := [job for job in jobs if stored.get(job.tag[0].id) != (job.tag[0].words_key, job.tag[1])]):
        return
    models = [model for size in {sizes[job.tag[0].id] for job in jobs} for model in prepare_recogniser(size)]
    done = 0
    progress("Transcribing", 0, len(jobs))
    for batch in pool.map(jobs, models=models):
        _store(home, study_id, batch)
        done += len(batch)
        progress("Transcribing", done, len(jobs))


def _loaded(home: Home, study_id: int, *where: sa.ColumnElement[bool]) -> Iterator[Call]:
    with home.reading() as connection:
        ids = connection.scalars(sa.select(calls.c.id).where(calls.c.study_id == study_id, *where)).all()
    for chunk in chunks(ids, _CALLS_AT_ONCE):
        with home.reading() as connection:
            loaded = load_calls(connection, study_id, calls.c.id.in_(chunk))
        yield from loaded.values()


def _usual_language(home: Home, study_id: int, size: str, pool: Pool, progress: Progress) -> str | None:
    """The likeliest language in a fixed sample of the calls that do not name theirs."""
    unnamed = sa.select(calls.c.id).join(recordings, calls.c.recording_id == recordings.c.id)
    unnamed = unnamed.where(
        calls.c.study_id == study_id, calls.c.language.is_(None), recordings.c.channels > 0
    )
    with home.reading() as connection:
        ids = connection.scalars(unnamed.order_by(recordings.c.sha256).limit(_LANGUAGE_SAMPLE)).all()
    sample = [
        audio for call in _loaded(home, study_id, calls.c.id.in_(ids)) if (audio := call.recording("audio"))
    ]
    task = partial(DetectLanguage, size=size)
    detector = Detector(
        f"{RECOGNISER}-{size}-language", "Detecting the language", task, models_to_transcribe(size)
    )
    votes: Counter[str] = Counter()
    for shares in detect(home, detector, sample, pool, progress).values():
        votes.update({code: round(1000 * share) for code, share in (shares or {}).items()})
    return max(sorted(votes), key=votes.__getitem__, default=None)


def _job(home: Home, call: Call, size: str, usual: Mapping[str, str | None]) -> Job[tuple[Call, str]]:
    """Its tag has the call, and a digest of how it is recognised."""
    audio, spoken = call.recording("audio"), list(call.wordless.values())
    assert audio is not None
    languages = (call.language, None if call.language else usual[size])
    task = Transcribe(home.store_url, audio.sha256, spoken, size, *languages)
    return Job((call, digest(RECOGNISER, size, languages)), task, 0.3 + audio.duration / 30)


def _store(home: Home, study_id: int, batch: list[tuple[tuple[Call, str], Any]]) -> None:
    rows = {}
    for (call, fingerprint), result in batch:
        if isinstance(result, Failed):
            logger.warning("%s was not transcribed: %s", call.name, result.reason)
        elif audio := call.recording("audio"):
            keys = {
                "call_id": call.id,
                "recording_id": audio.id,
                "key": call.words_key,
                "fingerprint": fingerprint,
            }
            rows[call.id] = keys | {"language": result.language, "transcript": "\n".join(result.texts)}
    with home.writing() as connection:
        touch_study(connection, study_id)
        # A call may have been removed, or given another recording, since it was read.
        links = sa.select(*calls.c["id", "recording_id", "video_id"]).where(calls.c.id.in_(rows))
        alive = [rows[key] for key, *ids in connection.execute(links) if rows[key]["recording_id"] in ids]
        replaced = call_words.delete().where(call_words.c.call_id.in_(rows)).returning(call_words.c.call_id)
        redone = connection.scalars(replaced).all()
        mark_calls_changed(connection, redone, "its calls were transcribed again")
        mark_estimates_stale(connection, redone)
        if alive:
            connection.execute(call_words.insert(), alive)
