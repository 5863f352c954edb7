"""A study's tables for other tools, with pseudonyms in place of worker ids."""

from callgauge.export.files import FORMATS, export_study, export_tables

__all__ = ["FORMATS", "export_study", "export_tables"]
