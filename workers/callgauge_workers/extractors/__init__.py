"""What a feature set is, and the parts that its extractor is built from."""
