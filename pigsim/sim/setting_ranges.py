"""Ranges that several sections of a scenario share."""

from typing import Annotated

from msgspec import Meta

MAX_DURATION_S = 4 * 3600
MAX_LISTED = 1_000  # scripted pigs, one pig's actions, placed faults, waves or hold-ups

Seconds = Annotated[float, Meta(ge=0, le=MAX_DURATION_S)]
Spell = Annotated[float, Meta(gt=0, le=600)]
Rate = Annotated[float, Meta(ge=0, le=60)]
Factor = Annotated[float, Meta(ge=0, le=10)]
LISTED = Meta(max_length=MAX_LISTED)
