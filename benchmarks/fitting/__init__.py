"""The parts of fit_constants.py."""
