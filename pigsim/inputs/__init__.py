"""The only code that decides what a path or a name is."""
