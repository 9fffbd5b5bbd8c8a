"""How well a detector finds labelled pigs."""

from pigsim import ultralytics_offline as ultralytics_offline
