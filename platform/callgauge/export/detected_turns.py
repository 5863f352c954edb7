"""Adds what was detected in recordings to the exported turns."""

from contextlib import suppress

import pandas as pd
import sqlalchemy as sa

from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.pool import Pool
from callgauge.db.tables.studies import calls
from callgauge.export.source import Source
from callgauge.features.detector_models import DetectorMissing
from callgauge.features.transcribing import ensure_words
from callgauge.features.turn_detection import ensure_parties
from callgauge.progress import no_progress
from callgauge.study.calls import Call, load_calls
from callgauge.study.detected import PARTIES_OF_CALL, WORDS_OF_CALL

_KEY = ["caller", "turn"]
_TYPES = dict.fromkeys(_KEY, "Int64") | {"call_id": "str", "speaker": "str", "start": float, "end": float}
_TYPES |= {"transcript": "str", "origin": "str", "recognised": "boolean"}


def with_detected(source: Source, given: pd.DataFrame) -> pd.DataFrame:
    """``given`` has a call's row in the database as ``caller``. A column ``recognised`` is added."""
    # The measures will warn if turns cannot be detected.
    with suppress(DetectorMissing), Pool(choose_cluster(None, source.workers, source.home)) as pool:
        ensure_parties(source.home, source.study.id, pool, no_progress)
        ensure_words(source.home, source.study.id, pool, no_progress)
    derived = sa.or_(*(sa.exists().where(link).correlate(calls) for link in (PARTIES_OF_CALL, WORDS_OF_CALL)))
    with source.home.reading() as connection:
        loaded = load_calls(connection, source.study.id, source.chosen, derived).values()
    rows = [
        (call.id, at + 1, source.call_names[call.id], *turn[:4], _origin(call), at in call.recognised)
        for call in loaded
        for at, turn in enumerate(call.turns)
    ]
    given = given.assign(recognised=pd.Series(False, given.index, "boolean"))
    if not rows:
        return given
    found = pd.DataFrame(rows, columns=list(_TYPES)).astype(_TYPES)
    found = source.pseudonyms.in_frame(found, text=["transcript"]).set_index(_KEY)
    merged = found.combine_first(given.set_index(_KEY)).sort_index().reset_index()
    return merged[given.columns].astype(given.dtypes)


def _origin(call: Call) -> str:
    if not call.turns_detected:
        return "given"
    # On a channel of its own, there is no doubt which turns are one party's.
    audio = call.recording("audio")
    is_apart = audio and audio.channels > 1 and call.channel is not None and not call.tracks["caller"].without
    return "detected" if is_apart else "assumed"
