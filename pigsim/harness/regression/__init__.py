"""Baselines, and what has changed since one was accepted."""
