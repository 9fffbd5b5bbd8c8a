import pytest
from right_counters import BandCounter, TrajectoryCounter

import pigsim
from pigsim.counting.errors import InputError
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Crossings
from pigsim.harness.scoring.score import score_events
from pigsim.inputs.stages import counter_factory
from pigsim.sim.truth import Truth

PERFECT_TRACKS = {"faults.switches": 0}
SCENE_CHECKS = ["backward", "return", "beyond-end", "mirrored", "rotated", "rescaled", "extremes"]


def declaring(counter, **supports):
    return type(counter.__name__, (counter,), {"supports": supports})


class OneCamera(BandCounter):
    """Knows its camera by heart: 640x480 at 15 frames a second, with a level line right across."""

    def __init__(self, gate):
        super().__init__(gate)
        assert (gate.frame_size_px, gate.fps) == ((640, 480), 15)

    def place(self, x1, y1, x2, y2):
        return (y1 + y2) / 2 - self.y, 0, y2 - y1


class Upward(BandCounter):
    def place(self, x1, y1, x2, y2):
        return self.y - (y1 + y2) / 2, 0, y2 - y1


class Leftward(BandCounter):
    def place(self, x1, y1, x2, y2):
        return self.x - (x1 + x2) / 2, 0, x2 - x1


class ForwardOnly(BandCounter):
    def totals(self):
        return self.forward


class NetOnly(BandCounter):
    def totals(self):
        return self.forward - self.backward


CAMERA = {"line": "horizontal", "edge_to_edge": True, "frame_size_px": (640, 480), "fps": 15}


@pytest.mark.parametrize(
    ("counter", "supports"),
    [
        (OneCamera, CAMERA),
        (Upward, {"line": "horizontal-up", "edge_to_edge": True}),
        (Leftward, {"line": "vertical-left", "edge_to_edge": True}),
        (ForwardOnly, {"counts": "forward"}),
        (NetOnly, {"counts": "net"}),
    ],
)
def test_a_limited_counter_is_judged_on_what_it_declares(counter, supports):
    assert pigsim.verify(counter, checks=SCENE_CHECKS).failed
    declared = declaring(counter, **supports)
    assert pigsim.verify(declared, checks=SCENE_CHECKS).failed == []
    scenarios = ["hard/reversal", "herded/1"]
    comparison = pigsim.compare(scenarios, declared, seeds=1, settings=PERFECT_TRACKS, workers=1)
    score = comparison.standings[0].score
    assert score.errors == 0 < score.required


def test_a_declaration_excuses_nothing_else():
    class Deaf(NetOnly):
        def count(self, track, side):
            self.forward += side > 0

    verification = pigsim.verify(declaring(Deaf, counts="net"), checks=["forward", "return"])
    assert verification.failed == ["return"]
    assert "counted net 2; the truth is net 1" in verification["return"].message


def test_a_declared_delay_is_allowed_for_in_matching_events():
    def missed(counter):
        comparison = pigsim.compare("paper/1", counter, seeds=1, settings=PERFECT_TRACKS)
        return comparison.standings[0].score.missed

    patient = declaring(TrajectoryCounter, delay_s=30)
    assert missed(patient) == 0 < missed(TrajectoryCounter)
    assert pigsim.verify(patient, checks="in-time")["in-time"].status == "passed"


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ("fps=15", "15 frames a second, not 29.97"),
        ("frame_size_px=640X480", "frames of 640x480, not 1920x1080"),
        ("line=vertical", "a vertical line drawn from bottom to top"),
        ("edge_to_edge=true", "from edge to edge"),
    ],
)
def test_a_real_camera_that_is_not_supported_is_refused(declared, message):
    gate = Gate.across((1920, 1080), 29.97, (200, 400, 900, 400))
    counter_factory("hmtc:supports.fps=30:supports.line=horizontal")(gate)
    with pytest.raises(InputError, match=message):
        counter_factory(f"hmtc:supports.{declared}")(gate)


@pytest.mark.parametrize("command", [["compare"], ["stress", "--vary", "counter.band=0.1"]])
def test_a_camera_that_a_declaration_changed_is_pointed_out(cli, command):
    counter = "hmtc:supports.fps=12:supports.line=horizontal"
    shown = cli(*command, "paper/1", "--seeds", 1, "--counter", counter).out
    assert "were filmed with camera.fps=12.0." in shown


def test_declarations_that_conflict_are_refused():
    with pytest.raises(InputError, match="both 10 and 15"):
        pigsim.compare("paper/1", ["hmtc:supports.fps=10", "line:supports.fps=15"])
    with pytest.raises(InputError, match=r"camera\.fps: is fixed"):
        pigsim.compare("paper/1", "hmtc:supports.fps=10", settings={"camera.fps": 20})


@pytest.mark.parametrize(("net", "errors"), [(3, 0), (1, 2), (6, 3), (-4, 7), (20, 17)])
def test_a_net_count_is_wrong_by_its_distance_from_the_true_net(net, errors):
    zeros = [0] * abs(net)
    events = Crossings(zeros, zeros, [1 if net > 0 else -1] * abs(net), zeros)
    score = score_events(Truth.of_tally(5, 2, 0, 1), events, counts="net")
    assert (score.errors, score.net_error) == (errors, errors)
