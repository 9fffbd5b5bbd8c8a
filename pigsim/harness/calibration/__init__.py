"""Fitting a scenario to a recording, and testing what it predicts."""
