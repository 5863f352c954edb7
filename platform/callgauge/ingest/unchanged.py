"""Knows a folder that has not changed since it was last ingested, without parsing it."""

import hashlib
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import sqlalchemy as sa

from callgauge.db.frames import records
from callgauge.db.tables.ingests import ingests
from callgauge.digests import digest
from callgauge.ingest.files import list_files
from callgauge.ingest.report import IngestReport
from callgauge_workers.media.suffixes import MEDIA_SUFFIXES

_LARGEST_READ = 256 * 2**20
_FINDINGS = ("excluded", "failed_recordings", "calls_without_recordings", "recordings_without_calls", "notes")


def folder_digest(*folders: Path) -> str:
    """Changes when any file in them does, or callgauge. Recordings are known by their size and times."""
    found = hashlib.sha256(version("callgauge").encode())
    for folder in folders:
        for name in list_files(folder):
            found.update(digest(str(folder), name, _state(folder / name)).encode())
    return found.hexdigest()


def _state(path: Path) -> object:
    try:
        status = path.stat()
        if path.name.lower().endswith(MEDIA_SUFFIXES) or status.st_size > _LARGEST_READ or not path.is_file():
            return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        return error.errno


def remember_findings(connection: sa.Connection, ingest: int, fingerprint: str, report: IngestReport) -> None:
    """Keep what the next ingest would say again, for as long as its ``fingerprint`` is the same."""
    findings = {name: getattr(report, name) for name in _FINDINGS}
    findings |= {"conflicts": records(report.conflicts), "kinds": list(report.added)}
    connection.execute(
        ingests.update().filter_by(id=ingest).values(fingerprint=fingerprint, findings=findings)
    )


def repeated_report(study: str, dry_run: bool, findings: dict[str, Any]) -> IngestReport:
    report = IngestReport(study, dry_run, **{name: findings[name] for name in _FINDINGS})
    report.conflicts = pd.DataFrame(findings["conflicts"], columns=report.conflicts.columns, dtype="str")
    for kind in findings["kinds"]:
        report.count(kind)
    return report
