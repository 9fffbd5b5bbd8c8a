"""Appearance vectors of look-alike pigs, as a re-identification network would give them.

A vector is what all pigs share, plus the pig's own marks, plus noise. Part of the noise is new in
every frame, and part follows the pose and the light, and changes over about a second.
"""

import math

import numpy as np

from pigsim.counting.compiled import kernel
from pigsim.counting.tables import NO_ID, Detections, Floats, Ints, Vectors
from pigsim.sim.detector_model import ModelledBoxes
from pigsim.sim.detector_settings import DetectorModel
from pigsim.sim.randomness import bell, stream_of, substream

_SHARED = 1.5  # against 1 for the marks and the noise of a pig in the open together
_POSE_S = 0.8


def with_appearance(detected: ModelledBoxes, model: DetectorModel, seed: int) -> Detections:
    """The same detections with a unit vector each, noisier where others overlap the pig."""
    detections = detected.detections
    frames = detections.frames
    vectors = np.empty((len(detections), model.appearance_size), np.float32)
    time_s = np.repeat(frames.time_s, frames.sizes)
    stream, quality = stream_of(seed, "appearance"), float(model.appearance_quality)
    _describe(stream, quality, detected.pig_id, time_s, detected.cover, vectors)
    return Detections(frames, detections.xyxy_px, detections.score, vectors)


@kernel
def _describe(
    stream: int, quality: float, pig_id: Ints, time_s: Floats, cover: Floats, vectors: Vectors
) -> None:
    size = vectors.shape[1]
    for row in range(len(vectors)):
        own = substream(stream, (pig_id[row] + 2) & 0x3FFFFFFF)
        shared = 0.5 * _SHARED if pig_id[row] == NO_ID else _SHARED
        marks = math.sqrt(quality) * (1 - 0.5 * cover[row])
        noise = math.sqrt((1 - quality) / 2) * (1 + cover[row])
        pose = math.floor(time_s[row] / _POSE_S)
        blend = time_s[row] / _POSE_S - pose
        last_pose, next_pose = substream(own, pose), substream(own, pose + 1)
        glimpse = substream(stream + 1, row)
        square = 1e-12
        for axis in range(size):
            posed = math.sqrt(1 - blend) * bell(last_pose, axis) + math.sqrt(blend) * bell(
                next_pose, axis
            )
            value = shared * (1 if axis % 2 else -1) + marks * bell(own + (1 << 31), axis)
            value += noise * (posed + bell(glimpse, axis))
            vectors[row, axis] = value
            square += value * value
        for axis in range(size):
            vectors[row, axis] = np.float64(vectors[row, axis]) / math.sqrt(square)
