"""What a study has for a run to work with."""

from collections import defaultdict
from dataclasses import dataclass

import sqlalchemy as sa

from callgauge.db.tables.ratings import ratings
from callgauge.db.tables.studies import calls, recordings, turns
from callgauge.study.counted import counts
from callgauge.study.studies import ROLES, Rubric, Study
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learning.streams import ATTRIBUTES
from callgauge_workers.levels import LEVEL_OF_SPEAKER


@dataclass(frozen=True)
class Inventory:
    study: Study
    rated: dict[tuple[Rubric, str], list[str]]
    """For each rubric and role with ratings that count, the levels at which they were given."""
    media: frozenset[str]
    speakers: frozenset[str]
    """Those who have turns."""
    has_transcripts: bool

    def lacks(self, feature_set: str) -> str | None:
        """Why no call can have that set, if so."""
        if feature_set == ATTRIBUTES:
            return None if self.study.attributes else "study.toml lists no attributes"
        medium = FEATURE_SETS[feature_set].medium
        return None if medium in self.media else f"no call has a usable recording with {medium}"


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

    media = {"audio": recordings.c.channels > 0, "video": recordings.c.has_video}
    in_call = turns.c.call_id == calls.c.id
    return Inventory(
        study,
        {
            (rubric, role): [level for level in LEVEL_OF_SPEAKER.values() if level in levels[rubric.id, role]]
            for role in ROLES
            for rubric in study.rubrics
            if (rubric.id, role) in levels
        },
        frozenset(medium for medium, having in media.items() if any_recording(having)),
        frozenset(who for who in ("caller", "system") if any_call(in_call, turns.c.speaker == who)),
        any_call(calls.c.transcript.is_not(None)) or any_call(in_call, turns.c.transcript.is_not(None)),
    )
