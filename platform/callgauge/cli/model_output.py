"""Prints what a model says of itself."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from callgauge.models.by_time import AccuracyByTime
    from callgauge_workers.models.card import Card


def title_of(cell: "Card | AccuracyByTime") -> str:
    return f"{cell.rubric} ({cell.role} ratings, per {cell.level}), from {cell.features} with {cell.learner}."


def card_lines(card: "Card") -> list[str]:
    from callgauge.results.verdicts import describe_verdict

    score = card.score
    grouping = "not grouped" if score["group_by"] == "none" else f"grouped by {score['group_by']}"
    tested = f"Cross-validated in {score['folds']} folds" if score["folds"] > 1 else "Tested on a fixed set"
    lines = [
        title_of(card),
        f"{tested}, {grouping}: {_scores(score)}",
    ]
    if score["pooled_calls"]:
        lines.append(f"Whole calls, pooled from their turns: {_scores(score['pooled_calls'])}")
    return [*lines, describe_verdict(score), *card.notes]


def _scores(score: dict[str, Any]) -> str:
    from callgauge.results.metrics import METRICS

    def named(*keys: str) -> str:
        given = (key for key in keys if score[key] is not None)
        return ", ".join(f"{METRICS[key].heading} {METRICS[key].text(score[key])}" for key in given)

    others = named("harmonic_mean", "qwk", "pearson")
    return f"{named('accuracy')} ({named('accuracy_interval', 'baseline', 'n')}){others and ', '}{others}."
