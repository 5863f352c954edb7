"""Finds who speaks when, and on which channel, in the calls whose study does not say."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import sqlalchemy as sa

from callgauge.cluster.pool import Pool
from callgauge.db.frames import chunks
from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.speech import call_parties
from callgauge.db.tables.studies import calls
from callgauge.features.detections import Detector, detect
from callgauge.features.detector_models import DetectorMissing
from callgauge.features.unknown_parties import LACKS_CHANNEL, NEEDS_PARTIES, count_calls, may_have_two_parties
from callgauge.home import Home
from callgauge.progress import Progress, no_progress
from callgauge.study.calls import Call, Recording, load_calls
from callgauge.study.detected import (
    PARTIES_OF_CALL,
    DetectedParties,
    describe_parties,
    in_words,
    load_parties,
)
from callgauge.study.staleness import mark_calls_changed, mark_estimates_stale
from callgauge.study.studies import find_study, touch_study
from callgauge_workers.errors import MediaError
from callgauge_workers.speech.first_words import LISTENER, LISTENER_MODELS, scores_in_transcript
from callgauge_workers.speech.parties import CLIP_SECONDS, DETECTOR, Basis, Detection, Parties
from callgauge_workers.speech.roles import Evidence, assign_roles
from callgauge_workers.speech.sizes import has_recogniser
from callgauge_workers.speech.tasks import FindVoices, ScoreFirstWords
from callgauge_workers.speech.turns import DETECTOR_MODELS

logger = logging.getLogger("callgauge")

_VOICES = Detector(DETECTOR, "Finding who speaks when", FindVoices, DETECTOR_MODELS)
_HEARD_AT_INGEST, _SECONDS_AT_INGEST = 24, 1800
_STEREO_CALLS_LISTENED_TO = 24
"""Enough to show which channel a study's recorder gives the system."""


class _Recorded(NamedTuple):
    call: Call
    audio: Recording


def ensure_parties(home: Home, study_id: int, pool: Pool, progress: Progress, *, clips: bool = True) -> bool:
    """Bring a study's detected parties and turns up to date. Whatever reads its sound calls this first.

    Without ``clips``, short recordings of one channel are left, since they are heard whole in any case.
    Returns False if some call should be listened to again. Raises ``DetectorMissing``.
    """
    with home.reading() as connection:
        is_longer = may_have_two_parties(connection, study_id)
        is_clip = NEEDS_PARTIES & ~is_longer
        clip_count = count_calls(connection, study_id, is_clip)
    found, is_whole = _parties(home, _recorded(home, study_id, is_longer), clip_count, pool, progress)
    _settle(home, study_id, found)
    if not clips:
        # One that was taken for a dialog before the study became one of clips must not stay so.
        is_clip &= sa.exists().where(PARTIES_OF_CALL, call_parties.c.system_turns > 0).correlate(calls)
    _settle(home, study_id, _clip_parties(home, _recorded(home, study_id, is_clip), pool, progress))
    return is_whole


def log_parties(home: Home, study_id: int) -> None:
    """Say how it was decided who is who."""
    with home.reading() as connection:
        for sentence in describe_parties(connection, calls.c.study_id == study_id):
            logger.info(sentence)


