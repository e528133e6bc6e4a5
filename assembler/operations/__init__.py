"""What the commands do. An operation returns a report or a plan, and prints nothing."""
