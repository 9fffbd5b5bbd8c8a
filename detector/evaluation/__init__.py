"""How well a detector finds labelled pigs."""

from pigsim.detector import offline as offline
