"""Noticing that a URL plays a recording, which starts again with each connection."""

import hashlib

import av
import cv2

from pigsim.edge.picture import Image

_SAMPLE_PX = (160, 90)
_CLEAR_CHANGE = 32  # grey levels, far more than compression adds to a still picture


class Opening:
    """How one connection's pictures begin.

    A camera never sends the same movement twice, bit for bit. It may well send the same still
    picture, such as a recorder's "no signal", so the fingerprint waits for the first change.
    """

    def __init__(self) -> None:
        self.fingerprint: bytes | None = None
        self._first: Image | None = None
        self._digest = hashlib.sha256()

    def add(self, frame: av.VideoFrame) -> None:
        """Take the next frame, while there is no fingerprint."""
        small = frame.reformat(*_SAMPLE_PX, "gray", "ITU601", interpolation="POINT", threads=1)
        sample = small.to_ndarray().astype("uint8")
        self._digest.update(sample.tobytes())
        if self._first is None:
            self._first = sample
        elif cv2.norm(sample, self._first, cv2.NORM_INF) > _CLEAR_CHANGE:
            self.fingerprint = self._digest.digest()
