"""A batch's columns as questions, and what their names suggest."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

import pandas as pd

from callgauge.ingest.tables.spelling import words_of

_QUALITY = re.compile(
    r"\b(quality|overall|score|rating|mos|experience|ease|pace|tone|speed|success\w*|satisf\w+|natural\w*|fluen\w+"
    r"|clar\w+ty|clear\w*|accura\w+|helpful\w*|friendl\w+|polite\w*|empath\w+|engag\w+|coheren\w+|relevan\w+"
    r"|pronunciation|prosody|grammar|effort|emotion|mood|sentiment|valence|arousal|dominance|latency|noise|echo"
    r"|trust|warmth|smooth\w*|understand\w*|understood|label|\w{4,}(ness|ility)|q\d+)\b"
)


def families_of(questions: dict[str, pd.Series]) -> dict[str, dict[str, pd.Series]]:
    """Columns whose names differ in one number: by their template, then by that number."""
    families: dict[str, dict[str, pd.Series]] = defaultdict(dict)
    for name, values in questions.items():
        for number in re.finditer(r"\d+", name):
            families[f"{name[: number.start()]}{{n}}{name[number.end() :]}"][number[0]] = values
    return {template: members for template, members in families.items() if len(members) > 1}


def share(values: pd.Series, test: Callable[[str], bool]) -> float:
    """How much of a sample of the values passes the test."""
    sample = values.dropna().head(200).tolist()
    return sum(map(test, sample)) / max(len(sample), 1)


def name_qualities(names: Iterable[str]) -> bool:
    """Whether these are different things to rate, such as pace and clarity, and not people or calls."""
    spelled = {re.sub(r"(?<!\bq)\d+", "", words_of(name)).strip() for name in names}
    return len(spelled) > 1 and 2 * sum(bool(_QUALITY.search(name)) for name in spelled) >= len(spelled)


def rubric_name(column: str) -> str:
    name = re.sub(r"(?i)^answer\.|\.label$|\{\w+\}", "", column)
    return "_".join(words_of(name).split()[:6])[:100] or "rating"
