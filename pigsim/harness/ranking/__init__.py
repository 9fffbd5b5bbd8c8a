"""Contenders run on the same trials, and ranked."""
