"""Scoring: a count's events against the truth's crossings."""
