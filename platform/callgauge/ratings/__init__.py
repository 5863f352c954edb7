"""What raters said, and whether it can be trusted."""
