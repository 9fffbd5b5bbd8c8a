"""The detectors of both papers, their baselines, and the re-identification networks."""

from pigsim.detector import offline as offline
