"""Predicts each call's rating with ``auto``, fitted on the ratings of other callers."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.pool import Pool
from callgauge.decisions.groups import Grouping
from callgauge.decisions.outcomes import Outcome, Work, rating_outcomes
from callgauge.features.cache import Need, ensure_features
from callgauge.features.detector_models import DetectorMissing
from callgauge.features.preparing import prepare_calls
from callgauge.features.turn_detection import ensure_parties
from callgauge.runs.inventory import Inventory, take_inventory
from callgauge.runs.planning import plan_run
from callgauge.runs.spec import Spec
from callgauge.study.calls import load_calls_by_id
from callgauge.study.studies import Rubric
from callgauge_workers.learners import LEARNERS
from callgauge_workers.learning.contract import Problem
from callgauge_workers.learning.held_out import rows_of
from callgauge_workers.learning.splits import ROW
from callgauge_workers.learning.streams import Stream
from callgauge_workers.models.training import TrainingData
from callgauge_workers.spans import Span

_FOLDS, _FOLDS_OF_FEW, _FEW_RATED = 5, 10, 1_000
"""With few rated calls each one improves the model, and more folds cost little."""
_FEWEST_TO_LEARN_FROM = 20
_MOST_TO_LEARN_FROM = 1_500
"""More rated calls improve the predictions little, and twice as many take up to eight times as long."""


@dataclass
class CrossFitter:
    """Learns from all the study's ratings, whatever the filters. It stores only features."""

    grouping: Grouping
    work: Work
    _vectors: dict[Stream, np.ndarray] = field(default_factory=dict)
    _shares: dict[tuple[str | None, str | None], np.ndarray] = field(default_factory=dict)

    @property
    def has_inputs(self) -> bool:
        return bool(self._inventory.inputs)

    def predict(self, outcome: Outcome) -> np.ndarray:
        """For each of the snapshot's calls. NaN for one without features, or neither chosen nor rated."""
        rubric = self._inventory.study.rubric(str(outcome.rubric))
        if (key := (outcome.rubric, outcome.role)) not in self._shares:
            self._shares[key] = self._cross_fit(rubric, outcome.role)
        predicted = np.full(len(self.grouping.groups), np.nan)
        predicted[self._calls] = self._shares[key][
            :, 0 if rubric.ordered else rubric.labels.index(str(outcome.label))
        ]
        return predicted

    def _cross_fit(self, rubric: Rubric, role: str | None) -> np.ndarray:
        """A row for each of ``_calls``: its expected rating, or each label's share."""
        size = len(self.grouping.groups)
        given = [each for each in self._rated if (each.rubric, each.role) == (rubric.name, role)]
        means = np.column_stack([each.of_calls(size)[self._calls] for each in given])
        described = np.any([(paths != "").all(axis=1) for paths in self._paths.values()], axis=0)
        rated = described & np.isfinite(means[:, 0])
        rows = np.zeros(len(rated), ROW)
        rows["group"] = self.grouping.callers[self._calls]
        rows["label"][rated] = (
            np.floor(means[rated, 0] + 0.5) if rubric.ordered else means[rated].argmax(axis=1)
        )
        rows["mean"] = means[:, 0] if rubric.ordered else rows["label"]
        count = _FOLDS_OF_FEW if rated.sum() < _FEW_RATED else _FOLDS
        # Dealt without a look at the ratings, or the folds would treat rated calls differently.
        rows["fold"] = (
            np.random.default_rng(0).permutation(self.grouping.callers.max() + 1)[rows["group"]] % count
        )
        held_out = [described & (rows["fold"] == fold) for fold in range(count)]
        held_out = [
            some for some in held_out if some.any() and (rated & ~some).sum() >= _FEWEST_TO_LEARN_FROM
        ]
        problem = Problem(tuple(rubric.classes), rubric.ordered, ())
        data = TrainingData(problem, rows, self._paths, self.grouping.home.store.read_array, self._vectors)
        folds = data.folds(LEARNERS["auto"], [_sampled(rated & ~some) for some in held_out])
        predicted = np.full(means.shape, np.nan)
        for done, (some, fold) in enumerate(zip(held_out, folds, strict=True), 1):
            estimates, shares = fold.fitted.assess(rows_of(fold.blocks, some))
            predicted[some] = estimates.expected[:, None] if rubric.ordered else shares
            self.work.progress(f"Predicting {rubric.name} ({role})", done, len(held_out))
        return predicted

    @cached_property
    def _inventory(self) -> Inventory:
        with self.grouping.home.reading() as connection:
            return take_inventory(connection, self.grouping.selection.snapshot.study)

    @cached_property
    def _rated(self) -> list[Outcome]:
        return list(
            rating_outcomes(replace(self.grouping.selection, chosen=np.ones(len(self.grouping.groups), bool)))
        )

    @cached_property
    def _calls(self) -> np.ndarray:
        """Those that are chosen or rated, by name, so that the order of ingests does not matter."""
        needed = self.grouping.selection.chosen.copy()
        for outcome in self._rated:
            needed[outcome.calls] = True
        by_name = self.grouping.call_names.argsort()
        return by_name[needed[by_name]]

    @cached_property
    def _paths(self) -> dict[Stream, np.ndarray]:
        """Where each stream's features are, calls by sets. They are extracted if need be."""
        home, study = self.grouping.home, self._inventory.study
        spec = Spec(level=("call",), features=("auto",), learner=("auto",))
        ids = self.grouping.selection.snapshot.call_ids[self._calls].tolist()
        with Pool(choose_cluster(self.work.client, self.work.workers, home)) as pool:
            # What `auto` stands for depends on whether the calls have two parties.
            with suppress(DetectorMissing):
                ensure_parties(home, study.id, pool, self.work.progress, clips=False)
            with home.reading() as connection:
                inventory = take_inventory(connection, study)
            streams = next(iter(plan_run(spec, inventory, fetch_models=True).cells.values()))[0].streams
            sets = [name for stream in streams for name in stream.sets]
            with suppress(DetectorMissing):
                prepare_calls(home, study.id, sets, False, pool, self.work.progress)
            with home.reading() as connection:
                calls = load_calls_by_id(connection, study.id, ids)
            needs = (Need(call, Span(), name) for call in ids for name in sets)
            found = ensure_features(home, calls, needs, pool, self.work.progress).paths
        usable = {need: path for need, path in found.items() if isinstance(path, str)}
        return {
            stream: np.array(
                [[usable.get(Need(call, Span(), name), "") for name in stream.sets] for call in ids]
            )
            for stream in streams
        }


def _sampled(training: np.ndarray) -> np.ndarray:
    """The mask, with at most ``_MOST_TO_LEARN_FROM`` rows left in it."""
    kept = np.random.default_rng(0).permutation(np.flatnonzero(training))[:_MOST_TO_LEARN_FROM]
    return np.isin(np.arange(len(training)), kept)
