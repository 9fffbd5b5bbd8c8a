"""Trials over a grid of settings, for `pigsim stress`."""
