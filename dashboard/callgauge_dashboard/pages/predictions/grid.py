"""Every choice of features against every learner, for one rubric."""

from callgauge.colours import MODEL
from callgauge.results.metrics import METRICS
from callgauge_dashboard import charts
from callgauge_dashboard.pages.predictions.accuracy import FINER_SCORES, show_scores
from callgauge_dashboard.pages.predictions.shown import Shown
from callgauge_dashboard.text import say
from callgauge_dashboard.theme import INK
from callgauge_dashboard.wording import capital, features_name, learner_name

_MOST_ROWS = 12


def show_grid(shown: Shown) -> None:
    cells = shown.filtered(shown.rivals)
    cells = cells.assign(
        features=cells["features"].map(features_name).map(capital),
        learner=cells["learner"].map(learner_name).map(capital),
    )
    say(
        f"Models that clearly beat guessing: {cells['beats_baseline'].sum() or 'none'} of {len(cells)}. "
        "A model pairs features, which describe a call, with a learner.",
        "finding",
    )
    features = cells["features"].unique()
    drawn = cells[cells["features"].isin(features[:_MOST_ROWS])]
    drawn = drawn.assign(
        gain=drawn["gain"].fillna(0),
        text=[METRICS["gain"].text(row.gain) + " *" * row.beats_baseline for row in drawn.itertuples()],
    )
    # The shades have a floor, so that a lead of a point or two never looks like a strong one.
    shade = {"domain": [0, max(drawn["gain"].max(), 0.25)], "range": [0.05, 0.75], "clamp": True}
    spec = {
        "encoding": {
            "y": charts.names_on_axis("features", features[:_MOST_ROWS], grid=False),
            "x": charts.names_across("learner", drawn["learner"], 650, 150),
            "tooltip": charts.tooltip(
                features="Features",
                learner="Learner",
                accuracy=("Exactly right", ".1%"),
                baseline=("Guessing", ".1%"),
            ),
        },
        "layer": [
            {
                "mark": {
                    "type": "rect",
                    "color": MODEL,
                    "cornerRadius": 4,
                    "width": {"band": 0.97},
                    "height": 36,
                },
                "encoding": {
                    "opacity": {"field": "gain", "type": "quantitative", "scale": shade, "legend": None}
                },
            },
            {"mark": {"type": "text", "fontSize": 14, "color": INK}, "encoding": {"text": {"field": "text"}}},
        ],
    }
    plotted = drawn[["features", "learner", "accuracy", "baseline", "gain", "text"]]
    charts.draw(plotted, spec, "Gain of each model", height=40 * len(features[:_MOST_ROWS]))
    cut = f" These are the best {_MOST_ROWS} of {len(features)} choices of features." * (
        len(features) > _MOST_ROWS
    )
    say(f"The gain over guessing. More colour is a larger gain, and * beats guessing.{cut}", "aside")
    about = {key: shown.about[key] for key in ("Run", "Rubric")}
    show_scores(
        "Every model", cells, {"features": "Features", "learner": "Learner"}, *FINER_SCORES, about=about
    )
