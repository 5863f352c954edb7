"""From a study folder, as its files were downloaded, to rows in the database and recordings in the store."""

from callgauge.ingest.drafting.draft import Draft, draft_study, settings_toml, write_draft
from callgauge.ingest.report import IngestReport
from callgauge.ingest.study import ingest_study

__all__ = ["Draft", "IngestReport", "draft_study", "ingest_study", "settings_toml", "write_draft"]
