"""Recipes, losses, augmentation and the training loop."""

from pigsim import ultralytics_offline as ultralytics_offline
