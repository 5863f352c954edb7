"""A run's results as a table: for people, and as CSV, Markdown or LaTeX."""

import re
from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from callgauge.results.frozen import TARGET
from callgauge.results.metrics import METRICS, ErrorMeasure
from callgauge.results.notes import NoteKind
from callgauge.results.reading import RunResults
from callgauge.results.verdicts import short_verdict
from callgauge.spreadsheet import safe_csv

TEXT_COLUMNS = 6
_SCORES = (
    *("n", "accuracy", "accuracy_interval", "baseline", "informed_baseline", "human_accuracy"),
    *("harmonic_mean", "qwk", "pearson", "human_pearson", "gain", "gain_interval"),
)
_ERRORS = {
    ErrorMeasure.RMSE: "root mean squared error on a scale",
    ErrorMeasure.MISS_RATE: "the share of labels missed",
    ErrorMeasure.BALANCED_MISS_RATE: "the mean share missed of each label",
}
_LATEX_SPECIALS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
} | {character: "\\" + character for character in "&%$#_{}"}


def readable_table(rows: pd.DataFrame, scores: Sequence[str] = _SCORES) -> pd.DataFrame:
    """Rows of results with every value as text. A column that would say nothing is left out."""
    names = {name: rows[name].fillna("all") for name in (*TARGET, "task", "features", "learner")}
    marks = {
        "beats guessing": [short_verdict(row) for row in rows.to_dict("records")],
        "best": rows["picked_afterwards"].map({True: "*", False: ""}),
    }
    parts = [pd.DataFrame(names), score_columns(rows, scores), pd.DataFrame(marks, index=rows.index)]
    table = pd.concat(parts, axis=1)
    return table.loc[:, (table != "").any()]


def informative_scores(rows: pd.DataFrame, scores: Sequence[str]) -> list[str]:
    """Without those that are undefined throughout, or an informed baseline that repeats the plain one."""

    def tells(name: str) -> bool:
        return (
            rows[name] > rows["baseline"] + 5e-4 if name == "informed_baseline" else rows[name].notna()
        ).any()

    return list(filter(tells, scores))


def score_columns(rows: pd.DataFrame, scores: Sequence[str]) -> pd.DataFrame:
    """As text, under their headings, which need not differ."""
    shown = informative_scores(rows, scores)
    texts = {name: [METRICS[name].text(value, "") for value in rows[name]] for name in shown}
    return pd.DataFrame(texts, index=rows.index).set_axis([METRICS[name].heading for name in shown], axis=1)


def legend(found: RunResults) -> str:
    grouping = {
        "caller": "with callers kept apart",
        "call": "with calls kept apart",
        "none": "without grouping",
    }
    groupings = " or ".join(grouping[each] for each in found.results["group_by"].unique())
    if not groupings:
        filtered = any(note.kind == NoteKind.SCORES_FILTERED for note in found.caveats)
        return (
            "None of the calls that this run scored pass the filters." if filtered else "No cell has results."
        )
    errors = " or ".join(_ERRORS[each] for each in found.results["error_measure"].unique())
    return (
        f"Scores are of held-out predictions, {groupings}. The baseline is the commonest answer's share, and "
        "the informed baseline that of a guess from task and version alone. The gain is how much less the "
        f"model errs than the better of the two guesses, by {errors}. A model beats guessing when it errs "
        "less than both, and a test over callers (5%, corrected for the number of cells) rules out chance."
    )


def footnotes(found: RunResults) -> list[str]:
    lines = [legend(found)]
    if found.results["human_accuracy"].notna().any():
        lines.append("Human: how well one rater predicts the others.")
    if found.results["picked_afterwards"].any():
        lines.append(
            f"* The best of its rubric by {found.spec['objective']} (of any that beat guessing), "
            "picked afterwards, which flatters."
        )
    lines += [*weight_notes(found), *found.notes]
    lines += [f"Skipped {entry['what']}: {entry['reason']}" for entry in found.skipped]
    if len(found.left_out):
        lines.append(f"Calls left out, wholly or in part: {found.left_out['call_id'].nunique()}")
    return lines


def describe_weights(weights: dict[str, float]) -> str:
    return ", ".join(f"{stream} {weight:.2f}" for stream, weight in weights.items())


def weight_notes(found: RunResults) -> Iterator[str]:
    """Of each rubric's best cell among those that weigh several streams."""
    weighed = found.results[found.results["stream_weights"].notna()]
    for row in (
        weighed.sort_values(found.spec["objective"], ascending=False).drop_duplicates(TARGET).itertuples()
    ):
        weights = describe_weights(row.stream_weights)
        yield f"For {row.rubric} ({row.role}, per {row.level}), {row.learner} weighed {weights}."


def flat_results(found: RunResults) -> pd.DataFrame:
    """One plain value in each place: intervals get two columns, and each class's recall one."""
    nested = ["recalls", "classes", "confusion", "rare_classes", "importance", "stream_weights", "chosen"]
    flat = found.results.drop(columns=nested)
    for name in flat.filter(like="_interval"):
        place, ends = flat.columns.get_loc(name), flat.pop(name)
        for side, word in enumerate(("low", "high")):
            values = [pair[side] if isinstance(pair, list) else None for pair in ends]
            flat.insert(place + side, name.replace("interval", word), pd.Series(values, dtype=float))
    recalls = pd.DataFrame(found.results["recalls"].tolist(), dtype=float).add_prefix("recall_")
    weights = [each if isinstance(each, dict) else {} for each in found.results["stream_weights"]]
    flat["stream_weights"] = list(map(describe_weights, weights))
    return flat.join(recalls).assign(run=found.run, stale=found.stale, synthetic=found.synthetic)


def as_csv(found: RunResults) -> str:
    return safe_csv(flat_results(found))


def as_markdown(found: RunResults) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]<>|&#~$])", r"\\\1", " ".join(text.split()))

    table = readable_table(found.results)
    rule = ["---" if index < TEXT_COLUMNS else "--:" for index in range(table.shape[1])]
    rows = [list(table.columns), rule, *([escaped(text) for text in row] for row in table.to_numpy())]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n\n".join(["\n".join(lines), *map(escaped, footnotes(found))]) + "\n"


def as_latex(found: RunResults) -> str:
    """Needs the booktabs and longtable packages."""

    def escaped(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(_LATEX_SPECIALS))

    table = readable_table(found.results)
    heading, *rows = (" & ".join(map(escaped, row)) + r" \\" for row in (table.columns, *table.to_numpy()))
    alignment = "".join("l" if index < TEXT_COLUMNS else "r" for index in range(table.shape[1]))
    lines = [
        r"% Needs \usepackage{booktabs,longtable}",
        rf"\begin{{longtable}}{{{alignment}}}",
        r"\toprule",
        heading,
    ]
    lines += [r"\midrule", r"\endhead", *rows, r"\bottomrule", r"\end{longtable}"]
    return "\n\n".join(["\n".join(lines), *map(escaped, footnotes(found))]) + "\n"


FORMATS: dict[str, Callable[[RunResults], str]] = {"csv": as_csv, "markdown": as_markdown, "latex": as_latex}
