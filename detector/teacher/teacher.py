"""Labels a picture from the head's boxes and a detector's, which SAM turns into outlines.

The head knows a pig in any light, and the detector's boxes are tighter where it sees. Outlines show
which boxes are one pig twice, or no pig, and which cut off a snout or a leg. A box never shrinks to
its outline, since in a crowd that often holds only part of the pig.
"""

import math

import cv2
import numpy as np
import torch

from pigsim.counting.files import AnyPath
from pigsim.detector.teacher.features import PATCH_PX, FeatureModel
from pigsim.detector.teacher.head import elected, load_head
from pigsim.detector.teacher.masks import MaskModel
from pigsim.detector.teacher.pigs import (
    SURE_SCORE,
    Labelling,
    boxes_of,
    distinct,
    outlined,
)
from pigsim.detector.teacher.pretrained import FEATURE_MODEL, MASK_MODEL, model_folder
from pigsim.detector.training.hardware import device_named
from pigsim.edge.detector import Boxes, Detector
from pigsim.edge.framing import WHOLE
from pigsim.edge.photo_views import boxes_in_views, merged_views
from pigsim.edge.picture import Image, Picture, resized
from pigsim.sim.render.layers import Layer, size_of

_WORKING_SIDE_PX = 832
_FIRST_PATCHES, _LEAST_PATCHES, _MOST_PATCHES = 900, 360, 1900
_COARSE_SHARE = 0.65
_PIG_PATCHES = 7  # the length at which the head knows pigs best
_LEAST_SCORE = 0.18
_MOST_PIGS = 150
_LEAST_AREA_PX = 30


class Teacher:
    def __init__(
        self, detector: Detector, pretrained: AnyPath | None = None, device: str = "auto"
    ) -> None:
        hardware = device_named(device)
        self._detector, self._head = detector, load_head().to(hardware)
        self._features = FeatureModel(model_folder(FEATURE_MODEL, pretrained), hardware)
        self._masks = MaskModel(model_folder(MASK_MODEL, pretrained), hardware)

    def detect(self, bgr: Image, min_score: float) -> Boxes:
        """The pigs in a picture of any size, as a detector gives them."""
        small = at_working_size(bgr)
        xyxy_px, score = boxes_of([pig for pig in self.label(small).pigs if pig.score >= min_score])
        return Boxes(xyxy_px * np.tile(np.divide(size_of(bgr), size_of(small)), 2), score)

    def label(self, bgr: Image) -> Labelling:
        """The pigs in a picture that is `at_working_size`."""
        size_px = size_of(bgr)
        of_head, pigness = self._looks(bgr)
        of_detector = boxes_in_views(self._detector, Picture(0, 0.0, bgr), size_px, WHOLE, size_px)
        xyxy_px, mean_score = merged_views([of_head, of_detector])
        # Either of the two may be blind here, so one's box alone keeps most of its score.
        score, pigs = 1 - (1 - mean_score) ** 2, []
        if count := min(int((score >= _LEAST_SCORE).sum()), _MOST_PIGS):
            for row, logits in enumerate(self._masks(bgr, xyxy_px[:count])):
                pig = outlined(xyxy_px[row], cv2.resize(logits.numpy(), size_px) > 0)
                if pig.mask.sum() >= _LEAST_AREA_PX:
                    trust = score[row] * pigness[pig.window][pig.mask].mean()
                    pigs.append(pig._replace(score=float(trust)))
        return Labelling(distinct(pigs, bgr.shape), pigness > 0.5)

    def _looks(self, bgr: Image) -> tuple[Boxes, Layer]:
        """The first finds how large the pigs are, and the others suit them in different ways."""
        first = self._look(bgr, _FIRST_PATCHES)
        xyxy_px, score = first[0]
        sides_px = np.diff(xyxy_px[score >= SURE_SCORE].reshape(-1, 2, 2), axis=1)
        length_px = np.median(sides_px.max(axis=2)) if len(sides_px) else 1
        patches = math.prod(size_of(bgr)) * (_PIG_PATCHES / length_px) ** 2
        patches = np.clip(patches, _LEAST_PATCHES, _MOST_PATCHES)
        mirrored, pigness = self._look(bgr[:, ::-1], patches)
        mirrored.xyxy_px[:, [0, 2]] = bgr.shape[1] - mirrored.xyxy_px[:, [2, 0]]
        looks = [(mirrored, pigness[:, ::-1])]
        if patches < _FIRST_PATCHES:
            looks.append(self._look(bgr, _COARSE_SHARE * patches))
        if patches > _FIRST_PATCHES / 2:  # or it was so fine that it took one pig for two
            looks.append(first)
        boxes, pignesses = zip(*looks, strict=True)
        return merged_views([*boxes]), np.mean(pignesses, axis=0)

    @torch.no_grad()
    def _look(self, bgr: Image, patches: float) -> tuple[Boxes, Layer]:
        """The head's boxes, and each pixel's chance of being pig."""
        size_px = size_of(bgr)
        scale = math.sqrt(patches / math.prod(size_px))
        width, height = (PATCH_PX * max(1, round(side * scale)) for side in size_px)
        votes = self._head(self._features(resized(bgr, (width, height)))[None])
        xyxy_px, score = elected(votes)
        xyxy_px = (xyxy_px / ((width, height) * 2)).clip(0, 1) * (size_px * 2)
        return Boxes(xyxy_px, score), cv2.resize(
            votes.pig_logit[0].sigmoid().cpu().numpy(), size_px
        )


def at_working_size(bgr: Image) -> Image:
    scale = min(1.0, _WORKING_SIDE_PX / max(bgr.shape))
    width, height = (max(1, round(side * scale)) for side in size_of(bgr))
    return resized(bgr, (width, height))
