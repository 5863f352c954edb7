"""Gives each call its recording and video: from the folder, by name from another, or by download."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from callgauge.ingest import locating
from callgauge.ingest.contents import Contents
from callgauge.ingest.files import list_files
from callgauge.ingest.intake import Intake
from callgauge.ingest.report import IngestReport
from callgauge.ingest.tables.spelling import listed
from callgauge.progress import Progress
from callgauge.text_files import plain_text
from callgauge_workers.errors import CallgaugeError, MediaError
from callgauge_workers.media.suffixes import VIDEO_SUFFIXES

# While one is probed, others are hashed and copied.
_FILES_AT_ONCE = 3

KINDS = ("recording", "video")


@dataclass(frozen=True)
class Reach:
    """Where recordings may come from, besides the study's folder."""

    folder: Path | None
    fetch: bool
    fetch_private: bool
    confined: bool


def gather_recordings(
    contents: Contents,
    stored: pd.DataFrame,
    reach: Reach,
    intake: Intake,
    report: IngestReport,
    progress: Progress,
) -> pd.DataFrame:
    """By call, new or ``stored``: each kind's ``_name``, and the ``_hash`` of the file found for it now."""
    in_folder = locating.media_files(list_files(contents.folder))
    offered = _offered_files(contents, reach)
    by_name = locating.FileNames(offered)
    media, stated = _names(contents, stored, by_name)
    trusted = set() if reach.confined else _trusted_names(contents)
    names = list(dict.fromkeys(media[[f"{kind}_name" for kind in KINDS]].stack().dropna()))
    by_case = {plain_text(file).lower(): file for file in in_folder}
    paths = {
        name: path
        for name in stated
        if (path := _local_file(contents.folder, name, name in trusted, by_case))
    }
    matches = by_name.match(name for name in names if name not in paths)
    paths |= {name: found[0] for name, found in matches.items() if len(found) == 1}
    held = {name for kind in KINDS for name in stored.loc[stored[f"{kind}_usable"].eq(True), f"{kind}_name"]}
    absent = [name for name in names if name not in paths and name not in held]
    problems = {name: why for name in absent if (why := _why_absent(name, name in trusted, by_name))}
    urls = [name for name in absent if locating.is_url(name)]
    if urls and (report.dry_run or not reach.fetch):
        advice = (
            "A dry run downloads nothing." if reach.fetch else "To get them, use --fetch or --recordings DIR."
        )
        report.notes.append(f"Recordings that are only URLs so far: {len(urls):,}. {advice}")
        urls = []

    def take(name: str) -> str | MediaError:
        try:
            if name in paths:
                return intake.take_file(paths[name])
            return intake.take_url(
                contents.links.get(name, name), may_be_private=reach.fetch_private or name in trusted
            )
        except MediaError as error:
            return error

    hashes: dict[str, str] = {}
    wanted = [*paths, *urls]
    threads = ThreadPoolExecutor(_FILES_AT_ONCE)
    try:
        for done, (name, taken) in enumerate(zip(wanted, threads.map(take, wanted), strict=True), 1):
            if isinstance(taken, MediaError):
                problems[name] = str(taken)
            else:
                hashes[name], problems[name] = taken, intake.facts[taken]["problem"]
            progress("Reading recordings", done, len(wanted))
    finally:
        # No copy may still be under way when a failed ingest is undone.
        threads.shutdown(cancel_futures=True)
    for kind in KINDS:
        named = media[f"{kind}_name"]
        media[f"{kind}_hash"] = named.map(hashes)
        report.failed_recordings += [
            {"call": str(call), "recording": name, "reason": problems[name]}
            for call, name in named.dropna().items()
            if problems.get(name)
        ]
    claimed = set(paths.values())
    shown = {**{path: str(path) for path in offered}, **{contents.folder / file: file for file in in_folder}}
    report.recordings_without_calls = [name for path, name in shown.items() if path not in claimed]
    return media


def _offered_files(contents: Contents, reach: Reach) -> list[Path]:
    folders = [reach.folder] if reach.folder else []
    if named := contents.settings.recordings:
        if reach.confined and locating.leaves_folder(named):
            raise CallgaugeError("study.toml: recordings must name a folder within the study's.")
        folders.append(contents.folder / named)
    for folder in folders:
        if not folder.is_dir():
            raise CallgaugeError(f"There is no folder {folder} to take recordings from. Correct its name.")
    return [folder / file for folder in folders for file in locating.media_files(list_files(folder))]


def _names(
    contents: Contents, stored: pd.DataFrame, by_name: locating.FileNames
) -> tuple[pd.DataFrame, list[str]]:
    """Every call's names, and which of them this folder states."""
    columns = [f"{kind}_name" for kind in KINDS]
    in_folder = contents.call_names()
    everyone = in_folder.union(stored.index, sort=False)
    stated = pd.concat([contents.calls, contents.claims]).groupby("call")[columns].first().reindex(everyone)
    self_named = [
        call
        for call in stated.loc[in_folder].query("recording_name.isna()").index
        if locating.names_a_recording(call)
    ]
    stated.loc[self_named, "recording_name"] = self_named
    media = stated.fillna(stored[columns].reindex(everyone))
    unnamed = media.index[media["recording_name"].isna()] if by_name else []
    found = {}
    for call, paths in by_name.match(unnamed).items():
        # A sound file and a film of one name are the call's recording and its video.
        paths.sort(key=lambda path: path.suffix.lower() in VIDEO_SUFFIXES)
        is_film = [path.suffix.lower() in VIDEO_SUFFIXES for path in paths]
        if len(paths) == 1 or is_film == [False, True]:
            found[call] = dict(zip(columns, (path.name for path in paths), strict=False))
        elif paths:
            found[call] = {"recording_name": call}
    matched = pd.DataFrame(found.values(), list(found), columns, dtype="str")
    return media.fillna(matched), list(dict.fromkeys(stated.stack().dropna()))


def _trusted_names(contents: Contents) -> set[str]:
    rows = pd.concat([contents.calls, contents.claims[contents.claims["trusted"]]])
    in_own_table = contents.ratings.loc[contents.ratings["assignment"].isna(), "call"].unique()
    return {*rows["recording_name"].fillna(rows["call"]), *rows["video_name"].dropna(), *in_own_table}


def _local_file(folder: Path, name: str, trusted: bool, by_case: dict[str, str]) -> Path | None:
    if locating.is_url(name) or (locating.leaves_folder(name) and not trusted):
        return None
    relative = name.replace("\\", "/").removeprefix("./")
    # Windows and macOS let a table spell a file's name in another case.
    for spelling in (relative, by_case.get(relative.lower())):
        if spelling and os.path.isfile(folder / spelling):  # noqa: PTH113 (Path's raises for a long name)
            return folder / spelling
    return None


def _why_absent(name: str, trusted: bool, by_name: locating.FileNames) -> str | None:
    if rivals := by_name.candidates(name):
        return f"its name fits several files or calls ({listed(rivals, 3)}). Give each its own name"
    if locating.is_url(name):
        return None
    if locating.leaves_folder(name) and not trusted:
        return "it is outside the study's folder. Move it there, or use --recordings DIR"
    return "there is no such file. Correct its name, or use --recordings DIR"
