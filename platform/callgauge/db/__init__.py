"""The database: its tables, connections and upgrades. Private to the platform."""
