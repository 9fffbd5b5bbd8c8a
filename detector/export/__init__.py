"""Checkpoints to ONNX files that `pigsim count` runs."""

from pigsim.detector import offline as offline
