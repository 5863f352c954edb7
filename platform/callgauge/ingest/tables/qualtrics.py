"""Qualtrics exports, known by their structure, since their words are in the account's language.

Under the row of short names come a row of wording and a row of ImportIds. Legacy exports have no ImportIds,
and call their own columns V1 to V10.
"""

import re
from typing import NamedTuple

import pandas as pd

from callgauge.ingest.tables.spelling import name_key

_IMPORT_ID = re.compile(r"""\s*\{\s*["']ImportId["']\s*:\s*["']([^"']*)""")
_RESPONSE_ID = re.compile(r"(R|FS)_\w+")
_LEGACY_COLUMNS = (
    *("ResponseId", "ResponseSet", "RecipientName", "ExternalReference", "RecipientEmail", "IPAddress"),
    *("Status", "StartDate", "EndDate", "Finished"),
)
OWN_COLUMNS = (
    *_LEGACY_COLUMNS,
    *("Progress", "Duration (in seconds)", "RecordedDate", "RecipientLastName", "RecipientFirstName"),
    *("ExternalDataReference", "LocationLatitude", "LocationLongitude", "LocationAccuracy"),
    *("DistributionChannel", "UserLanguage"),
)
_SHORT_NAMES = {name_key(name): name for name in OWN_COLUMNS}
_SHORT_NAMES |= {"recordid": "ResponseId", "duration": "Duration (in seconds)"}

_PREVIEW = re.compile(
    r"(?i)preview|\btest|vorschau|aperçu|prévisualis|vista previa|previsualiz|anteprima|voorbeeld|visualiza"
    r"|podgl|f[öo]rh[åa]nds|esikatselu|önizleme|náhled|просмотр|プレビュー|预览|預覽|미리\s?보기|prueba"
)
_SPAM = re.compile(r"(?i)spam|indésirable|спам|スパム|垃圾|스팸")
_NORMAL = re.compile(r"(?i)(?<![a-z])ip|import|offline|hors ligne|normal|^ex$")
# As a number, a response's type is a sum of flags.
_PREVIEW_FLAGS, _SPAM_FLAG = 1 | 2, 8


class Survey(NamedTuple):
    cells: pd.DataFrame
    wording: dict[str, str]
    time_zone: str | None


def row_of_short_names(rows: list[list[str]]) -> int | None:
    """The header's position among a file's first rows, if they are a Qualtrics export's."""
    for position, row in enumerate(rows):
        if [cell.strip().upper() for cell in row[:10]] == [f"V{number}" for number in range(1, 11)]:
            return position
        if _are_import_ids(row):
            # Title rows and empty rows are narrower.
            above = [at for at in range(position) if 2 * _filled(rows[at]) > _filled(row)]
            return above[-2:][0] if above else None
    return None


def without_header_rows(cells: pd.DataFrame) -> Survey:
    """The responses alone, with Qualtrics' own columns under their usual short names."""
    top = cells.head(2)
    imports = next((number for number, row in top.iterrows() if _are_import_ids(row.dropna().tolist())), None)
    has_wording = bool(imports != top.index[0]) if imports else _starts_with_wording(cells)
    if not (imports or has_wording):
        return Survey(cells, {}, None)
    wording = top.iloc[0].dropna().to_dict() if has_wording else {name: name for name in cells}
    import_ids = top.loc[imports].dropna().to_dict() if imports else {}
    own = {
        name: _SHORT_NAMES.get(name_key(found[1]))
        for name, text in import_ids.items()
        if (found := _IMPORT_ID.match(text))
    }
    for number, usual in enumerate(_LEGACY_COLUMNS, 1):
        if not imports and f"V{number}" in wording and "V1" in wording:
            own[f"V{number}"] = _SHORT_NAMES.get(name_key(wording[f"V{number}"]), usual)
    taken = set(map(name_key, cells))
    renamed = {new: old for old, new in reversed(own.items()) if new and name_key(new) not in taken}
    names = {old: new for new, old in renamed.items()}
    # Exports that were joined end to end repeat these rows.
    header_rows = cells.iloc[: has_wording + bool(imports)]
    repeats = (cells.iloc[:, :3].fillna("") == row.iloc[:3].fillna("") for _, row in header_rows.iterrows())
    responses = cells[~pd.concat([each.all(axis=1) for each in repeats], axis=1).any(axis=1)]
    zone = re.search(r"""["']timeZone["']\s*:\s*["']([^"']+)""", " ".join(import_ids.values()))
    return Survey(
        responses.rename(columns=names),
        {names.get(name, name): text for name, text in wording.items()},
        zone[1] if zone else None,
    )


def status_of(response_type: str) -> str | None:
    """``submitted``, ``preview`` or ``spam``, for a type in numbers or in words. None if it is unknown."""
    if number := re.fullmatch(r"(\d{1,4})([.,]0)?", response_type):
        flags = int(number[1])
        return "spam" if flags & _SPAM_FLAG else "preview" if flags & _PREVIEW_FLAGS else "submitted"
    patterns = {"spam": _SPAM, "preview": _PREVIEW, "submitted": _NORMAL}
    return next((status for status, pattern in patterns.items() if pattern.search(response_type)), None)


def _filled(row: list[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def _are_import_ids(row: list[str]) -> bool:
    return 2 * sum(1 for cell in row if _IMPORT_ID.match(cell)) > max(_filled(row), 2)


def _starts_with_wording(cells: pd.DataFrame) -> bool:
    """Whether the column of responses' ids starts with something else, such as its own name."""
    name = next((name for name in cells if name_key(name) in ("responseid", "v1")), None)
    ids = cells[name].head(20).dropna().tolist() if name else []
    if not ids or pd.isna(cells[name].iloc[0]) or _RESPONSE_ID.fullmatch(ids[0]):
        return False
    return name_key(ids[0]) == "responseid" or any(map(_RESPONSE_ID.fullmatch, ids[1:2]))
