"""What a rater's answers give away: one answer throughout, no relation to the others', or a steady bias.

A flag needs both a large effect and enough ratings to rule out chance. Arrays have a row for each rater.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from callgauge.ratings.grouped import group_means, ratio
from callgauge.ratings.labels import vote_table
from callgauge.ratings.snapshot import Panel

_FEWEST_RATINGS = 8
_SAME_ANSWER_SHARE = 0.9
_SAME_ANSWER_CHANCE = 0.001
_SHARE_OF_TYPICAL_CORRELATION = 1 / 3
_BIAS_SHARE_OF_SCALE = 1 / 8
_BIAS_STANDARD_ERRORS = 2
_DISAGREEMENT_STANDARD_ERRORS = 3
_ROUNDING = 1e-9


def same_answers(panels: Sequence[Panel], calls: np.ndarray) -> pd.DataFrame:
    """``same_answer_share`` and its flag. ``calls`` is how many calls each rater rated."""
    size = len(calls)
    alike: dict[tuple[str, ...], list[Panel]] = defaultdict(list)
    for panel in panels:
        alike[tuple(panel.rubric.classes.values())].append(panel)
    given, same, by_chance = np.zeros((3, size))
    # Someone who clicks down one column gives the same answer on all rubrics that offer it.
    for group in alike.values():
        tables = [vote_table(panel.raters, panel.codes, panel.rubric, size) for panel in group]
        votes = np.sum(tables, axis=0)
        favourite = votes.argmax(axis=1)
        given += votes.sum(axis=1)
        same += votes[np.arange(size), favourite]
        for panel, table in zip(group, tables, strict=True):
            by_chance += np.bincount(panel.raters, minlength=size) * table.sum(axis=0)[favourite] / len(panel)
    share = ratio(same, given)
    # Where nearly everyone answers 5, so may an honest rater. Answers about one call go together, so the
    # binomial tail (by Chernoff's bound) takes them as fewer than they are.
    surprise = rel_entr(same, by_chance) + rel_entr(given - same, np.maximum(given - by_chance, 0))
    unlikely = (same > by_chance) & (surprise * np.sqrt(ratio(calls, given)) > -np.log(_SAME_ANSWER_CHANCE))
    flagged = (given >= _FEWEST_RATINGS) & (share >= _SAME_ANSWER_SHARE) & unlikely
    return pd.DataFrame({"same_answer_share": share, "same_answer": flagged})


def against_others(panels: Sequence[Panel], size: int) -> pd.DataFrame:
    """``compared`` ratings, their ``correlation`` with and ``bias`` from the others', and both flags.

    The others are those of the same role whose ratings count. ``bias`` is in points, on scales only.
    """
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(size))
    most_items = np.zeros(size)
    for panel in panels:
        own, others, raters = _beside_others(panel)
        if not len(raters):
            continue
        most_items = np.maximum(most_items, np.bincount(raters, minlength=size))
        for name, terms in _terms(panel, own, others, raters).items():
            sums[name] += np.bincount(raters, terms, size)

    varies = sums["others"] > _ROUNDING
    # One answer throughout, to items that differ, tells nothing about them.
    correlation = ratio(sums["both"], np.sqrt(np.maximum(sums["own"], _ROUNDING) * sums["others"]) * varies)
    judged = most_items >= _FEWEST_RATINGS
    error = ratio(sums["own"] + sums["others"] - 2 * sums["both"], sums["freedom"])
    shift = ratio(sums["shift"], sums["on_scales"])
    # Rubrics of one item go together, so items and not ratings are the evidence.
    shift_error = np.sqrt(
        ratio(np.maximum(ratio(sums["shift²"], sums["on_scales"]) - shift**2, 0), most_items - 1)
    )
    return pd.DataFrame(
        {
            "compared": sums["compared"].astype(int),
            "correlation": np.where(most_items > 2, correlation, np.nan),
            "bias": ratio(sums["points"], sums["on_scales"]),
            "disagrees": _disagree(correlation, error, most_items, judged & varies),
            "biased": judged & (abs(shift) - _BIAS_STANDARD_ERRORS * shift_error > _BIAS_SHARE_OF_SCALE),
        }
    )


def _beside_others(panel: Panel) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Answers that others also gave one for, the mean of those, and who gave them.

    An answer is a row: its point on a scale, or for labels, a 1 in the label's column.
    """
    shared = panel.only(np.bincount(panel.items)[panel.items] > 1)
    # A rejected first answer must not hide the same rater's later one that counts.
    first = shared.only(
        shared.counted | ~shared.pairs().isin(shared.only(shared.counted).pairs())
    ).without_repeats()
    own = (
        first.codes[:, None] * 1.0 if panel.rubric.ordered else np.eye(len(panel.rubric.labels))[first.codes]
    )
    counted = np.column_stack([first.counted, own * first.counted[:, None]])
    rest = np.column_stack([np.bincount(first.items, column)[first.items] for column in counted.T]) - counted
    kept = rest[:, 0] > 0
    return own[kept], rest[kept, 1:] / rest[kept, :1], first.raters[kept]


def _terms(panel: Panel, own: np.ndarray, others: np.ndarray, raters: np.ndarray) -> dict[str, np.ndarray]:
    """What each answer adds to its rater's sums, in units that rubrics share."""
    terms = {"compared": np.ones(len(raters))}
    if panel.rubric.ordered:
        points = (own - others)[:, 0]
        shift = points / (len(panel.rubric.classes) - 1)
        terms |= {"on_scales": terms["compared"], "points": points, "shift": shift, "shift²": shift**2}
    if spread := np.sqrt(own.var(axis=0).sum()):
        # Around each rater's own mean, so that being harsh is bias and not also disagreement.
        own, others = (
            np.column_stack([column - group_means(raters, column)[raters] for column in answers.T]) / spread
            for answers in (own, others)
        )
        products = {"own": own * own, "others": others * others, "both": own * others}
        terms |= {name: product.sum(axis=1) for name, product in products.items()}
        terms["freedom"] = 1 - 1 / np.bincount(raters)[raters]
    return terms


def _disagree(
    correlation: np.ndarray, error: np.ndarray, items: np.ndarray, judged: np.ndarray
) -> np.ndarray:
    """Far less correlated with the others than the typical rater, beyond chance.

    A rater who met only similar items has a low correlation too, but a small error, which offsets it.
    """
    flagged = np.zeros(len(judged), bool)
    if not judged.any():
        return flagged
    correlation, error, items = correlation[judged], np.maximum(error[judged], 1e-3), items[judged]
    typical = np.median(correlation)
    fisher = np.arctanh(np.clip([typical, *correlation], -0.99, 0.99))
    too_unrelated = (fisher[0] - fisher[1:]) * np.sqrt(items - 3)
    too_far = np.log(error / np.median(error)) * np.sqrt((items - 1) / 2)
    flagged[judged] = (correlation < _SHARE_OF_TYPICAL_CORRELATION * typical) & (
        (too_unrelated + too_far) / np.sqrt(2) > _DISAGREEMENT_STANDARD_ERRORS
    )
    return flagged
