"""From a file's bytes to named columns, and from their text to ids, numbers and times."""
