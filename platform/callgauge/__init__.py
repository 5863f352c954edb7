"""The callgauge Python API."""
