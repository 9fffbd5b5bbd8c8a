import numpy as np
import pytest

from pigsim.counting.trackers.grid import CentreGrid, close, empty, find_within, put


@pytest.mark.parametrize("count", [0, 1, 63, 64, 128])
def test_the_search_finds_every_centre_in_an_area_and_none_a_cell_away(count):
    random, grid = np.random.default_rng(count), CentreGrid.allocate(128, (640, 320))
    for centres in (random.uniform(-30, (670, 350), (n, 2)) for n in (128, count)):
        empty(grid, len(centres))
        for number, (x, y) in enumerate(centres):
            put(grid, number, x, y)
        close(grid, len(centres))
    for low in random.uniform(-100, (600, 300), (50, 2)):
        high = low + random.uniform(110, 200, 2)
        found = grid.found[: find_within(grid, count, (*low, *high))]
        inside = np.flatnonzero(((low <= centres) & (centres <= high)).all(axis=1))
        near = centres[found].clip(0, (640, 320))
        assert set(inside) <= set(found)
        assert ((low - (10, 5) <= near) & (near <= high + np.array((10, 5)))).all()
