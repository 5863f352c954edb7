"""A closer look at one model: its mistakes, what it relies on, how it gains from data, and what it missed."""

import numpy as np
import pandas as pd

from callgauge.colours import MODEL
from callgauge.results.frozen import TARGET
from callgauge.results.metrics import METRICS
from callgauge.results.notes import LEAVING_OUT
from callgauge_dashboard import charts
from callgauge_dashboard.pages.predictions.accuracy import score_headings, with_ends
from callgauge_dashboard.pages.predictions.shown import Shown
from callgauge_dashboard.results import filtered_results, target_name
from callgauge_dashboard.tables import UNFILTERED, Columns, show_table
from callgauge_dashboard.text import say, say_each
from callgauge_dashboard.theme import INK
from callgauge_dashboard.wording import LEVELS, ROLES, UNITS, capital, count, features_name


def show_mistakes(shown: Shown) -> None:
    row = shown.overall
    counts, names = np.array(row.confusion), np.array(row.classes, object)
    seen = counts.any(axis=0) | counts.any(axis=1)
    rated, predicted = (counts + np.diag(seen)).nonzero()
    pairs = pd.DataFrame(
        {"rated": names[rated], "predicted": names[predicted], "n": counts[rated, predicted]}
    )
    pairs["share"] = pairs["n"] / counts.sum(axis=1).clip(1)[rated]
    pairs["right"] = rated == predicted
    if pairs["right"].all():
        say("The model made no mistakes on these calls.", "finding")
    else:
        worst = pairs[~pairs["right"]].nlargest(1, "n").iloc[0]
        say(
            f"Its commonest mistake is to predict “{worst.predicted}” where the rating was “{worst.rated}” "
            f"({count(worst.n, 'time')}).",
            "finding",
        )
    used = names[seen].tolist()
    shade = {"field": "share", "type": "quantitative", "scale": {"domain": [0, 1], "range": [0.06, 0.8]}}
    across = charts.names_across("predicted", used, 650, 150) | {"title": "The model predicted"}
    spec = {
        "encoding": {
            "y": charts.names_on_axis("rated", used, grid=False) | {"title": f"{ROLES[row.role]} gave"},
            "x": across,
            "tooltip": charts.tooltip(
                rated="Rated", predicted="Predicted", n=("Times", ","), share=("Of the row", ".0%")
            ),
        },
        "layer": [
            {"mark": {"type": "rect", "color": MODEL}, "encoding": {"opacity": shade | {"legend": None}}},
            {
                "transform": [{"filter": "datum.right"}],
                "mark": {"type": "rect", "filled": False, "stroke": INK, "strokeWidth": 1},
            },
            {
                "mark": {"type": "text", "fontSize": 13, "color": INK},
                "encoding": {"text": {"field": "n", "format": ","}},
            },
        ][: 3 if len(used) <= charts.MOST_ROWS else 1],
    }
    charts.draw(pairs, spec, "Confusion matrix", height=min(36 * len(used), 560))
    say("Outlined cells are right. More colour is a larger share of the row.", "aside")
    recalls = pd.DataFrame(
        {"answer": names, "n": counts.sum(axis=1), "recall": [row.recalls[name] for name in names]}
    )
    columns = {"n": (capital(UNITS[row.level]), ","), "recall": ("Predicted right (recall)", ".0%")}
    show_table("Recalls", recalls[recalls["n"] > 0], {"answer": "Rating", **columns}, about=shown.about)


