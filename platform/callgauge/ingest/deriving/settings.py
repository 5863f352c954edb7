"""A study's settings and rubrics, from those of all its folders. A later folder overrules an earlier one."""

from typing import Any

import pandas as pd

from callgauge.ingest.deriving.doubts import Doubts
from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.settings import RubricSettings
from callgauge.ingest.tables.spelling import listed, name_key


def derive_rubrics(ledger: Ledger, doubts: Doubts) -> dict[str, RubricSettings]:
    standing: dict[str, tuple[str, RubricSettings]] = {}
    definitions = []
    for folder, settings in ledger.settings.items():
        for name, keys in settings.get("rubrics", {}).items():
            _, before = standing.get(name_key(name), (None, None))
            rubric = RubricSettings.model_validate({"question": before and before.question} | keys)
            standing[name_key(name)] = name, rubric
            definitions.append((name_key(name), f"the rubric {name}", meaning_of(rubric), folder))
    doubts.compare(pd.DataFrame(definitions[::-1], columns=["key", "what", "value", "place"]), ["key"])
    return dict(standing.values())


def meaning_of(rubric: RubricSettings) -> str:
    """Its scale and labels, in words."""
    scale = [f"scale {rubric.scale[0]} to {rubric.scale[1]}"] if rubric.scale else []
    return " with ".join([*scale, *([f"labels {listed(rubric.labels, 20)}"] if rubric.labels else [])])


def derive_settings(ledger: Ledger, rubrics: dict[str, RubricSettings]) -> dict[str, Any]:
    """A folder need not repeat what it does not change. All ``[[batches]]`` are kept, the latest first."""
    merged: dict[str, Any] = {}
    for settings in ledger.settings.values():
        for key, value in settings.items():
            if key == "batches":
                value = [*value, *(batch for batch in merged.get(key, []) if batch not in value)]
            merged[key] = merged.get(key, {}) | value if isinstance(value, dict) else value
    defined = {
        name: rubric.model_dump(mode="json", exclude_defaults=True) for name, rubric in rubrics.items()
    }
    return merged | {"rubrics": defined}
