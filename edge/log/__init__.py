"""A camera's log: its format, its name, and how a running count is written to it."""
