"""Finding calls, and all that is known of one."""
