"""Teaches a detector one farm's camera, from pictures that nobody has labelled."""

from pigsim import ultralytics_offline as ultralytics_offline
