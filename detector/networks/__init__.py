"""The detectors of both papers, their baselines, and the re-identification networks."""

from pigsim import ultralytics_offline as ultralytics_offline
