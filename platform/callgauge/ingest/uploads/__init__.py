"""Files that came in through the dashboard, on their way to an ingest."""
