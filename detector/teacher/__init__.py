"""A slow labeller of pigs, built on pretrained models that have seen the real world."""

from pigsim import ultralytics_offline as ultralytics_offline
