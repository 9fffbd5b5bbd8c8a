import pytest

from pigsim.adapters.printed_totals import totals_printed
from pigsim.counting.errors import InputError, StageFailure


@pytest.mark.parametrize(
    "output",
    [
        "forward 12, backward 3, net 9\n",
        'frame 1\n{"forward": 1, "backward": 0}\n{"forward": 12, "backward": 3}\n',
        '{"forward": 12, "backward": 3, "sources": [{"forward": 1, "backward": 2}]}',
        "Forward: 12\r\nBackward: 3\r\nNet: 9\r\nDone in 4 s\r\n",
        "\x1b[32mforward_count=12 backward_count=3\x1b[0m",
        "loading\n12,3\n",
        "IN: 12 | OUT: 3",
    ],
)
def test_totals_are_read_as_programs_print_them(output):
    assert totals_printed(output) == (12, 3)


@pytest.mark.parametrize(
    ("output", "net"),
    [
        ("loading ResNet 50\nnet -2\nbye", -2),
        ('{"net": 0}', 0),
        ("forward 5 backward 1\nNet total: 9", 9),
        ("0: 384x640 2 pigs, 9.1ms\n9\n", 9),
        ("Total pigs counted: 9", 9),
    ],
)
def test_a_net_total_may_stand_alone(output, net):
    assert totals_printed(output) == net


def test_totals_may_be_logged_as_errors():
    assert totals_printed("", "INFO:root:net 4\n") == 4


@pytest.mark.parametrize(
    "output",
    ["", "forward 1.5 backward 2", "-1 2", "net 1,204", "frame count: 300", "done in 3 out of 4"],
)
def test_anything_else_is_a_failure(output):
    with pytest.raises(StageFailure):
        totals_printed(output)


def test_any_other_wording_can_be_described():
    output = "up 0 (down 1)\nup 3 (down 12)\nGeladen: 209 Schweine"
    assert totals_printed(output, form="up {backward} (down {forward})") == (12, 3)
    assert totals_printed(output, form="{net} Schweine") == 209
    with pytest.raises(InputError, match="put in it"):
        totals_printed(output, form="{total}")
