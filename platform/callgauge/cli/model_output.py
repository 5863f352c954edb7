"""Prints what a model says of itself."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from callgauge.models.by_time import AccuracyByTime
    from callgauge_workers.models.model import Card


def title_of(cell: "Card | AccuracyByTime") -> str:
    return f"{cell.rubric} ({cell.role} ratings, per {cell.level}), from {cell.features} with {cell.learner}."


def card_lines(card: "Card") -> list[str]:
    score = card.score
    grouping = "not grouped" if score["group_by"] == "none" else f"grouped by {score['group_by']}"
    lines = [
        title_of(card),
        f"Cross-validated in {score['folds']} folds, {grouping}: {_scores(score)}",
    ]
    if score["pooled_calls"]:
        lines.append(f"Whole calls, pooled from their turns: {_scores(score['pooled_calls'])}")
    return lines + card.notes


def _scores(score: dict[str, Any]) -> str:
    interval = "95% interval {:.1%} to {:.1%}, ".format(*ends) if (ends := score["accuracy_interval"]) else ""
    others = {"harmonic mean": score["harmonic_mean"], "QWK": score["qwk"], "Pearson": score["pearson"]}
    more = "".join(f", {name} {value:.3f}" for name, value in others.items() if value is not None)
    baseline = "" if score["baseline"] is None else f"baseline {score['baseline']:.1%}, "
    return f"accuracy {score['accuracy']:.1%} ({interval}{baseline}n = {score['n']:,}){more}."
