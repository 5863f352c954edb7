"""The rating page, for experts, crowd workers and callers: who gets which call, and saving each answer."""
