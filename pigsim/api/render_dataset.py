"""`pigsim.render_dataset` and `pigsim.render_crops`."""

from collections.abc import Callable, Sequence

from pigsim.counting.files import AnyPath
from pigsim.counting.settings import as_list
from pigsim.detector.datasets.description import write_description
from pigsim.detector.datasets.folders import new_folder
from pigsim.detector.synthetic.photos import load_photos
from pigsim.detector.synthetic.writing import write_identity_crops, write_training_set
from pigsim.harness.trials.trial import seed_range
from pigsim.sim.catalogue import load_scenarios


def render_dataset(
    scenarios: AnyPath | Sequence[AnyPath],
    out: AnyPath,
    *,
    pictures: int = 2000,
    pen_share: float = 0.0,
    val_share: float = 0.1,
    side_px: int = 640,
    seed: int = 0,
    cutouts: AnyPath | None = None,
    backgrounds: AnyPath | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> dict[str, int]:
    """Write a training set with exact labels, and give the number of pictures in each split.

    With no `scenarios`, corridors of every kind are drawn. `pen_share` of the pictures show pens.
    `cutouts` and `backgrounds` are folders of real photos to draw with.
    """
    loaded = [scenario for name in as_list(scenarios) for scenario in load_scenarios(name)]
    with new_folder(out) as folder:
        counts = write_training_set(
            loaded,
            folder,
            pictures=pictures,
            pen_share=pen_share,
            validation_share=val_share,
            side_px=side_px,
            seed=seed_range(1, seed)[0],
            photos=load_photos(cutouts, backgrounds),
            progress=progress,
        )
        write_description(folder)
    return counts


def render_crops(
    scenarios: AnyPath | Sequence[AnyPath],
    out: AnyPath,
    *,
    pigs: int = 200,
    crops_each: int = 12,
    seed: int = 0,
    cutouts: AnyPath | None = None,
    backgrounds: AnyPath | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> int:
    """Write a folder of re-identification crops for each of `pigs`, and give the crops' number."""
    loaded = [scenario for name in as_list(scenarios) for scenario in load_scenarios(name)]
    with new_folder(out) as folder:
        return write_identity_crops(
            loaded,
            folder,
            identities=pigs,
            crops_each=crops_each,
            seed=seed_range(1, seed)[0],
            photos=load_photos(cutouts, backgrounds),
            progress=progress,
        )
