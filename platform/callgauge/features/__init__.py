"""Features and measures of a study's calls or of loose files, and the cache that keeps them."""
