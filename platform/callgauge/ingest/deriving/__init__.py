"""Works out a study from its ledger, without the database: one row for each thing, and what is in dispute."""
