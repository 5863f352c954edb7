"""A run's results as a table: for people, and as CSV, Markdown or LaTeX."""

import re
from collections.abc import Callable, Iterator

import pandas as pd

from callgauge.results.reading import TARGET, RunResults
from callgauge.spreadsheet import safe_csv

TEXT_COLUMNS = 6
_LATEX_SPECIALS = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
} | {character: "\\" + character for character in "&%$#_{}"}


def readable_table(found: RunResults) -> pd.DataFrame:
    """Every value as text, rates in percent. A column with nothing in it is left out."""
    rows = found.results

    def text(name: str, form: Callable[..., str]) -> list[str]:
        return [form(value) if isinstance(value, list) or pd.notna(value) else "" for value in rows[name]]

    def percent(rate: float) -> str:
        return f"{100 * rate:.1f}"

    def hundredths(value: float) -> str:
        return f"{value:.3f}"

    table = pd.DataFrame(
        {
            name: rows[name].fillna("all").tolist()
            for name in ("rubric", "role", "level", "task", "features", "learner")
        }
        | {
            "n": text("n", str),
            "accuracy": text("accuracy", percent),
            "95% interval": text("accuracy_interval", lambda ends: "-".join(map(percent, ends))),
            "baseline": text("baseline", percent),
            "beaten": text("beats_baseline", lambda beats: "yes" if beats else "no"),
            "human": text("human_accuracy", percent),
            "harmonic": text("harmonic_mean", percent),
            "QWK": text("qwk", hundredths),
            "Pearson": text("pearson", hundredths),
            "human r": text("human_pearson", hundredths),
            "best": text("picked_afterwards", lambda best: "*" if best else ""),
        }
    )
    return table.loc[:, (table != "").any()]


def legend(found: RunResults) -> str:
    grouping = {
        "caller": "with callers kept apart",
        "call": "with calls kept apart",
        "none": "without grouping",
    }
    groupings = " or ".join(grouping[each] for each in found.results["group_by"].unique())
    if not groupings:
        return "No cell has results."
    return (
        f"Rates are in percent, cross-validated {groupings}. The baseline is the training folds' majority. "
        "It counts as beaten when a paired test over callers, at 5% and corrected for the number of cells, "
        "puts the model above both it and always giving the commonest answer."
    )


def footnotes(found: RunResults) -> list[str]:
    lines = [legend(found)]
    if found.results["human_accuracy"].notna().any():
        lines.append("Human: how well one rater predicts the others.")
    if found.results["picked_afterwards"].any():
        lines.append(
            f"* The best of its rubric by {found.spec['objective']}, picked afterwards, which flatters."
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

    table = readable_table(found)
    rule = ["---" if index < TEXT_COLUMNS else "--:" for index in range(table.shape[1])]
    rows = [list(table.columns), rule, *([escaped(text) for text in row] for row in table.to_numpy())]
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n\n".join(["\n".join(lines), *map(escaped, footnotes(found))]) + "\n"


def as_latex(found: RunResults) -> str:
    """Needs the booktabs and longtable packages."""

    def escaped(text: str) -> str:
        return " ".join(text.split()).translate(str.maketrans(_LATEX_SPECIALS))

    table = readable_table(found)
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
