"""How a network is trained."""

from typing import Annotated

import msgspec

from pigsim.counting.errors import InputError
from pigsim.counting.settings import Positive, Settings, Share

NETWORK_STRIDE_PX = 32

Count = Annotated[int, msgspec.Meta(ge=1, le=1_000_000)]
Side = Annotated[int, msgspec.Meta(ge=2 * NETWORK_STRIDE_PX, le=4096)]
Seed = Annotated[int, msgspec.Meta(ge=0, le=2**32 - 1)]


class Recipe(Settings, frozen=True):
    """The defaults are the first paper's recipe; where it is silent, Ultralytics' defaults."""

    size_px: tuple[Side, Side] = (640, 640)
    """The network's input, width then height. Pictures are shrunk or enlarged to fit it."""
    epochs: Count = 500
    batch: Annotated[int, msgspec.Meta(ge=1, le=4096)] = 16
    max_minutes: Positive | None = None
    """A limit on the wall time. The schedule is shortened to end there, so nothing is cut off."""
    patience: Count = 50
    """Training stops after this many epochs without a better mAP50-95."""
    plain_share: Share = 0.06
    """The last share of the run, which has no mosaics: 30 epochs of 500."""
    learning_rate: Annotated[float, msgspec.Meta(gt=0, le=1)] = 0.01
    """The peak rate, which falls linearly to a hundredth."""
    backbone_share: Share = 0.3
    """The share of that rate at which a MobileNet backbone learns, so that it forgets less."""
    zoom: tuple[Positive, Positive] = (0.5, 1.5)
    """The least and greatest magnification of a training picture."""
    upright_share: Share = 0.0
    """The share of pictures that are never turned or mirrored top to bottom. Raise it for a
    camera that looks aslant."""
    colour_jitter: Annotated[float, msgspec.Meta(ge=0, le=2)] = 1.0
    """How far hue, saturation and brightness are changed. 0 leaves colours alone."""
    freeze_norms: bool = False
    """Keep the batch norms' statistics. Those of a few alike pictures undo what was learnt."""
    validate_every: Count = 1
    """Epochs between validations, each of which also saves the run."""
    seed: Seed = 0

    def __post_init__(self) -> None:
        if any(side % NETWORK_STRIDE_PX for side in self.size_px):
            raise InputError(
                f"the input's sides must be multiples of {NETWORK_STRIDE_PX}, such as 640x384."
            )
        if self.zoom[0] > self.zoom[1]:
            raise InputError("zoom: give the least magnification first.")

    def progress(self, epochs: float, seconds: float) -> float:
        """The share of a run that is done, by epochs or by the clock, whichever is further."""
        by_clock = 0.0 if self.max_minutes is None else seconds / 60 / self.max_minutes
        return min(1.0, max(epochs / self.epochs, by_clock))


RECIPES = {
    "paper": Recipe(),
    "quick": Recipe(size_px=(320, 192), epochs=40, patience=15, plain_share=0.15),
    "fine-tune": Recipe(
        epochs=40,
        patience=15,
        plain_share=0.25,
        learning_rate=0.001,
        zoom=(0.7, 1.3),
        freeze_norms=True,
    ),
}
