"""Checkpoints to ONNX files that `pigsim count` runs."""

from pigsim import ultralytics_offline as ultralytics_offline
