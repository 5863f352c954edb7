"""What a study remembers of its study.toml, from which `init` and uploads draft the next."""

import os
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from callgauge.db.tables.ingests import ingests
from callgauge.db.tables.studies import calls, studies
from callgauge.home import Home
from callgauge.ingest.advice import advice
from callgauge.ingest.drafting.draft import Draft, draft_study
from callgauge.ingest.ledger.inheriting import inherited_settings
from callgauge.ingest.tables.spelling import name_key
from callgauge.study.studies import find_study, study_names


def remembered_settings(home: Home, study: str) -> dict[str, Any]:
    """Return the settings that a study was last ingested with.

    Args:
        home, study: See ``help(callgauge)``.

    Returns:
        The keys of study.toml, such as ``rubrics`` and ``caller_channel``.

    Example:
        >>> list(remembered_settings(home, "pilot")["rubrics"])
        ['experience']
    """
    with home.reading() as connection:
        found = find_study(connection, study)
        if settings := connection.scalar(sa.select(studies.c.settings).filter_by(id=found.id)):
            return settings | {"name": study}
        # A study of schema 0001 has only its rows to go by.
        stereo = sa.select(calls.c.caller_channel).distinct().filter_by(study_id=found.id)
        channels = connection.scalars(stereo.where(calls.c.caller_channel.is_not(None))).all()
    channel = {"caller_channel": channels[0]} if len(channels) == 1 else {}
    return {"name": study, **inherited_settings(found), **channel}


def remembered_for(
    home: Home, folder: Path, *, study: str | None = None, likely: str | None = None
) -> tuple[dict[str, Any], list[str]]:
    """The settings from which to draft a folder's, and a sentence to check if they are only a guess.

    With ``study``, or for a folder that was ingested before or has a study's name, they add to that study.
    Otherwise they are a new study's, borrowed from one whose mapping fits: the ``likely`` one first.
    """
    names, own = _studies(home, folder.expanduser().resolve()) if study is None else ([], study)
    if own is not None:
        return remembered_settings(home, own), []
    draft = draft_study(folder) if names else None
    for name in sorted(names, key=lambda name: name != likely):
        if draft and _fits(remembered := remembered_settings(home, name), draft, name == likely):
            fix = advice("use its name", page="pick it under “Study to add it to”")
            doubt = f"The columns fit the study {name}, so its settings are reused. To add to it, {fix}."
            borrowed = {
                key: value for key, value in remembered.items() if key not in ("synthetic", "attributes")
            }
            return borrowed | {"name": draft.settings["name"]}, [doubt]
    return {}, []


def _studies(home: Home, folder: Path) -> tuple[list[str], str | None]:
    """The home's studies, the newest first, and the one that this folder is known to belong to."""
    if not home.exists:
        return [], None
    with home.reading() as connection:
        names = study_names(connection)[::-1]
        fed = (
            sa.select(studies.c.name)
            .join(ingests)
            .where(ingests.c.folder == os.fsencode(folder).decode(errors="replace"))
        )
        before = connection.scalar(fed.order_by(ingests.c.id.desc()).limit(1))
    return names, before or (folder.name if folder.name in names else None)


def _fits(remembered: dict[str, Any], draft: Draft, is_likely: bool) -> bool:
    """Whether a table has the columns of one of the study's batches, or a likely study has all rubrics."""
    tables = [set(map(name_key, columns)) for columns in draft.columns.values()]
    for batch in remembered.get("batches", []):
        mapped = [
            *(batch[key] for key in ("call", "rubric", "value") if key in batch),
            *batch.get("ratings", {}).values(),
        ]
        if len(mapped) > 1 and any(
            {name_key(name.replace("{n}", "1")) for name in mapped} <= each for each in tables
        ):
            return True
    drafted = set(map(name_key, draft.settings["rubrics"]))
    return is_likely and drafted <= set(map(name_key, remembered.get("rubrics", {})))
