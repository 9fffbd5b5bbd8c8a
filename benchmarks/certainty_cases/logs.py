"""Simulated box files, and what may go wrong with them."""

from dataclasses import dataclass, replace

import numpy as np

from certainty_cases.scenes import (
    herd,
    line_along,
    line_beside,
    pig_length_px,
    sway_px,
    twin_offset_px,
)
from pigsim.counting.gate import Gate
from pigsim.counting.io.box_files import DETECTIONS_FILE, write_boxes
from pigsim.counting.io.sequence_info import write_info
from pigsim.counting.tables import Detections, Frames
from pigsim.sim.clip import Clip


@dataclass(frozen=True)
class Log:
    clip: Clip
    boxes: Detections
    line: tuple
    frame_size_px: tuple

    @property
    def time_s(self):
        return self.boxes.frames.time_s[self.boxes.frames.position_of_rows()]

    def changed(self, **columns):
        return replace(self, boxes=replace(self.boxes, **columns))

    def without(self, rows):
        return replace(self, boxes=self.boxes.keeping_rows(~rows))

    def write(self, folder):
        """As a MOTChallenge folder, which states how long the recording is."""
        gate = Gate.across(self.frame_size_px, self.clip.gate.fps, self.line)
        write_info(folder, "log", gate, int(self.boxes.frames.index[-1]) + 1)
        write_boxes(folder / DETECTIONS_FILE, self.boxes)


def logged(seed, more=None):
    _, clip = herd(seed, is_log=True, more=more)
    return Log(clip, clip.observed, clip.gate.line_px, clip.gate.frame_size_px)


def during_a_spell(log, random):
    """The rows of one to five seconds about some crossing."""
    length_s = random.uniform(1, 5)
    start_s = random.choice(log.clip.truth.time_s) - length_s * random.random()
    return (log.time_s >= start_s) & (log.time_s < start_s + length_s)


def as_simulated(log, random):
    return log


def idle_spell(log, random):
    """It comes first, when the corridor is empty."""
    frames, fps = log.boxes.frames, log.clip.gate.fps
    idle = np.zeros(int(random.uniform(5, 600) * fps), int)
    return log.changed(frames=Frames.steady(fps, np.concatenate((idle, frames.sizes))))


def labels(log, random):
    return replace(log, boxes=log.clip.perfect)


def other_scores(log, random):
    """Percentages, or a classifier's margins."""
    return log.changed(score=log.boxes.score * random.choice((3, 100)))


def faulty_tracks(log, random):
    faults = {f"faults.{kind}": 0.1 for kind in ("switches", "fragments", "duplicates", "jumps")}
    return logged(log.clip.seed, faults)


HARMLESS = (as_simulated, as_simulated, idle_spell, labels, other_scores, faulty_tracks)


def no_boxes_for_seconds(log, random):
    return log.without(during_a_spell(log, random))


def blind_at_the_line(log, random):
    gate, boxes = log.clip.gate, log.boxes.xyxy_px
    across_px = ((boxes[:, :2] + boxes[:, 2:]) / 2 - gate.start_px) @ gate.normal
    return log.without(np.abs(across_px) < pig_length_px(log.clip) * random.uniform(0.5, 1.2))


def weak_scores(log, random):
    score = log.boxes.score * random.uniform(0.2, 0.5) * random.uniform(0.3, 1.2, len(log.boxes))
    return log.changed(score=score).without(score < 0.1)


def poor_detector(log, random):
    errors = {
        "detector.miss_share": random.uniform(0.25, 0.6),
        "detector.miss_s": random.uniform(0.3, 1.5),
        "detector.phantoms_in_view": random.uniform(0, 3),
    }
    return logged(log.clip.seed, errors)


def tiny_pigs(log, random):
    scale = random.uniform(6, 13) / pig_length_px(log.clip)
    size = tuple(max(round(side * scale), 1) for side in log.frame_size_px)
    boxes = np.round(log.boxes.xyxy_px * scale)
    line = tuple(np.array(log.line) * scale)
    return replace(log.changed(xyxy_px=boxes), line=line, frame_size_px=size)


def another_size(log, random):
    return log.changed(xyxy_px=log.boxes.xyxy_px / random.choice((1.5, 2, 3, 4)))


def swaying(log, random):
    return log.changed(
        xyxy_px=log.boxes.xyxy_px + np.tile(sway_px(log.clip, random)(log.time_s), 2)
    )


def shadows(log, random):
    """Every pig's shadow gets a box too, which the detector is less sure of."""
    boxes, offset = log.boxes, np.tile(twin_offset_px(log.clip, random), 2)
    jitter = random.normal(0, 0.02 * pig_length_px(log.clip), (len(boxes), 1))
    pairs = np.stack((boxes.xyxy_px, boxes.xyxy_px + offset + jitter), axis=1).reshape(-1, 4)
    scores = np.outer(boxes.score, (1, random.uniform(0.4, 0.85))).ravel()
    frames = Frames(boxes.frames.index, boxes.frames.time_s, 2 * boxes.frames.first_row)
    return replace(log, boxes=Detections(frames, pairs, scores))


def along(log, random):
    return replace(log, line=line_along(log.clip, random))


def beside(log, random):
    return replace(log, line=line_beside(log.clip, random))


FAULTS = (
    no_boxes_for_seconds, blind_at_the_line, weak_scores, poor_detector, tiny_pigs, another_size,
    swaying, shadows, along, beside,
)  # fmt: skip
