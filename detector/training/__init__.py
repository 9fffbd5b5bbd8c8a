"""Recipes, losses, augmentation and the training loop."""

from pigsim.detector import offline as offline
