"""What a study has for a run to work with."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import sqlalchemy as sa

from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.speech import call_parties, call_words, transcribed_calls
from callgauge.db.tables.studies import calls, recordings, turns
from callgauge.features.unknown_parties import may_have_two_parties
from callgauge.home import Home
from callgauge.study.calls import PLAYABLE
from callgauge.study.counted import counts
from callgauge.study.detected import PARTIES_OF_CALL, WORDS_OF_CALL
from callgauge.study.studies import ROLES, Rubric, Study, find_study
from callgauge_workers.extractors.contract import Input
from callgauge_workers.extractors.languages import language_name
from callgauge_workers.extractors.sides import SYSTEM_SUFFIX
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.levels import LEVEL_OF_SPEAKER

_LACKING = {
    "sound": "no call has a usable recording with audio",
    "picture": "no call has a usable recording with video",
    "turns": "no call has turns",
    "words": "no call has a transcript (`callgauge transcribe` makes them from recordings)",
    "log": "no turn has heard or dialog_state",
    "attributes": "study.toml lists no attributes",
}


@dataclass(frozen=True)
class Inventory:
    study: Study
    rated: dict[tuple[Rubric, str], list[str]]
    """For each rubric and role with ratings that count, the levels at which they were given."""
    inputs: frozenset[Input]
    """What any of its calls has for a feature set to read."""
    speakers: frozenset[str]
    """Those who have turns."""
    has_turn_times: bool
    has_system_sound: bool
    """Whether any recording has the system on a channel of its own, or in turns with times."""
    has_transcripts: bool = False
    """Whether the study itself gives words, which `transcribe` did not find."""
    languages: dict[Input, frozenset[str | None]] = field(default_factory=dict)
    """Those of its calls with ``sound``, and with ``words``. None stands for any that is not known."""
    has_callers_words: bool = False
    """Whether any given words are known to be the caller's, as those in one transcript of both are not."""

    def lacks(self, name: str) -> str | None:
        """Why no call can have that feature set, if so."""
        feature_set = FEATURE_SETS[name]
        if self.inputs.isdisjoint(feature_set.needs):
            return " and ".join(_LACKING[kind] for kind in feature_set.needs)
        if feature_set.side == "system" and not self.has_system_sound:
            return "no recording has the system on a channel of its own, or turns with times"
        languages = self.languages.get("sound" if feature_set.medium else "words")
        if feature_set.language and languages and languages.isdisjoint((feature_set.language, None)):
            spoken = " and ".join(sorted(language_name(str(code)) for code in languages))
            return f"it is for {language_name(feature_set.language)} only, and the calls are in {spoken}"
        return None


def take_inventory(connection: sa.Connection, study: Study) -> Inventory:
    given = sa.select(ratings.c.rubric_id, ratings.c.role, ratings.c.speaker).distinct()
    levels = defaultdict(set)
    for rubric_id, role, speaker in connection.execute(
        given.where(ratings.c.rubric_id.in_([rubric.id for rubric in study.rubrics]), counts(study.id))
    ):
        levels[rubric_id, role].add(LEVEL_OF_SPEAKER[speaker])

    def any_call(*where: sa.ColumnElement[bool]) -> bool:
        return bool(connection.scalar(sa.select(sa.exists().where(calls.c.study_id == study.id, *where))))

    def any_recording(having: sa.ColumnElement[bool]) -> bool:
        links = (calls.c.recording_id, calls.c.video_id)
        return any(
            any_call(link == recordings.c.id, recordings.c.problem.is_(None), having) for link in links
        )

    in_call = turns.c.call_id == calls.c.id
    speakers = frozenset(who for who in ("caller", "system") if any_call(in_call, turns.c.speaker == who))
    # A clip's turns are detected only when they are asked for, so they must not count.
    is_detected_dialog = any_call(PARTIES_OF_CALL, call_parties.c.system_turns > 0)
    speakers |= {"caller", "system"} if is_detected_dialog else set()
    has_sound = any_recording(recordings.c.channels > 0)
    has_transcripts = any_call(calls.c.transcript.is_not(None)) or any_call(
        in_call, turns.c.transcript.is_not(None)
    )
    system_speaks = sa.exists().where(in_call, turns.c.speaker == "system").correlate(calls) | (
        sa.exists().where(PARTIES_OF_CALL, call_parties.c.system_turns > 0).correlate(calls)
    )
    has_callers_words = any_call(calls.c.transcript.is_not(None), ~system_speaks) or any_call(
        in_call, turns.c.speaker == "caller", turns.c.transcript.is_not(None)
    )
    has: dict[Input, bool] = {
        "sound": has_sound,
        "picture": any_recording(recordings.c.has_video),
        "turns": bool(speakers) or has_sound,
        "words": has_transcripts or any_call(transcribed_calls.c.call_id == calls.c.id),
        "log": any_call(in_call, sa.or_(turns.c.heard.is_not(None), turns.c.dialog_state.is_not(None))),
        "attributes": bool(study.attributes),
    }
    timed = any_call(in_call, turns.c.start.is_not(None))
    own_channel = any_recording(sa.and_(recordings.c.channels > 1, calls.c.caller_channel.is_not(None)))
    return Inventory(
        study,
        {
            (rubric, role): [level for level in LEVEL_OF_SPEAKER.values() if level in levels[rubric.id, role]]
            for role in ROLES
            for rubric in study.rubrics
            if (rubric.id, role) in levels
        },
        frozenset(kind for kind, present in has.items() if present),
        speakers,
        timed,
        own_channel
        or is_detected_dialog
        or (has_sound and timed and "system" in speakers)
        or any_call(
            may_have_two_parties(connection, study.id), ~sa.exists().where(PARTIES_OF_CALL).correlate(calls)
        ),
        has_transcripts,
        _languages(connection, study),
        has_callers_words,
    )


def _languages(connection: sa.Connection, study: Study) -> dict[Input, frozenset[str | None]]:
    of_call = (turns.c.call_id == calls.c.id, turns.c.transcript.is_not(None))
    has_words = sa.or_(
        calls.c.transcript.is_not(None), call_words.c.language.is_not(None), sa.exists().where(*of_call)
    )
    query = sa.select(sa.func.coalesce(calls.c.language, call_words.c.language)).distinct()
    query = query.outerjoin_from(calls, call_words, WORDS_OF_CALL).where(calls.c.study_id == study.id)
    return {
        "sound": frozenset(connection.scalars(query.where(PLAYABLE))),
        "words": frozenset(connection.scalars(query.where(has_words))),
    }


def usable_features(home: Home, *, study: str | None = None) -> list[str]:
    """The feature sets that some call of the study has the inputs for, on either side."""
    with home.reading() as connection:
        # Without its rubrics, whose ratings are slow to go through and have no say in this.
        inventory = take_inventory(connection, replace(find_study(connection, study), rubrics=()))
    names = FEATURE_SETS.names()
    of_system = [name + SYSTEM_SUFFIX for name in names if FEATURE_SETS[name].needs == ("sound",)]
    return [name for name in (*names, *of_system) if not inventory.lacks(name)]
