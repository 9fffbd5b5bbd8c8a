import io
import re

import pytest
from rich.console import Console

import pigsim
from pigsim.report.comparison import comparison_tables
from pigsim.report.tables import clock


def printed(blocks, width):
    console = Console(file=io.StringIO(), width=width, markup=False)
    for block in blocks:
        console.print(block)
    return console.file.getvalue()


def test_a_narrow_terminal_shows_every_number_and_name_whole():
    comparison = pigsim.compare(["paper/1", "paper/3"], seeds=2)
    narrow, wide = (printed(comparison_tables(comparison), width) for width in (80, 200))
    assert max(map(len, narrow.splitlines())) <= 80 < max(map(len, wide.splitlines()))
    numbers = re.compile(r"(?<!\S)[\d./%-]+(?!\S)")
    assert sorted(numbers.findall(narrow)) == sorted(numbers.findall(wide))
    assert all(name in narrow.split() for name in comparison.names)


@pytest.mark.parametrize(
    ("time_s", "text"), [(2.04, "0:02.0"), (59.96, "1:00.0"), (3725.5, "1:02:05.5")]
)
def test_times_read_as_in_a_video_player(time_s, text):
    assert clock(time_s) == text
