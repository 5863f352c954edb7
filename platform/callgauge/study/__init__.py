"""What a study is: its rubrics, calls and people, which of them a question is about, and what is stale."""
