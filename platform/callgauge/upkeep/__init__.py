"""Looking after a home: backups, moves, and clearing the store."""
