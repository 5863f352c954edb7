"""A rubric's features, labels and groups, to cross-validate with scikit-learn."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from callgauge.cluster.connecting import choose_cluster
from callgauge.cluster.pool import Pool
from callgauge.features.attributes import refuse_free_text
from callgauge.features.cache import Need, ensure_features
from callgauge.home import Home
from callgauge.models.choosing import narrowed
from callgauge.progress import Progress, no_progress
from callgauge.results.frozen import spans_in, with_turn_numbers
from callgauge.runs.automatic import COMBINATIONS
from callgauge.runs.freezing import freeze_run
from callgauge.runs.inventory import take_inventory
from callgauge.runs.spec import Level, Role, make_spec
from callgauge.study.calls import Call, load_calls_by_id
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge.study.studies import find_study
from callgauge_workers.errors import CallgaugeError
from callgauge_workers.extractors.contract import Unusable
from callgauge_workers.extractors.terms import key_of
from callgauge_workers.features import FEATURE_SETS
from callgauge_workers.features.attributes import attribute_terms
from callgauge_workers.features.dialog import state_terms
from callgauge_workers.learning.blocks import build_block
from callgauge_workers.learning.streams import Stream, parse_streams, split_outside_brackets
from callgauge_workers.learning.vocabulary import Vocabulary

if TYPE_CHECKING:
    from distributed import Client

logger = logging.getLogger("callgauge")


class Dataset(NamedTuple):
    """What ``dataset`` returns. Its three parts have the same index."""

    X: pd.DataFrame
    """The features. A value that a call does not define is NaN."""
    y: pd.Series
    """What to predict."""
    groups: pd.Series
    """Rows with the same number share a caller or a recording, and belong in the same fold."""


def dataset(
    home: Home,
    *,
    rubric: str | None = None,
    features: str | Sequence[str] = "auto",
    role: Role | None = None,
    level: Level | None = None,
    mean: bool = False,
    study: str | None = None,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> Dataset:
    """Return a rubric's features, labels and groups, to cross-validate with scikit-learn.

    The labels are those that a run uses. No row's values depend on another row, so nothing leaks across your
    folds as long as you pass them ``groups``. Sets that learn a codebook or a vocabulary (the bags and
    ``ngrams``) are therefore refused by name, and left out of ``auto`` and ``text`` with a warning. To use
    those, give your estimator to ``run_experiment``.

    Args:
        rubric: What to predict. By default, the only rubric that has ratings.
        features: A feature set, or several. With several, each column's name starts with its set's.
        role: Whose ratings to use. By default, as in ``train_model``.
        level: Whether a row is a call, a caller's turn or an exchange. By default, what was rated.
        mean: Make ``y`` the raters' mean, and not their label.
        home, study, filters, workers, client, progress: See ``help(callgauge)``.

    Returns:
        ``X, y, groups``, indexed by ``call_id``, or for turns and exchanges also by ``start``, ``end`` and
        ``turn``. ``X`` has NaN where a call does not define a value, and no column that no call defines.

    Example:
        >>> from sklearn.ensemble import RandomForestRegressor
        >>> from sklearn.model_selection import GroupKFold, cross_val_score
        >>> X, y, groups = dataset(home, rubric="experience", features="dialog")
        >>> forest = RandomForestRegressor(10, random_state=0)
        >>> len(cross_val_score(forest, X, y, groups=groups, cv=GroupKFold(3)))
        3
    """
    expression = features if isinstance(features, str) else "+".join(features)
    given = {"rubric": rubric, "role": role, "level": level, "features": expression, "filters": filters}
    spec = make_spec({key: value for key, value in given.items() if value is not None}, "The dataset")
    parts = split_outside_brackets(expression, "+")
    named = [
        stream
        for part in parts
        if part.partition("(")[0] not in COMBINATIONS
        for stream in parse_streams(part)
    ]
    if leaking := list(filter(_is_learned, named)):
        raise CallgaugeError(_why_not(leaking))
    with home.reading() as connection:
        about = find_study(connection, study)
        filters.check(connection, about.id)
        spec = narrowed(connection, spec, take_inventory(connection, about))

    with Pool(choose_cluster(client, workers, home)) as pool:
        _, plan, frozen = freeze_run(home, about, spec, pool, progress)
        skipped = [f"{entry['what']}: {entry['reason']}" for entry in plan.skipped]
        if not frozen:
            raise CallgaugeError(f"There is no dataset. {'; '.join(skipped)}.")
        target, spans, (cell,) = frozen[0]
        if mean and not target["ordered"]:
            raise CallgaugeError(f"{spec.rubric[0]} has unordered labels, which have no mean.")
        streams = [stream for stream in cell.streams if not _is_learned(stream)]
        if leaking := list(filter(_is_learned, cell.streams)):
            if not streams:
                raise CallgaugeError(_why_not(leaking))
            logger.warning("%s", _why_not(leaking))
        for line in skipped:
            logger.warning("Skipped %s.", line)
        with home.reading() as connection:
            calls = load_calls_by_id(connection, about.id, spans["call_id"])
        if any("attributes" in FEATURE_SETS[stream.sets[0]].reads for stream in streams):
            refuse_free_text(calls.values())
        needs = {str(stream): [Need(*span, str(stream)) for span in spans_in(spans)] for stream in streams}
        cached = ensure_features(
            home, calls, (need for some in needs.values() for need in some), pool, progress
        )

    found = {stream: [cached.paths[need] for need in needs[str(stream)]] for stream in streams}
    present = np.array([[not isinstance(each, Unusable) for each in paths] for paths in found.values()])
    # Few calls have every set of a combination, so there a call needs only one.
    kept = present.sum(axis=0) >= (len(streams) if len(named) == len(parts) else 1)
    _report_left_out(found.values(), kept, target["labelling"]["ties"])
    spans = spans[kept]
    index = _index(spans, target["level"], [calls[key] for key in spans["call_id"]])
    names = _term_names(calls.values())
    blocks = [_block(home, stream, np.array(paths, object)[kept], names) for stream, paths in found.items()]
    if len(blocks) > 1:
        blocks = [block.add_prefix(f"{stream}:") for stream, block in zip(streams, blocks, strict=True)]
    labels = spans["label"] if target["ordered"] else spans["label"].map(dict(target["classes"]))
    return Dataset(
        pd.concat(blocks, axis=1).dropna(axis=1, how="all").set_axis(index),
        (spans["mean"] if mean else labels).set_axis(index).rename(spec.rubric[0]),
        spans["person"].set_axis(index).rename("group"),
    )


def _is_learned(stream: Stream) -> bool:
    """Whether one call's values depend on other calls. A column for each dialog state, say, does not."""
    feature_set = FEATURE_SETS[stream.sets[0]]
    return bool(feature_set.bag or (feature_set.vocabulary and feature_set.vocabulary.components))


