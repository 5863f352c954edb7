"""Works out what feature sets need of a study's recordings, so that no result depends on earlier commands."""

from collections.abc import Iterable

from callgauge.cluster.pool import Pool
from callgauge.features.transcribing import ensure_words, has_recognised_words
from callgauge.features.turn_detection import ensure_parties
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge_workers.features import FEATURE_SETS


def prepare_calls(
    home: Home, study_id: int, names: Iterable[str], by_turn: bool, pool: Pool, progress: Progress
) -> None:
    """Detect the parties, turns and words that the named sets are given. Raises ``DetectorMissing``."""
    sets = [FEATURE_SETS[name] for name in names]
    reads_words = any(each.takes_recognised_words for each in sets)
    # Recognised words belong to turns. A clip's given words are the same whatever turns it has.
    recognised = reads_words and has_recognised_words(home, study_id)
    clips = by_turn or recognised or any("turns" in each.needs for each in sets)
    if clips or reads_words or any(each.medium == "audio" for each in sets):
        ensure_parties(home, study_id, pool, progress, clips=clips)
    if recognised:
        ensure_words(home, study_id, pool, progress)