def propose_channels(home: Home, study: str, progress: Progress = no_progress) -> list[str]:
    """Sentences on the caller's channel in a study that sets none, from a sample of its calls."""
    with home.reading() as connection:
        study_id = find_study(connection, study).id
        if not connection.scalar(sa.select(sa.exists().where(calls.c.study_id == study_id, LACKS_CHANNEL))):
            return []
        is_longer = may_have_two_parties(connection, study_id)
    unsettled = sorted(_recorded(home, study_id, is_longer), key=lambda each: each.audio.channels == 1)
    sample, seconds = [], 0.0
    for each in unsettled[:_HEARD_AT_INGEST]:
        if seconds + each.audio.duration <= _SECONDS_AT_INGEST:
            sample.append(each)
            seconds += each.audio.duration
    if sample and all(_is_as_mono(home, each.audio) for each in sample):
        return []
    try:
        found, _ = _parties(home, sample, 0, Pool(), progress)
    except DetectorMissing as error:
        return [f"Set caller_channel if the stereo recordings have a party on each channel. {error}"]
    sentences = in_words((each.basis, each.track("caller")) for _, each in found if "system" in each.speakers)
    if len(sample) < len(unsettled) and (sentences or not sample):
        sentences.append(
            f"That is from {len(sample)} of {len(unsettled):,} calls. Who is who in each is decided when the "
            "study is first measured or run."
            if sample
            else "The caller's channel is decided when the study is first measured or run."
        )
    return sentences


def _is_as_mono(home: Home, audio: Recording) -> bool:
    """Whether it leaves no channel to choose."""
    from callgauge_workers.media.stereo import is_dual_mono  # It loads FFmpeg.

    with suppress(MediaError, OSError), home.store.open_recording(audio.sha256) as source:
        return audio.channels == 1 or is_dual_mono(source)
    return False


def _recorded(home: Home, study_id: int, which: sa.ColumnElement[bool]) -> list[_Recorded]:
    """In an order that does not depend on how they were ingested."""
    with home.reading() as connection:
        loaded = load_calls(connection, study_id, which, detected=False).values()
    found = (_Recorded(call, audio) for call in loaded if (audio := call.recording("audio")))
    return sorted(found, key=lambda each: (each.audio.sha256, each.call.name))


def _hear(
    home: Home, recorded: Sequence[_Recorded], pool: Pool, progress: Progress
) -> tuple[list[_Recorded], list[Detection]]:
    """Those whose recordings can be read, and the voices in each."""
    is_all_brief = all(audio.channels == 1 and audio.duration < CLIP_SECONDS for _, audio in recorded)
    detector = _VOICES._replace(models=DETECTOR_MODELS[:1]) if is_all_brief else _VOICES
    results = detect(home, detector, [each.audio for each in recorded], pool, progress)
    heard = [each for each in recorded if results.get(each.audio.id)]
    return heard, [Detection.from_json(results[each.audio.id]) for each in heard]


def _clip_parties(
    home: Home, recorded: Sequence[_Recorded], pool: Pool, progress: Progress
) -> list[tuple[_Recorded, Parties]]:
    """Each is one speaker's, as it is for a run that never listened."""
    heard, detections = _hear(home, recorded, pool, progress)
    alone = (
        _evidence(each.call, found._replace(separation=None))
        for each, found in zip(heard, detections, strict=True)
    )
    return list(zip(heard, assign_roles(list(alone)), strict=True))


def _parties(
    home: Home, recorded: Sequence[_Recorded], clips: int, pool: Pool, progress: Progress
) -> tuple[list[tuple[_Recorded, Parties]], bool]:
    """Each call's parties, and whether every call whose words might tell could be listened to."""
    heard, detections = _hear(home, recorded, pool, progress)
    evidence = [_evidence(each.call, found) for each, found in zip(heard, detections, strict=True)]
    parties, is_whole = assign_roles(evidence, clips=clips), True
    unread = [at for at, each in enumerate(evidence) if not each.word_scores] if has_recogniser() else []
    sample = [at for at in unread if parties[at].basis is Basis.OPENING][:_STEREO_CALLS_LISTENED_TO]
    # What is heard may show a usual channel, and so put more calls in doubt.
    while doubtful := {*sample, *(at for at in unread if _is_doubtful(parties[at]))}:
        wanted = {heard[at].audio: evidence[at].detection for at in sorted(doubtful)}
        scores = _listen(home, wanted, pool, progress)
        is_whole &= all(audio.id in scores for audio in wanted)
        for at in doubtful:
            evidence[at] = evidence[at]._replace(word_scores=scores.get(heard[at].audio.id) or ())
        parties = assign_roles(evidence, clips=clips)
        sample, unread = [], [at for at in unread if at not in doubtful]
    return list(zip(heard, parties, strict=True)), is_whole


