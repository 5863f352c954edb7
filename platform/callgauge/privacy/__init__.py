"""People's data on its way out: removing what was ingested, forgetting a person, and exports."""
