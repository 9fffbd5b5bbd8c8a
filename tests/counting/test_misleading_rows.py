"""Rows that would give a wrong count if they were taken as they stand."""

import pytest

import pigsim
from pigsim.counting.errors import InputError

HEADER = "frame,id,x,y,w,h,conf"


def walkers(count=4):
    """Pigs that walk down over y=360, twenty frames apart."""
    return sorted(
        (1 + 20 * pig + step, 1 + pig, 200 + 150 * pig, 1 + 8 * step, 60, 160, 0.9)
        for pig in range(count)
        for step in range(70)
    )


@pytest.fixture
def counted(tmp_path):
    def count(header, rows, **options):
        path = tmp_path / "log.csv"
        path.write_text("".join(f"{','.join(map(str, row))}\n" for row in [[header], *rows]))
        return pigsim.count(path, (0, 360, 1280, 360), frame_size_px=(1280, 720), fps=30, **options)

    return count


@pytest.mark.parametrize("pigs", [1, 4])
@pytest.mark.parametrize("has_ids", [False, True])
@pytest.mark.parametrize(
    ("clock", "reading"),
    [
        ("frame", lambda frame, pig: (frame + 65_500) % 65_536),
        ("time_s", lambda frame, pig: 9 + frame / 30 - 1.01 * (frame > 40)),
        ("time_s", lambda frame, pig: 9 + frame / 30 + 3600 * (frame in (36, 56))),
        ("time_ms", lambda frame, pig: 9e6 + frame * 1000 / 30 - 4e6 * (frame == 36)),
        ("time_s", lambda frame, pig: frame / 30 + pig / 10_000),
    ],
    ids=["wraps", "is set back", "strays ahead", "strays back", "is read for each row"],
)
def test_a_clock_that_misbehaves_changes_no_crossing(counted, clock, reading, has_ids, pigs):
    rows = [(reading(*row[:2]), row[1] if has_ids else -1, *row[2:]) for row in walkers(pigs)]
    result = counted(HEADER.replace("frame", clock), rows)
    assert (result.forward, result.backward, result.uncertain) == (pigs, 0, False)
    times_s = result.events.time_s
    assert times_s - times_s[0] == pytest.approx([20 * pig / 30 for pig in range(pigs)], abs=0.04)


@pytest.mark.parametrize(
    "arranged",
    [
        lambda frame, pig, *rest: (pig, frame, *rest),
        lambda frame, pig, *rest: (frame, pig, rest[-1], *rest[:-1]),
        lambda frame, pig, *rest: (frame, pig, 0, *rest),
    ],
    ids=["the id is first", "a score is before the box", "a class is before the box"],
)
def test_columns_in_another_order_are_refused(counted, arranged):
    with pytest.raises(InputError, match="--columns"):
        counted("", [arranged(*row) for row in walkers()])


def test_a_person_is_refused_alone_or_by_an_id(counted):
    rows = [(*row, "Person") for row in walkers(1)]
    with pytest.raises(InputError, match="--classes"):
        counted(f"{HEADER},class", rows)
    assert counted(f"{HEADER},class", rows, classes="person").forward == 1
    named = [(row[0], ("pig_1", "person_2")[row[1] - 1], *row[2:]) for row in walkers(2)]
    with pytest.raises(InputError, match="'person_2' is no pig's"):
        counted(HEADER, named)
