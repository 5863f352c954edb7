"""Runs: experiments frozen in the database, executed cell by cell, and scored."""