def _why_not(streams: list[Stream]) -> str:
    return (
        f"A dataset cannot hold {', '.join(map(str, streams))}: a codebook or vocabulary that is learned "
        "from all calls would leak into your test folds. run_experiment(home, features=..., "
        "learner=YOUR_ESTIMATOR) learns it inside each fold. Sets such as dialog, sentences and emobase2010 "
        "need none."
    )


def _report_left_out(found: Iterable[list[str | Unusable]], kept: np.ndarray, ties: int) -> None:
    reasons = Counter(
        next(each.reason for each in of_span if isinstance(each, Unusable))
        for is_kept, *of_span in zip(kept, *found, strict=True)
        if not is_kept
    )
    reasons += Counter({"its raters tied": ties})
    listed = "; ".join(f"{reason} ({number:,})" for reason, number in reasons.most_common(5))
    if not kept.any():
        raise CallgaugeError(f"No rated call has these features: {listed}.")
    if reasons:
        logger.warning("Left %s of the rows out of the dataset: %s.", f"{reasons.total():,}", listed)


def _index(spans: pd.DataFrame, level: str, calls: list[Call]) -> pd.Index:
    spans = spans.assign(call_id=[call.name for call in calls])
    if level == "call":
        return pd.Index(spans["call_id"])
    numbered = with_turn_numbers(spans, [level] * len(spans), calls)
    return pd.MultiIndex.from_frame(numbered[["call_id", "start", "end", "turn"]])


def _term_names(calls: Iterable[Call]) -> dict[int, str]:
    """The names of the columns that a study itself brings, by the hashes that its features keep."""
    states: set[str] = set()
    attributes: set[tuple[str, float | str]] = set()
    for call in calls:
        states |= {turn.dialog_state for turn in call.turns if turn.dialog_state}
        attributes.update(call.attributes, *(turn.attributes or () for turn in call.turns))
    terms = [term for state in states for term in state_terms([state])]
    terms += [term for name, value in attributes for term in attribute_terms(name, [value])]
    return {key_of(name): name for name in {name for name, _, _ in terms}}


def _block(home: Home, stream: Stream, found: np.ndarray, names: dict[int, str]) -> pd.DataFrame:
    paths = np.array([["" if isinstance(each, Unusable) else each] for each in found])
    if (paths == "").all():
        return pd.DataFrame(index=range(len(paths)))
    block, encoder = build_block(stream, home.store.read_array, paths, np.ones(len(paths), bool), seed=0)
    columns = list(FEATURE_SETS[str(stream)].columns)
    if isinstance(encoder, Vocabulary):
        further = encoder.keys_[len(encoder.fixed) :].tolist()
        columns = [*encoder.fixed, *(names.get(key, f"term_{key:x}") for key in further)]
    return pd.DataFrame(block, columns=columns)
