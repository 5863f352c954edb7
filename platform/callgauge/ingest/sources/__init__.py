"""The formats that a study folder may hold, a module for each."""
