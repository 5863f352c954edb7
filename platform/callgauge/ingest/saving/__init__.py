"""Writes what a folder holds to the database."""