def _is_doubtful(parties: Parties) -> bool:
    """Whether only a guess or a habit says who is who in a mix, or the channel contradicts who opens."""
    if parties.share_a_channel:
        return parties.basis in (Basis.GUESS, Basis.USUAL_OPENER)
    return parties.basis is Basis.USUAL_CHANNEL and "caller" in parties.speakers


def _evidence(call: Call, detection: Detection) -> Evidence:
    known = Evidence(detection, call.caller_channel, call.voices, call.caller)
    if call.says_who_speaks_when:
        return known._replace(turns=call.turns)
    if call.speakers_assumed and call.timetable.has_times:
        return known._replace(word_scores=scores_in_transcript(call.turns, detection))
    has_both = len({turn.speaker for turn in call.turns}) > 1
    return known._replace(opener=call.turns[0].speaker if has_both else None)


def _listen(
    home: Home, wanted: dict[Recording, Detection], pool: Pool, progress: Progress
) -> dict[int, list[int] | None]:
    """The scores of each recording's first words, by its id. One that is worth another try is left out."""
    by_hash = {audio.sha256: detection for audio, detection in wanted.items()}
    listener = Detector(
        f"{LISTENER}-{DETECTOR}",
        "Listening for who is who",
        lambda store, sha256: ScoreFirstWords(store, sha256, by_hash[sha256]),
        LISTENER_MODELS,
    )
    try:
        return detect(home, listener, wanted, pool, progress)
    except DetectorMissing as error:
        logger.warning("The calls' first words cannot help to tell who is who. %s", error)
        return {}


def _settle(home: Home, study_id: int, found: Sequence[tuple[_Recorded, Parties]]) -> None:
    if not found:
        return
    in_study = calls.c.study_id == study_id
    with home.reading() as connection:
        stored = load_parties(connection, in_study)
        of_turns = sa.select(ratings.c.call_id).join(
            call_parties, ratings.c.call_id == call_parties.c.call_id
        )
        rated = set(
            connection.scalars(of_turns.where(call_parties.c.basis.is_(None), ratings.c.speaker.is_not(None)))
        )
    changed = {}
    for each, parties in found:
        speaking = {"caller", *parties.speakers}
        new = DetectedParties(
            parties.basis, tuple(parties.turns), {who: parties.track(who) for who in sorted(speaking)}
        )
        old = stored.get(each.call.id)
        # Turns of an earlier release that were rated stay as rated, unless they took two people for one.
        is_kept = old and each.call.id in rated and (old.has_system or not new.has_system)
        if new != old and not is_kept:
            changed[each.call.id] = (each, new)
    if changed:
        with home.writing() as connection:
            _store(connection, study_id, changed)
            differing = [
                key for key, (_, new) in changed.items() if key in stored and stored[key].turns != new.turns
            ]
            mark_calls_changed(connection, differing, "the turns that are detected in its calls changed")
            mark_estimates_stale(connection, differing)


def _store(
    connection: sa.Connection, study_id: int, found: dict[int, tuple[_Recorded, DetectedParties]]
) -> None:
    touch_study(connection, study_id)
    for chunk in chunks(found):
        # A call may have been removed, or given another recording, since it was read.
        links = sa.select(*calls.c["id", "recording_id", "video_id"]).where(calls.c.id.in_(chunk))
        alive = [found[key] for key, *ids in connection.execute(links) if found[key][0].audio.id in ids]
        connection.execute(call_parties.delete().where(call_parties.c.call_id.in_(chunk)))
        if rows := [
            {
                "call_id": call.id,
                "recording_id": audio.id,
                "caller_channel": call.caller_channel,
                "voices": call.voices,
            }
            | parties.as_row()
            for (call, audio), parties in alive
        ]:
            connection.execute(call_parties.insert(), rows)
