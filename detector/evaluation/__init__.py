"""How well a detector finds labelled pigs."""
