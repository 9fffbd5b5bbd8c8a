"""The recipe of the bundled detector. `python -m pigsim.detector.bundled --help` explains it."""

from pigsim.detector import offline as offline
