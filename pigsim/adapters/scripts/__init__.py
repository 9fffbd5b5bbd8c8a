"""A user's unmodified Python script, run with its video and model replaced by a clip's boxes.

`counter`, `source` and `hosts` run in pigsim. The rest run in a host process, which imports the
script's libraries once and forks for each clip, and they import nothing that needs numba.
"""
