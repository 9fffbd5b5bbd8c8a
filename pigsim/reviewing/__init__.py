"""Reviewing a video: its saved boxes and pictures, and the marks that a person makes on it."""
