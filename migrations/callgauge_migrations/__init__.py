"""Alembic migrations of the callgauge database."""

REVISIONS = ("0001", "0002", "0003", "0004", "0005", "0006", "0007")
"""Oldest first. Listed here so that a current database is recognised without importing Alembic."""