def show_importance(shown: Shown) -> None:
    if shown.view.filtered:
        say("This was measured on all the run's calls: the filters do not narrow it.", "caution")
    row = shown.rivals.set_index("cell").loc[shown.overall.cell]
    if not isinstance(row.importance, dict) or not row.importance:
        say("This model's features are all of one kind, so there are no groups to compare.", "finding")
    else:
        losses = _ranked(row.importance)
        if not row.beats_baseline:
            say(
                "This model does not clearly beat guessing, so what it relies on may mean nothing.", "caution"
            )
        top = losses.iloc[0]
        say(
            f"The model relies most on {top['group']}."
            if top.value > 0
            else "No group of features helps it.",
            "finding",
        )
        axis = "Loss when scrambled"
        form = ".3f" if shown.found.spec["objective"] == "qwk" else ".1%"
        charts.counted_bars(losses.head(charts.MOST_ROWS), MODEL, axis, form, "Importance of each group")
        say(
            "The loss is how much worse the model predicts when a group is scrambled. One at or below zero "
            "is not used, or others carry the same information.",
            "aside",
        )
        show_table(
            "Importance",
            losses,
            {"name": "Group of features", "value": ("Loss when scrambled", form)},
            about={**shown.about, **UNFILTERED},
        )
    if isinstance(row.stream_weights, dict) and len(row.stream_weights) > 1:
        weights = _ranked(row.stream_weights)
        say(
            f"Of the feature sets that it combines, {weights['group'].iloc[0]} gets the most weight.",
            "finding",
        )
        charts.counted_bars(weights, MODEL, "Weight in the model", ".0%", "Weight of each feature set")


def _ranked(values: dict[str, float]) -> pd.DataFrame:
    table = pd.DataFrame({"group": list(map(features_name, values)), "value": list(values.values())})
    return table.assign(name=table["group"].map(capital)).sort_values("value", ascending=False)


def show_learning_curve(shown: Shown) -> None:
    keys, curve = [*TARGET, "features", "learner"], shown.found.learning_curve
    curve = curve[(curve[keys] == shown.overall[keys]).all(axis=1)]
    if len(curve) < 2:
        say(
            "To see whether more ratings would help, launch a run with a learning curve on the Runs page.",
            "next",
        )
        return
    filtered = filtered_results(shown.view, shown.found.run, curve["cell"]).learning_curve
    curve = filtered[filtered["cell"].isin(curve["cell"])]
    first, last = curve.iloc[0], curve.iloc[-1]
    unit = UNITS[last.level]
    say(
        f"Having learned from {first.training_spans:,.0f} {unit}, the model's gain over guessing is "
        f"{METRICS['gain'].text(first.gain)}; from {last.training_spans:,.0f}, it is "
        f"{METRICS['gain'].text(last.gain)}. "
        "If the line is still rising at its end, more ratings should help.",
        "finding",
    )
    look = {"color": {"value": MODEL}, "shape": {"value": "circle"}}
    axis = charts.numbers_on_axis("gain", "Gain over guessing", format="+.0%", tickCount=5)
    spec = {
        "encoding": {
            "x": charts.numbers_on_axis("training_spans", f"{capital(unit)} learned from", tickCount=6)
        },
        "layer": [
            {"mark": {"type": "line", "color": MODEL}, "encoding": {"y": axis}},
            *charts.dots_with_intervals("y", axis, look),
        ],
    }
    charts.draw(with_ends(curve, "gain"), spec, "Learning curve", height=240)
    say("The gain is how much less the model errs than guessing. Upright lines are 95% intervals.", "aside")
    columns: Columns = {
        "share": ("Share of the callers", ".0%"),
        "training_spans": ("Learned from", ",.0f"),
        **score_headings(curve, "gain", "gain_interval", "accuracy", "baseline", "pearson"),
    }
    show_table("Learning curve", curve, columns, about=shown.about)


def show_left_out(shown: Shown) -> None:
    found = filtered_results(shown.view, shown.found.run, [])
    calls = found.left_out["call_id"].nunique()
    unused = [note.sentence(target_name) for note in found.caveats if note.kind in LEAVING_OUT]
    if calls:
        say(f"{count(calls, 'rated call')} lacked some features, wholly or in part.", "finding")
    elif unused:
        say("The run left out some of what was rated.", "finding")
    elif not found.skipped:
        say("Every rated call was used.", "finding")
    say_each(unused)
    if calls:
        missing = found.left_out.assign(level=found.left_out["level"].map(LEVELS).map(capital))
        columns = {"call_id": "Call", "level": "Level", "feature_set": "Features", "reason": "Why"}
        show_table("Left out", missing, {**columns, "spans": ("How many", ",")}, about={"Run": found.run})
    if found.skipped:
        say("These parts of the experiment were skipped.", "finding")
        show_table(
            "Skipped",
            pd.DataFrame(found.skipped),
            {"what": "What", "reason": "Why"},
            about={"Run": found.run},
        )
