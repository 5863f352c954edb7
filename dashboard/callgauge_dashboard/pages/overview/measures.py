"""What was measured in the calls, which takes no rating."""

import pandas as pd

from callgauge.features.measure_names import CALL_MEASURES
from callgauge.features.measure_summaries import named_calls, with_measures
from callgauge.phrases import joined
from callgauge_dashboard.tables import offer_download, show_table
from callgauge_dashboard.view import View, the_home
from callgauge_dashboard.wording import capital

_HEADLINES = {
    "system_latency_median": ("median", "the system usually replies in {}"),
    "misheard_share": ("mean", "{} of a caller's turns are misheard"),
    "caller_repeats": ("mean", "a caller repeats {} turns a call"),
    "duration": ("median", "a call usually lasts {}"),
}
_FIGURES = {"mean": "Average", "median": "Median", "p90": "90th percentile"}


def headline(summary: pd.DataFrame) -> str:
    """A sentence, or nothing."""
    known = summary.set_index("measure")
    said = [
        words.format(CALL_MEASURES[name].text(known.at[name, figure]))
        for name, (figure, words) in _HEADLINES.items()
        if name in known.index
    ]
    return f"{capital(joined(said[:3]))}." if said else ""


def tabulate_measures(view: View, summary: pd.DataFrame) -> None:
    units = [CALL_MEASURES[name] for name in summary["measure"]]
    rows = summary.assign(
        measure=[unit.title for unit in units],
        **{
            name: [unit.text(value) for unit, value in zip(units, summary[name], strict=True)]
            for name in _FIGURES
        },
    )
    figures = {name: (heading, "s") for name, heading in _FIGURES.items()}
    show_table("Measures", rows, {"measure": "Measure", "calls": ("Calls", ","), **figures}, download=False)

    def of_every_call() -> pd.DataFrame:
        listed = named_calls(the_home(), study=view.study.name, filters=view.filters)
        return with_measures(the_home(), listed, study=view.study.name).drop(columns="id")

    offer_download("Measures", of_every_call, "Download every call's measures")
