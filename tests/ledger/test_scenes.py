"""The default pair on each kind of hand-made scene."""

import pytest
from ledger_scenes import KINDS
from tiny_tracks import totals

from pigsim.counting.tables import Tracks
from pigsim.counting.trackers.corridor import CorridorTracker


def counted(observed, _, gate):
    tracks = observed if isinstance(observed, Tracks) else CorridorTracker(gate).advance(observed)
    return totals("ledger", tracks, gate)


@pytest.mark.parametrize("kind", KINDS)
def test_scenes(kind):
    scenes = list(KINDS[kind]())
    assert scenes
    assert [counted(*scene) for scene in scenes] == [scene.totals for scene in scenes]
