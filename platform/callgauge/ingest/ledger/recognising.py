"""Knows a forgotten call by its recording and words, since its name may change or be a stranger's too."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from callgauge.ingest.ledger.ledger import Ledger
from callgauge.ingest.ledger.media import named_media, stated_names
from callgauge.ingest.ledger.namesakes import file_calls, hash_of
from callgauge.ingest.locating import FileNames
from callgauge.study.forgotten import Content, Forgotten, Shape
from callgauge_workers.errors import MediaError
from callgauge_workers.media.prober import probe_apart

Heard = Mapping[str, dict[str, Shape]]
"""The recordings that are not stored yet, by call and then by hash."""


def _shape(name: str, info: Mapping[Any, Any]) -> Shape:
    return Shape(info["duration"], f"{Path(name).suffix.lower()} {info['sample_rate']} {info['channels']}")


def nameless_calls(ledger: Ledger) -> set[str]:
    """Those with neither an id nor a recording, such as chats that are named after their lines."""
    rows = file_calls(ledger)
    return set(rows["call"]) - set(rows.dropna(subset="recording_name")["call"])


def call_contents(
    ledger: Ledger, names: Collection[str], forgotten: Forgotten, heard: Heard | None = None
) -> dict[str, Content]:
    if not names:
        return {}
    nameless = nameless_calls(ledger)
    found = {name: Content(dict((heard or {}).get(name, {})), set(), name in nameless) for name in names}
    media = named_media(ledger).dropna(subset="duration")
    for row in media[media["call"].isin(names)].to_dict("records"):
        found[row["call"]].recordings[row["sha256"]] = _shape(row["name"], row)
    told = defaultdict(list)
    for kind, rows in (("turns", ledger.rows["turns"]), ("calls", ledger.rows["calls"])):
        rows = rows[rows["call"].isin(names) & rows["transcript"].notna()]
        rows = rows.sort_values("number", kind="stable") if kind == "turns" else rows
        for call, source, text in rows[["call", "source", "transcript"]].itertuples(index=False):
            told[call, source, kind].append(text)
    for (call, *_), texts in told.items():
        # A ledger may hold them from before or after an id in them was struck out.
        for version in (texts, forgotten.redact(texts)):
            if words := re.sub(r"\W", "", "".join(version).casefold()):
                found[call].words.add(words)
    return found


def heard_in(files: Collection[Path], folder: Path, ledger: Ledger, names: Collection[str]) -> Heard:
    """Which of the ``files`` the ledger of the ``folder`` gives to these calls."""
    by_name, stated = FileNames(files), stated_names(ledger)
    stated = stated[stated["call"].isin(names)]
    unstated = {(name, name) for name in set(names) - set(stated["call"])}
    heard: dict[str, dict[str, Shape]] = defaultdict(dict)
    for call, name in {*zip(stated["call"], stated["name"], strict=True), *unstated}:
        for path in [folder / name] if folder / name in files else by_name.candidates(name):
            # A broken copy of their recording is not another recording.
            with suppress(MediaError):
                if (sha256 := hash_of(path)) and (info := probe_apart(str(path))):
                    heard[call][sha256] = _shape(path.name, info)
    return heard


def shifted_calls(contents: Mapping[str, Content], before: Ledger | None, forgotten: Forgotten) -> set[str]:
    """The strangers' chats that have moved to a forgotten chat's line, where a table may still look for it.

    Other words alone do not show that, since the forgotten chat may have been edited.
    """
    nameless = {name: each for name, each in contents.items() if each.nameless}
    others = {name for name in forgotten.calls(nameless) if forgotten.is_same(name, nameless[name]) is False}
    if not others:
        return others
    stored = call_contents(before, nameless_calls(before), forgotten).values() if before else ()
    strangers = set[str]().union(*(each.words for each in stored))
    moved = [each for each in nameless.values() if forgotten.has_words(each)]
    return {
        name
        for name in others
        if nameless[name].words & strangers or any(forgotten.is_same(name, each) for each in moved)
    }
