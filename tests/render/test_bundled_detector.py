import dataclasses
from itertools import islice

import numpy as np
import pytest
import torch

import pigsim
from pigsim.detector.bundled import handler_round
from pigsim.detector.bundled.class_branches import cells_of, logits, teach
from pigsim.detector.bundled.completion import completed, with_found
from pigsim.detector.bundled.pool import PicturePool
from pigsim.detector.bundled.recipe import Feed
from pigsim.detector.bundled.studio import PHOTO_SIZE_PX, VIDEO_SIZE_PX, Studio
from pigsim.detector.evaluation.metrics import accuracy, match
from pigsim.detector.synthetic.corridors import corridor_stills
from pigsim.detector.synthetic.handlers import handler_stills
from pigsim.detector.synthetic.photos import outlined_photos
from pigsim.detector.training.checkpoint import BUNDLED_CHECKPOINT, load_checkpoint, save_checkpoint
from pigsim.detector.training.recipe import Recipe
from pigsim.detector.training.trained import load_detector
from pigsim.edge.detector import Detector
from pigsim.edge.model_info import BUNDLED_DETECTOR
from pigsim.sim.catalogue import load_scenario
from pigsim.sim.render.cutouts import NO_PHOTOS
from pigsim.sim.render.pen import Still, pen_picture
from pigsim.sim.simulate import simulate

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def detector():
    return Detector(backend="onnxruntime", threads=1)


@pytest.fixture(scope="module")
def frames():
    clip = simulate(load_scenario("paper/9"), 0)
    return [still for seed in range(6) for still in corridor_stills(clip, 2, seed, 512)]


def test_the_model_and_its_checkpoint_are_under_8_mb_together():
    assert BUNDLED_DETECTOR.stat().st_size + BUNDLED_CHECKPOINT.stat().st_size < 8e6


def test_it_finds_the_pigs_in_rendered_corridors(detector, frames):
    found = accuracy([match(*detector.detect(bgr), true) for bgr, true in frames])
    assert found.map50 > 0.97


def test_it_finds_the_pigs_in_rendered_pens(detector):
    pens = (pen_picture(seed, (512, 384)) for seed in range(8))
    assert accuracy([match(*detector.detect(bgr), true) for bgr, true in pens]).map50 > 0.85


def test_a_bare_armed_handler_is_not_counted(tmp_path):
    """The handler of seed 1000 has bare arms."""
    pigsim.simulate("herded/1", 1000, out=tmp_path / "clip", video=True)
    settings = pigsim.VideoSettings(backend="onnxruntime", threads=1)
    result = pigsim.count(tmp_path / "clip" / "video.mp4", video=settings)
    assert (result.forward, result.backward) == (3, 0)


def test_the_handler_round_lowers_what_it_is_told_is_a_handler_and_holds_the_rest(frames):
    network = load_detector("bundled").network
    clip = simulate(load_scenario("herded/1"), 0)
    pictures = [*frames[:3], *handler_stills(clip, 2, 0, 512, bare_arms=True)]
    torch.manual_seed(0)
    levels = cells_of(network, pictures)

    def scores():
        branches = zip(network.model[-1].cv3, levels, strict=True)
        return torch.cat([logits(each, *cells[:2]).detach().sigmoid() for each, cells in branches])

    before = torch.cat([cells.score for cells in levels])
    assert torch.allclose(scores(), before, atol=0.08)  # the features are bfloat16
    for cells in levels:
        cells.is_handler[cells.score == before.max()] = True
    teach(network, levels)
    is_lowered = before == before.max()
    assert scores()[is_lowered].max() < 0.5 < before.max()
    assert (scores() - before)[~is_lowered].abs().mean() < 0.1


def test_the_handler_round_writes_a_checkpoint_in_which_only_class_branches_differ(tmp_path):
    start = load_checkpoint("bundled")
    eager = {  # so that handlers get boxes, and there is something to unlearn
        name: weight + 8 if name == "model.23.cv3.2.2.bias" else weight
        for name, weight in start.weights.items()
    }
    save_checkpoint(tmp_path / "start.pt", dataclasses.replace(start, weights=eager))
    handler_round.main(tmp_path / "out", tmp_path / "start.pt", looks=2)
    after = load_checkpoint(tmp_path / "out" / "best.pt").weights
    changed = [name for name in eager if not torch.equal(eager[name], after[name])]
    assert changed
    assert all(name.startswith("model.23.cv3.") for name in changed)


def test_it_finds_real_pigs_in_a_recording_that_it_never_saw(detector, real_data):
    is_found = []
    for bgr, outlines in islice(outlined_photos(real_data / "pen-photos/images/num_a"), 0, None, 4):
        true = np.array([(*outline.min(0), *outline.max(0)) for outline in outlines])
        xyxy, score = detector.detect(bgr)
        claimed = match(xyxy[score >= 0.25], score[score >= 0.25], true).label[:, 0]
        is_found += [pig in claimed for pig in range(len(true))]
    assert len(is_found) > 30
    assert np.mean(is_found) >= 0.95


def test_the_checkpoint_fills_in_labels_that_were_left_out(frames):
    photos = [Still(bgr, true[:1]) for bgr, true in frames[:4]]
    truth = {id(bgr): true for bgr, true in frames}
    filled = list(completed(photos, load_detector("bundled").network, 512, CPU))
    assert filled
    for bgr, boxes in filled:
        true = truth[id(bgr)]
        assert np.array_equal(boxes[0], true[0])
        assert (match(boxes, np.ones(len(boxes)), true).label[:, 0] >= 0).sum() >= 0.9 * len(true)


def test_a_doubtful_box_rules_a_photo_out_unless_that_pig_is_labelled():
    labelled = np.array([[0.0, 0, 10, 10]])
    found = np.array([[20.0, 0, 30, 10], [1, 0, 10, 10], [40, 0, 50, 10]])
    assert with_found(labelled, found, np.array([0.9, 0.4, 0.1])).tolist() == [
        [0, 0, 10, 10],
        [20, 0, 30, 10],
    ]
    assert with_found(labelled, found, np.array([0.9, 0.4, 0.4])) is None


def test_a_full_pool_replaces_its_oldest_picture():
    pool = PicturePool((8, 8), 2, CPU)
    for blue in (10, 20, 30):
        pool.add(Still(np.full((4, 8, 3), (blue, 0, 0), np.uint8), np.full((1, 4), blue)))
    batch = pool.stack.batch(np.arange(len(pool)))
    assert (batch.rgb[:, 2, 0, 0] * 255).round().tolist() == [30, 20]
    assert [boxes[0, 0] for boxes in batch.xyxy_px] == [30, 20]
    assert batch.sizes_px.tolist() == [[8, 4], [8, 4]]


def test_the_studio_feeds_labelled_batches_for_photos_and_for_video():
    with Studio(NO_PHOTOS, seed=0, workers=2) as studio:
        batches = list(islice(Feed(studio, Recipe(size_px=PHOTO_SIZE_PX, batch=2), CPU), 3))
    assert {tuple(batch.rgb.shape[:1:-1]) for batch in batches} == {PHOTO_SIZE_PX, VIDEO_SIZE_PX}
    assert all(0 <= batch.rgb.min() < batch.rgb.max() <= 1 for batch in batches)
    assert sum(len(boxes) for batch in batches for boxes in batch.xyxy_px) > 0
