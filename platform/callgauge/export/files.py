"""Lists a study's tables, and writes them to a folder."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

from callgauge.export.measure_tables import measure_tables
from callgauge.export.run_tables import feature_tables, run_tables
from callgauge.export.session_tables import session_tables
from callgauge.export.source import Source, Table
from callgauge.export.study_tables import study_tables
from callgauge.home import Home
from callgauge.output_folder import fill_folder
from callgauge.spreadsheet import safe_csv
from callgauge.study.filters import EVERY_CALL, Filters
from callgauge_workers.errors import CallgaugeError


def _as_csv(frame: pd.DataFrame) -> bytes:
    text = safe_csv(frame)
    # Excel garbles accents unless the file begins with the mark, which other readers are better without.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _as_parquet(frame: pd.DataFrame) -> bytes:
    return frame.to_parquet(index=False)


FORMATS: dict[str, Callable[[pd.DataFrame], bytes]] = {"csv": _as_csv, "parquet": _as_parquet}
"""By the files' ending."""


def export_tables(
    home: Home,
    *,
    study: str | None = None,
    features: bool = False,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
) -> dict[str, Table]:
    """Each table's name, with a function that reads it as a data frame."""
    source = Source(home, study, filters, workers)
    tables = study_tables(source) | session_tables(source) | measure_tables(source) | run_tables(source)
    return tables | (feature_tables(source) if features else {})


def export_study(
    home: Home,
    folder: str | os.PathLike[str],
    *,
    study: str | None = None,
    format: str = "csv",
    features: bool = False,
    filters: Filters = EVERY_CALL,
    workers: int | None = None,
) -> pd.DataFrame:
    """Write a study's tables to files, with pseudonyms in place of worker ids.

    Args:
        folder: A new folder, or an earlier export to replace.
        format: ``"csv"`` or ``"parquet"``.
        features: Also write the features that runs have computed.
        home, study, filters, workers: See ``help(callgauge)``.

    Returns:
        A row for each ``table``, with its ``file`` and its number of ``rows``.

    Example:
        >>> int(export_study(home, "exported").set_index("table").loc["calls", "rows"])
        24
    """
    if format not in FORMATS:
        raise CallgaugeError(f"There is no format {format!r}. The formats are: {', '.join(FORMATS)}.")
    root = Path(folder).expanduser()
    tables = export_tables(home, study=study, features=features, filters=filters, workers=workers)
    written = []

    def content(name: str) -> bytes:
        frame = tables[name]()
        written.append((name, str(root / f"{name}.{format}"), len(frame)))
        return FORMATS[format](frame)

    if not root.exists():
        # Transcripts are personal data, with or without ids.
        root.mkdir(mode=0o700, parents=True)
    fill_folder(root, "exported", {f"{name}.{format}": partial(content, name) for name in tables})
    return pd.DataFrame(written, columns=["table", "file", "rows"])
