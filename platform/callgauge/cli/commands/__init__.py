"""One module for each command or family of commands. Every click command in them is picked up."""
