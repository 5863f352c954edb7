"""Makes a study's rows in the database equal to those derived from its ledger, by the fewest changes."""
