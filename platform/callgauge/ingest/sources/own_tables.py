"""calls.csv and turns.csv, whose columns callgauge names."""

from typing import get_args

import pandas as pd

from callgauge.db.frames import records
from callgauge.ingest.contents import numbered
from callgauge.ingest.privacy import is_personal, is_phone_number
from callgauge.ingest.settings import StudySettings, Voices
from callgauge.ingest.tables import cells
from callgauge.ingest.tables.spelling import listed, name_key
from callgauge.ingest.tables.table import Table
from callgauge.ingest.tables.times import times
from callgauge.languages import language_code
from callgauge.study.people import is_id_column

CALL_COLUMNS = {
    "call_id": "call",
    "caller_id": "caller",
    "task": "task",
    "system_version": "system_version",
    "started_at": "started_at",
    "recording": "recording_name",
    "video": "video_name",
    "caller_channel": "caller_channel",
    "transcript": "transcript",
    "language": "language",
    "voices": "voices",
}
TURN_COLUMNS = (
    "call_id",
    "speaker",
    "start",
    "end",
    "transcript",
    "heard",
    "dialog_state",
    "needs_understanding",
)

_VOICES = {word: word for word in get_args(Voices)}
SPEAKERS = {
    **dict.fromkeys(["caller", "user", "customer"], "caller"),
    **dict.fromkeys(["system", "agent", "bot"], "system"),
}


def read_calls(table: Table, settings: StudySettings, notes: list[str]) -> pd.DataFrame:
    calls = pd.DataFrame({ours: _optional(table, theirs) for theirs, ours in CALL_COLUMNS.items()})
    calls["call"] = names = _ids(table, "call_id")
    footer = names.tail(1).str.fullmatch(r"(?i)(grand )?totals?:?|sum|average|mean|\W+")
    table.refuse(footer, names.tail(1), "looks like a footer and not a call. Delete the row")
    calls["caller"] = cells.ids(table, _optional(table, "caller_id"))
    calls["started_at"] = times(table, table.optional("started_at"), settings)
    calls["caller_channel"] = cells.whole_numbers(table, table.optional("caller_channel"), 0)
    calls["voices"] = cells.words(table, calls["voices"], _VOICES, listed(_VOICES))
    languages = cells.without_placeholders(table.optional("language"))
    calls["language"] = cells.each_distinct(languages, language_code, "str")
    known = set(CALL_COLUMNS)
    if len(unknown := languages[calls["language"].isna()].dropna()):
        notes.append(
            f"{table.name}, row {unknown.index[0]}: language {unknown.iloc[0][:60]!r} is no language's name "
            "or ISO 639-1 code, so it is only kept as text."
        )
        known.remove("language")
    calls["extra"] = _extra(table, tuple(known), settings, notes)
    repeated = table.cells.duplicated()
    # One item may be listed under each of several versions.
    unversioned = calls["system_version"].isna().groupby(names).transform("any")
    again = calls.duplicated(["call", "system_version"]) | (names.duplicated() & unversioned)
    table.refuse(again & ~repeated, names, "is also in an earlier row, with other values. Keep one")
    return calls[~repeated].assign(trusted=True, file=table.name)


def read_turns(table: Table, settings: StudySettings, notes: list[str]) -> pd.DataFrame:
    start, end = (cells.seconds(table, table.optional(name)) for name in ("start", "end"))
    table.refuse(end < start, table.optional("end"), "is before the turn's start. Correct one of them")
    table.refuse(
        end.notna() & start.isna(), table.optional("end"), "ends a turn that has no start. Give both"
    )
    understanding = cells.without_placeholders(table.optional("needs_understanding"))
    turns = pd.DataFrame(
        {
            "call": _ids(table, "call_id"),
            "speaker": cells.words(
                table, table.filled(table.required("speaker")), SPEAKERS, "caller or system"
            ),
            "start": start,
            "end": end,
            "transcript": _optional(table, "transcript"),
            "heard": _optional(table, "heard"),
            "dialog_state": _optional(table, "dialog_state"),
            "needs_understanding": cells.words(
                table, understanding, cells.YES_OR_NO, "true or false", "boolean"
            ),
            "extra": _extra(table, TURN_COLUMNS, settings, notes),
            "file": table.name,
            "row": table.cells.index,
        }
    )
    # Without times, a row like an earlier one is the same thing said again.
    timed = start.notna().groupby(turns["call"]).transform("all")
    repeated = timed & table.cells.duplicated()
    table.refuse(
        timed & end.notna() & turns.duplicated(["call", "speaker", "start", "end"]) & ~repeated,
        table.optional("start"),
        "starts a turn that is also in an earlier row, with other values. Keep one",
    )
    return numbered(turns[~repeated])


def _optional(table: Table, column: str) -> pd.Series:
    return cells.without_written_blanks(table.optional(column))


def _ids(table: Table, column: str) -> pd.Series:
    return cells.ids(table, table.filled(table.required(column)))


def _extra(table: Table, known: tuple[str, ...], settings: StudySettings, notes: list[str]) -> pd.Series:
    """Each row's further cells by column, with an attribute spelled as study.toml spells it."""
    attributes = {name_key(name): name for name in settings.attributes}
    # These have a meaning of their own, and may be attributes too.
    own = set(map(name_key, known)) - ({"heard", "language"} & attributes.keys())
    further = [table.required(name) for name in table.cells if name_key(name) not in own]
    personal = [
        column.name
        for column in further
        if is_personal(column) or (is_phone_number(column) and not is_id_column(column.name))
    ]
    if personal:
        notes.append(
            f"{table.name}: not stored, as addresses, phone numbers or locations: {listed(personal, 20)}."
        )
    kept = {
        attributes.get(name_key(column.name), column.name): _typed(table, column, notes)
        for column in further
        if column.name not in personal
    }
    rows = records(pd.DataFrame(kept)) if kept else [{}] * len(table.cells)
    filled = [{name: value for name, value in row.items() if value is not None} or None for row in rows]
    return pd.Series(filled, table.cells.index, dtype=object)


def _typed(table: Table, column: pd.Series, notes: list[str]) -> pd.Series:
    """Numbers if all of it is, unless leading zeros or great length show them to be ids."""
    values = cells.without_placeholders(column)
    numbers = cells.as_numbers(table, values)
    if values.count() / 2 <= numbers.count() < values.count():
        stray = values[numbers.isna()].dropna()
        notes.append(
            f"{table.name}, row {stray.index[0]}: {column.name} {stray.iloc[0][:60]!r} is no number, "
            "so the whole column is kept as text."
        )
    if numbers.count() < values.count() or values.str.match(r"0\d|\d{16}|\+\d{7}").any():
        return column
    return (
        numbers.astype("Int64")
        if (numbers.dropna() % 1 == 0).all() and numbers.abs().max() < 1e15
        else numbers
    )
