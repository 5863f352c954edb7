"""From a study folder, as its files were downloaded, to rows in the database and recordings in the store."""

from callgauge.ingest.report import IngestReport
from callgauge.ingest.study import ingest_study

__all__ = ["IngestReport", "ingest_study"]
