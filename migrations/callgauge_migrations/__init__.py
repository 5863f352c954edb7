"""Alembic migrations of the callgauge database."""
