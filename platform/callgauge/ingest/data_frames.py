"""Loads a study from pandas data frames, by the same rules as from files."""

import os
import tempfile
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from callgauge.home import Home
from callgauge.ingest.drafting.draft import settings_toml
from callgauge.ingest.recordings import Reach
from callgauge.ingest.remembering import remembered_settings
from callgauge.ingest.report import IngestReport
from callgauge.ingest.settings import parse_settings
from callgauge.ingest.study import ingest_folder
from callgauge.ingest.tables.spelling import name_key
from callgauge.progress import Progress, no_progress
from callgauge.study.studies import study_names
from callgauge_workers.errors import CallgaugeError

_ORIGIN = "data frames"
"""Stands for the folder, so that a table replaces the one that an earlier call gave."""
_REMEMBERED = ("attributes", "caller_channel", "language", "time_zone", "exact_ids", "voices", "synthetic")


def ingest_frames(
    home: Home,
    study: str,
    *,
    calls: pd.DataFrame | None = None,
    turns: pd.DataFrame | None = None,
    ratings: pd.DataFrame | None = None,
    rubrics: Mapping[str, tuple[int, int] | Sequence[str] | Mapping[str, Any]] | None = None,
    settings: Mapping[str, Any] | None = None,
    recordings: str | os.PathLike[str] | None = None,
    dry_run: bool = False,
    progress: Progress = no_progress,
) -> IngestReport:
    """Load calls, turns and ratings from data frames, all or nothing.

    Each frame has the columns of the study folder's table of the same name. It replaces the frame that was
    last given under that name, and a frame that is left out stays as it was. Messages call it ``ratings.csv``
    and so on, with its first row as row 2. Recordings' paths start from the working folder.

    Args:
        calls: A row for each call, with ``call_id``.
        turns: A row for each turn, with ``call_id`` and ``speaker``.
        ratings: A row for each rating, with ``call_id``, ``rater_id``, ``role``, ``rubric`` and ``value``.
        rubrics: By name, the two ends of a scale, a list of labels, or the rubric's keys in study.toml. The
            study remembers them.
        settings: Other keys of study.toml, such as ``attributes`` or ``caller_channel``.
        recordings: A folder whose files are matched to calls by name.
        home, study, dry_run, progress: See ``help(callgauge)``.

    Returns:
        What was added, changed, withdrawn and excluded.

    Example:
        >>> import pandas as pd
        >>> rated = pd.DataFrame({"call_id": [1, 2], "rater_id": "ann", "role": "expert", "clarity": [4, 2]})
        >>> ingest_frames(home, "notebook", ratings=rated, rubrics={"clarity": (1, 5)}).added["ratings"]
        2
    """
    given = {"calls": calls, "turns": turns, "ratings": ratings}
    tables = {name: _as_table(name, frame) for name, frame in given.items() if frame is not None}
    if not tables:
        raise CallgaugeError("Give at least one data frame: calls=, turns= or ratings=.")
    if not isinstance(rubrics, Mapping | None):
        raise CallgaugeError("rubrics= takes a dictionary, such as {'experience': (1, 5)}.")
    before = _earlier_settings(home, study)
    keys = {key: before[key] for key in _REMEMBERED if key in before} | dict(settings or {})
    keys["rubrics"] = {
        **before.get("rubrics", {}),
        **keys.get("rubrics", {}),
        **{name: _rubric(name, each) for name, each in (rubrics or {}).items()},
    }
    if ratings is not None and not keys["rubrics"]:
        raise CallgaugeError("Say what the ratings answer, such as rubrics={'experience': (1, 5)}.")
    parsed = parse_settings(settings_toml(keys | {"name": study}), "The settings")
    reach = Reach(Path(recordings).absolute() if recordings else None, False, False, False)
    with tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            # Only the characters that end a line are quoted, and a cell may hold either of these.
            table.to_csv(Path(folder, f"{name}.csv"), index=False, lineterminator="\r\n")
        return ingest_folder(home, Path(folder), parsed, _ORIGIN, reach, dry_run, progress)


def _earlier_settings(home: Home, study: str) -> dict[str, Any]:
    if not home.exists:
        return {}
    with home.reading() as connection:
        is_known = study in study_names(connection)
    return remembered_settings(home, study) if is_known else {}


def _rubric(name: str, given: Any) -> dict[str, Any]:
    if isinstance(given, Mapping):
        return dict(given)
    answers = list(given) if isinstance(given, list | tuple) else []
    if answers and all(pd.api.types.is_bool(each) for each in answers):
        return {"labels": list(map(str, answers))}
    if len(answers) == 2 and all(isinstance(each, Real) and float(each).is_integer() for each in answers):
        return {"scale": list(map(int, answers))}
    if answers and all(isinstance(each, str) for each in answers):
        return {"labels": answers}
    raise CallgaugeError(
        f"The rubric {name} is {given!r}. Give a scale's ends, such as (1, 5), or labels, such as "
        "['yes', 'no']."
    )


def _as_table(name: str, frame: Any) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise CallgaugeError(
            f"{name}= takes a pandas data frame, not {type(frame).__name__}. For files, use ingest_study."
        )
    in_index = [level for level in frame.index.names if level is not None and level not in frame]
    table = (frame.reset_index(in_index) if in_index else frame).copy()
    for at in np.flatnonzero([dtype.kind == "f" for dtype in table.dtypes]):
        table.isetitem(at, _showing_rounding(table.iloc[:, at]))
    # A gap turns whole numbers into floats, and the id 7 must not become 7.0.
    table = table.convert_dtypes()
    for column in table.columns.unique():
        if name_key(str(column)) in ("recording", "video"):
            table[column] = table[column].map(_from_working_folder, na_action="ignore")
        elif table[column].ndim == 1 and table[column].dtype.kind == "m":
            table[column] = table[column].dt.total_seconds()
    return table


def _showing_rounding(floats: pd.Series) -> Any:
    """Floats that are too large to tell whole numbers apart get an exponent, for which an id is refused."""
    values = floats.dropna().to_numpy(getattr(floats.dtype, "numpy_dtype", None))
    if not (np.spacing(np.abs(values[np.isfinite(values)])) > 1).any():
        return floats
    return floats.map(np.format_float_scientific, na_action="ignore")


def _from_working_folder(name: Any) -> str:
    """A name that is no file here is left for ``recordings`` to match."""
    path = os.path.expanduser(str(name))  # noqa: PTH111
    # Unlike pathlib's, this test does not raise for a URL that is too long to be a file's name.
    return str(Path(path).absolute()) if os.path.isfile(path) else str(name)  # noqa: PTH113
