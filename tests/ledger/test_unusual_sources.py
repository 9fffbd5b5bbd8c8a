"""Footage and detectors unlike the usual ones: too fast, too faint, or cropped to a doorway."""

from dataclasses import replace

import numpy as np
import pytest
from tiny_tracks import GATE, totals, tracks_of, walk

import pigsim
from pigsim.counting.gate import Gate
from pigsim.counting.tables import Frames
from pigsim.harness.scoring.score import score_totals
from pigsim.inputs.stages import counter_factory, tracker_factory
from pigsim.inputs.trials import load_sources
from pigsim.sim.random_worlds import random_world


def counted(detections, gate=GATE):
    return totals("ledger", tracker_factory("corridor")(gate).advance(detections), gate)


def errors_over(suite, settings, change=lambda clip: (clip.observed, clip.gate)):
    """The errors in the totals, as a share of the crossings."""
    clips = [pigsim.simulate(each, 950) for each in load_sources(suite, settings)]
    scores = [score_totals(clip.truth, *counted(*change(clip))) for clip in clips]
    return sum(score.errors for score in scores) / sum(score.required for score in scores)


@pytest.mark.parametrize("fps", [3, 5])
def test_a_slow_camera_s_frames_played_at_thirty_a_second(fps):
    def sped_up(clip):
        frames = Frames.steady(30, clip.observed.frames.sizes)
        return replace(clip.observed, frames=frames), replace(clip.gate, fps=30.0)

    assert errors_over("development", {"camera.fps": fps, "duration_s": 30}, sped_up) < 0.015


@pytest.mark.parametrize("fps", [2, 3])
def test_a_stampede_that_goes_over_a_length_between_frames(fps):
    assert errors_over("hard/stampede", {"camera.fps": fps}) < 0.08


def test_a_view_that_ends_at_doors_inside_the_picture():
    def framed(clip):
        width, height = clip.gate.frame_size_px
        shift = np.array([width, height] * 2) / 2
        gate = Gate.across((2 * width, 2 * height), clip.gate.fps, clip.gate.line_px + shift)
        return replace(clip.observed, xyxy_px=clip.observed.xyxy_px + shift), gate

    assert errors_over("development", {"duration_s": 40}, framed) < 0.004


def test_a_pig_that_lay_on_the_line_is_forgotten_in_the_end():
    counter = counter_factory("ledger")(GATE)
    counter.advance(tracks_of({1: walk(-40, 360) + [360] * 90 + [None] * 30 * 80}))
    assert counter.state.progress[0]["pieces"] == 0


@pytest.mark.parametrize(
    "world",
    [
        pytest.param(30964, id="a pig peeps in at the picture's side"),
        pytest.param(200845, id="a pig spins round just past the line"),
        pytest.param(203427, id="a pig turns back just past the line"),
    ],
)
def test_perfect_tracks_whose_boxes_change_shape_at_the_line(world):
    clip = pigsim.simulate(random_world(world), 5000)
    assert score_totals(clip.truth, *totals("ledger", clip.perfect, clip.gate)).errors == 0
