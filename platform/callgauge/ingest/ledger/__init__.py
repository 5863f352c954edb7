"""The ledger: what each of a study's files said when it was last read.

A study's rows are derived from its ledger alone. An ingest replaces some files' entries, `remove` drops some,
and `undo` returns to the ledger before.
"""
