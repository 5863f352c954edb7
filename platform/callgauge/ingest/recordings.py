"""Gives each call its recording and video: from the folder, by name from another, or by download."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from callgauge.ingest import locating
from callgauge.ingest.advice import advice
from callgauge.ingest.contents import Contents, stacked
from callgauge.ingest.files import list_files
from callgauge.ingest.frames import is_among
from callgauge.ingest.intake import Intake
from callgauge.ingest.ledger.ledger import MEDIA, Ledger
from callgauge.ingest.ledger.media import KINDS, SLOT, named_media
from callgauge.ingest.report import IngestReport
from callgauge.ingest.settings import StudySettings
from callgauge.ingest.tables.spelling import listed
from callgauge.progress import Progress
from callgauge.text_files import plain_text
from callgauge_workers.errors import CallgaugeError, MediaError
from callgauge_workers.media.suffixes import VIDEO_SUFFIXES

# While one is probed, others are hashed and copied.
_FILES_AT_ONCE = 3
_NOT_UPLOADED = (
    "no uploaded file has that name. Upload it with the batch, or choose another column as Recording"
)


@dataclass(frozen=True)
class Reach:
    """Where recordings may come from, besides the study's folder."""

    folder: Path | None
    fetch: bool
    fetch_private: bool
    confined: bool


def gather_recordings(
    contents: Contents,
    ledger: Ledger,
    folder: str,
    reach: Reach,
    intake: Intake,
    report: IngestReport,
    progress: Progress,
) -> pd.DataFrame:
    """The ledger's media, with the files that are found now for the calls of its ``folder``.

    Other folders' calls are given the recordings that they lack, and keep those that they have.
    """
    in_folder = locating.media_files(list_files(contents.folder))
    offered = [
        each / file
        for each in offered_folders(contents.folder, contents.settings, reach)
        for file in locating.media_files(list_files(each))
    ]
    by_name = locating.FileNames(offered)
    known = named_media(ledger)
    matched = _matched_by_id(ledger, known, folder, by_name)
    media = stacked([known[known["stated"]], matched, known[~known["stated"]]], MEDIA)
    lacking = ~is_among(media, media.dropna(subset="duration"), ["call", "kind"])
    standing = ~media.duplicated(SLOT)
    stated = (media["folder"] == folder) & media["stated"]
    trusted = set() if reach.confined else _trusted_names(contents)
    by_case = {plain_text(file).lower(): file for file in in_folder}
    paths = {
        name: path
        for name in media["name"][stated].unique()
        if (path := _local_file(contents.folder, name, name in trusted, by_case))
    }
    sought = (media["folder"] == folder) | (lacking & ~media["name"].isin(list(paths)))
    matches = by_name.match(name for name in media["name"][sought].unique() if name not in paths)
    paths |= {name: found[0] for name, found in matches.items() if len(found) == 1}
    absent = [name for name in media["name"][lacking & standing].unique() if name not in paths]
    problems = {name: why for name in absent if (why := _why_absent(name, name in trusted, by_name))}
    urls = [name for name in absent if locating.is_url(name)]
    if urls and (report.dry_run or not reach.fetch):
        fix = (
            "A dry run downloads nothing."
            if reach.fetch
            else advice(
                "To get them, use --fetch or --recordings DIR.", page="Upload their files with the batch."
            )
        )
        report.notes.append(f"Recordings that are only URLs so far: {len(urls):,}. {fix}")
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
    found = pd.DataFrame([{"sha256": each, **intake.facts[each]} for each in hashes.values()], list(hashes))
    found = stacked([found.reindex(media["name"].where(sought))], MEDIA)
    # A corrupt copy never takes the place of a good one.
    fresh = found["sha256"].notna() & (found["duration"].notna() | media["duration"].isna())
    media = media.assign(
        **{
            name: media[name].mask(fresh, found[name])
            for name in ("sha256", "duration", "channels", "sample_rate")
        }
    )
    for call, name, spared in (
        media.assign(spared=~lacking)
        .loc[sought & standing, ["call", "name", "spared"]]
        .itertuples(index=False)
    ):
        if problem := problems.get(name):
            reason = f"{problem.rstrip('.')}. The stored recording stays" if spared else problem
            report.failed_recordings.append({"call": call, "recording": name, "reason": reason})
    claimed = set(paths.values())
    shown = {**{path: str(path) for path in offered}, **{contents.folder / file: file for file in in_folder}}
    report.recordings_without_calls = [name for path, name in shown.items() if path not in claimed]
    # Of the files that were matched to a call now and before, the first that can be opened stays.
    return media.sort_values("duration", key=pd.Series.isna, kind="stable")


def offered_folders(folder: Path, settings: StudySettings, reach: Reach) -> list[Path]:
    """Those whose files are matched to calls by name."""
    folders = [reach.folder] if reach.folder else []
    if named := settings.recordings:
        if reach.confined and locating.leaves_folder(named):
            raise CallgaugeError("study.toml: recordings must name a folder within the study's.")
        folders.append(folder / named)
    for each in folders:
        if not each.is_dir():
            shown = advice(str(each), page=named or each.name)
            raise CallgaugeError(f"There is no folder {shown} to take recordings from. Correct its name.")
    return folders


def reaches_outside(media: pd.DataFrame) -> bool:
    """Whether a table names a file beyond its folder."""
    return any(locating.leaves_folder(name) and not locating.is_url(name) for name in media["name"].unique())


def _matched_by_id(
    ledger: Ledger, known: pd.DataFrame, folder: str, by_name: locating.FileNames
) -> pd.DataFrame:
    """The offered files that are named after calls which name no recording."""
    calls, named = ledger.mentions, known[known["kind"] == "recording"]
    own = (calls["folder"] == folder) & ~is_among(calls, named[named["stated"]], ["folder", "call"])
    unnamed = pd.concat([calls[own], calls[~calls["call"].isin(named["call"])]]).drop_duplicates("call")
    owners = dict(zip(unnamed["call"].tolist(), unnamed["folder"].tolist(), strict=True)) if by_name else {}
    found = []
    for call, paths in by_name.match(owners).items():
        # A sound file and a film of one name are the call's recording and its video.
        paths.sort(key=lambda path: path.suffix.lower() in VIDEO_SUFFIXES)
        is_film = [path.suffix.lower() in VIDEO_SUFFIXES for path in paths]
        names = [path.name for path in paths] if len(paths) < 2 or is_film == [False, True] else [call]
        found += [(owners[call], call, kind, name) for kind, name in zip(KINDS, names, strict=False)]
    return pd.DataFrame(found, columns=[*SLOT, "name"]).assign(stated=False)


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
        return advice(
            "it is outside the study's folder. Move it there, or use --recordings DIR", page=_NOT_UPLOADED
        )
    return advice("there is no such file. Correct its name, or use --recordings DIR", page=_NOT_UPLOADED)
