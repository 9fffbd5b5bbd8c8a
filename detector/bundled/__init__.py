"""The recipe of the bundled detector. `python -m pigsim.detector.bundled --help` explains it."""

from pigsim import ultralytics_offline as ultralytics_offline
