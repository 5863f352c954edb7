"""Gets a run's cells ready to fit: extracts what they need, and settles which spans each one has."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from typing import Any, NamedTuple

from callgauge.cluster.pool import Pool
from callgauge.digests import digest
from callgauge.features.attributes import refuse_free_text
from callgauge.features.cache import Need, ensure_features
from callgauge.home import Home
from callgauge.progress import Progress
from callgauge.results.frozen import StoredTarget, load_examples, load_targets
from callgauge.runs.datasets import Dataset, TargetFeatures
from callgauge.runs.spec import Spec
from callgauge.study.calls import load_calls_by_id
from callgauge.study.studies import Study
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.splits import Split
from callgauge_workers.learning.streams import Stream, parse_streams

_LIBRARIES = (version("callgauge"), version("scikit-learn"))


@dataclass(frozen=True, eq=False)
class ReadyCell:
    id: int
    target: StoredTarget
    streams: tuple[Stream, ...]
    learner: str
    problem: Problem
    dataset: Dataset
    splits: list[Split]

    @cached_property
    def fingerprint(self) -> str:
        blocks = [
            (str(stream), self.dataset.block_name(stream, split))
            for stream in self.streams
            for split in self.splits
        ]
        learner = (self.learner, LEARNERS[self.learner].version)
        return digest(self.dataset.rows.digest, blocks, self.splits, learner, self.problem, _LIBRARIES)


class Prepared(NamedTuple):
    cells: list[ReadyCell]
    sets: dict[int, set[str]]
    """The feature sets that were looked for, by target."""
    left_out: list[dict[str, Any]]
    extracted: int


def prepare_cells(
    home: Home, study: Study, run: int, spec: Spec, pending: Sequence[Any], pool: Pool, progress: Progress
) -> Prepared:
    """``pending`` are rows of the ``cells`` table."""
    names: dict[int, set[str]] = defaultdict(set)
    for cell in pending:
        names[cell.target_id] |= {name for stream in parse_streams(cell.streams) for name in stream.sets}
    with home.reading() as connection:
        targets = load_targets(connection, run)
        examples = {target_id: load_examples(connection, targets[target_id]) for target_id in names}
        used = (call_id for each in examples.values() for call_id, _ in each.spans)
        sources = load_calls_by_id(connection, study.id, used)
    if any("attributes" in FEATURE_SETS[name].reads for sets in names.values() for name in sets):
        refuse_free_text(sources.values())
    needs = (
        Need(*span, name)
        for target_id in names
        for span in examples[target_id].spans
        for name in sorted(names[target_id])
    )
    cached = ensure_features(home, sources, needs, pool, progress)
    features = {
        target_id: TargetFeatures(examples[target_id], names[target_id], cached.paths) for target_id in names
    }

    ready = []
    for cell in pending:
        target, streams = targets[cell.target_id], parse_streams(cell.streams)
        dataset = features[target.id].dataset(
            streams, takes_missing_streams=LEARNERS[cell.learner].takes_missing_streams
        )
        problem = Problem(
            tuple(target.classes), target.ordered, (), spec.objective, spec.tune, spec.scale, spec.seed
        )
        ready.append(
            ReadyCell(
                cell.id,
                target,
                streams,
                cell.learner,
                problem,
                dataset,
                dataset.splits(cell.share, spec.seed),
            )
        )
    return Prepared(
        ready, names, [row for each in features.values() for row in each.left_out], cached.extracted
    )
