"""One module for each group of commands. Operations are imported when a command runs, to start quickly."""
