import numpy as np
import pytest

from pigsim.sim.render import anatomy
from pigsim.sim.render.finishes import Finishes
from pigsim.sim.render.fittings import Fitter, beams
from pigsim.sim.render.huddles import Spot, settle
from pigsim.sim.render.lamps import radiance
from pigsim.sim.render.look import choose_look
from pigsim.sim.render.pen import FROM_THE_SIDE, pen_picture, visible_boxes
from pigsim.sim.render.pen_pigs import add_pigs, whole_area_px
from pigsim.sim.render.rays import BALL, BLOCK, ROD
from pigsim.sim.render.scene import Finish, Scene
from pigsim.sim.render.solids import Solid
from pigsim.sim.render.viewpoint import Viewpoint

WHITE, RED = (255, 255, 255), (0, 0, 255)
ABOVE = Viewpoint.aimed((200, 200), 100, 50, 0, 0)
ALL_LIT = np.ones((200, 200), bool)
BALL_AREA_PX = np.pi * 50**2


def ball(x_m=0.0, lift_m=0.0):
    return Solid.chain([(x_m, 0, 0.5 + lift_m, 0.5, 0.5, 0.5)], 1)


def white_floor():
    scene = Scene()
    colour, bumps = (scene.texture(np.full((2, 2, 3), value, np.float32)) for value in (255, 128))
    plain = Finish(colour, bumps, np.eye(3, 4))
    scene.add(BLOCK, beams((-90, 0, -1), (90, 0, -1), 180, 2, WHITE), plain)
    return scene, plain


def test_a_ball_is_drawn_at_its_place_and_size():
    scene, plain = white_floor()
    scene.add(BALL, ball(0.3), plain, owner=1)
    sight = scene.seen_from(ABOVE)
    assert np.count_nonzero(sight.owner) == pytest.approx(BALL_AREA_PX, rel=0.03)
    assert visible_boxes(sight.owner, ALL_LIT, [BALL_AREA_PX]) == pytest.approx(
        np.array([[80, 50, 181, 150]]), abs=1
    )
    on_ball = sight.owner == 1
    assert sight.normal[on_ball] == pytest.approx(
        2 * sight.place_m[on_ball] - (0.6, 0, 1), abs=0.01
    )


@pytest.mark.parametrize(("kind", "end_area_m2"), [(BLOCK, 0.8 * 0.4), (ROD, np.pi * 0.4 * 0.2)])
def test_a_post_shows_its_end_from_above_and_its_side_from_aslant(kind, end_area_m2):
    scene, plain = white_floor()
    scene.add(kind, beams((0, 0, 0), (0, 0, 0.9), 0.8, 0.4, WHITE), plain, owner=1)
    assert scene.seen_from(ABOVE).owner.sum() == pytest.approx(1e4 * end_area_m2, rel=0.06)
    aslant = scene.seen_from(Viewpoint.aimed((200, 200), 100, 50, 1.0, 0))
    side_m2 = 0.9 * 0.4 * np.sin(1.0)
    assert aslant.owner.sum() == pytest.approx(
        1e4 * (side_m2 + end_area_m2 * np.cos(1.0)), rel=0.06
    )
    assert aslant.owner[:60].any()  # up is up
    assert not aslant.owner[140:].any()


def test_a_tilted_camera_finds_the_floor_that_it_shows_and_none_in_the_sky():
    viewpoint = Viewpoint.aimed((200, 200), 100, 1.5, 1.2, 0.4)
    (place_m,) = viewpoint.floor_under([(30, 170), (100, 0)], 0, deepest_m=100)
    x, y, depth = viewpoint.projection @ (*place_m, 0, 1)
    assert (x / depth, y / depth) == pytest.approx((30, 170))


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
def test_a_pig_that_is_hidden_under_another_gets_no_box(order):
    scene, plain = white_floor()
    for owner in order:
        scene.add(BALL, ball(0.05 * owner, lift_m=owner - 1), plain, owner=owner)
    owners = scene.seen_from(ABOVE).owner
    assert set(np.unique(owners)) == {0, 1, 2}
    assert len(visible_boxes(owners, ALL_LIT, [BALL_AREA_PX] * 2)) == 1
    assert len(visible_boxes(owners, ~ALL_LIT, [BALL_AREA_PX] * 2)) == 0


def test_a_rail_is_drawn_over_a_pig_and_leaves_its_box_alone():
    scene, plain = white_floor()
    scene.add(BALL, ball(), plain, owner=1)
    scene.add(ROD, beams((-1, 0, 2), (1, 0, 2), 0.2, 0.2, RED), plain, hides_pigs=False)
    sight = scene.seen_from(ABOVE)
    assert sight.colour[100, 100] == pytest.approx((0, 0, 1), abs=0.01)
    assert sight.owner[100, 100] == 1


def test_a_card_shows_its_opaque_part_alone():
    random, (scene, _) = np.random.default_rng(0), white_floor()
    half_red = np.zeros((20, 20, 4), np.uint8)
    half_red[:, 10:] = (*RED, 255)
    fitter = Fitter(random, scene, Finishes(random, scene, choose_look(0)), 2)
    fitter.card(half_red, np.array((0, 0, 0.1)), 0, np.array((1, 0.6)), owner=1)
    sight = scene.seen_from(ABOVE)
    assert visible_boxes(sight.owner, ALL_LIT, [0]).tolist() == [[100, 70, 150, 130]]
    assert sight.colour[100, 125] == pytest.approx((0, 0, 1), abs=0.01)


def test_the_floor_is_darker_under_a_ball_than_in_the_open():
    scene, plain = white_floor()
    scene.add(BALL, ball(), plain, owner=1)
    viewpoint = Viewpoint.aimed((200, 200), 50, 50, 1.1, 0)
    sight, look = scene.seen_from(viewpoint), choose_look(0, {"light": "day"})
    light = sum(
        radiance(np.random.default_rng(n), scene, viewpoint, sight, 1, look) for n in range(8)
    )
    apart_m = np.where(sight.owner == 0, np.linalg.norm(sight.place_m, axis=2), np.nan)
    assert light[apart_m < 0.35].mean() < 0.6 * light[apart_m > 1.5].mean()


@pytest.mark.parametrize("tilt", [0, 1])
def test_a_whole_pig_covers_about_the_area_that_its_visible_share_is_judged_by(tilt):
    viewpoint, shares = Viewpoint.aimed((200, 200), 100, 5, tilt, 0), []
    for seed, pose in enumerate(("standing", "sitting", "on belly", "on side")):
        random, (scene, _), look = np.random.default_rng(seed), white_floor(), choose_look(seed)
        spot = Spot(np.zeros(3), seed, 1.2, pose)
        add_pigs(random, scene, Finishes(random, scene, look), {1: spot}, look, np.full(3, 200))
        shares.append(scene.seen_from(viewpoint).owner.sum() / whole_area_px(spot, viewpoint))
    assert shares == pytest.approx([1.1] * 4, abs=0.4)


def test_a_pig_on_its_side_is_lower_and_wider_than_one_that_walks():
    random = np.random.default_rng(0)
    walking, lying = (
        np.mean([np.ptp(anatomy.pig(random, pose, 0.5).bounds(), axis=0) for _ in range(20)], 0)
        for pose in ("walking", "on side")
    )
    assert walking[0] == pytest.approx(1, abs=0.1)
    assert lying[1] > 1.4 * walking[1]
    assert lying[2] < 0.8 * walking[2]


def test_pigs_settle_within_their_pen_and_a_full_pen_takes_no_more():
    random = np.random.default_rng(1)
    pen_m = np.array([[-1.5, -1.0], [1.5, 1.0]])
    spots = settle(random, random.uniform(*pen_m, (200, 2)), pen_m, 1.0, 100)
    assert 8 < len(spots) < 60
    assert all((np.abs(spot.place_m[:2]) < pen_m[1]).all() for spot in spots)


def test_pens_vary_from_nearly_empty_to_crowded_and_repeat_for_a_seed():
    stills = [pen_picture(seed, (192, 144)) for seed in range(30)]
    counts = [len(still.xyxy_px) for still in stills]
    assert min(counts) < 5 < 25 < max(counts)
    boxes = np.concatenate([still.xyxy_px for still in stills])
    assert (boxes[:, :2] >= 0).all()
    assert (boxes[:, :2] < boxes[:, 2:]).all()
    assert (boxes[:, 2:] <= (192.001, 144.001)).all()
    assert {still.bgr.shape for still in stills} == {(144, 192, 3)}
    assert np.array_equal(pen_picture(4, (192, 144)).bgr, stills[4].bgr)


def test_from_the_side_near_pigs_are_much_larger_than_far_ones():
    def near_over_far(staging):
        stills = (pen_picture(seed, (192, 144), staging=staging) for seed in range(12))
        boxes = np.concatenate([still.xyxy_px for still in stills])
        lengths, is_near = (boxes[:, 2:] - boxes[:, :2]).max(axis=1), boxes[:, 1] > 50
        return np.median(lengths[is_near]) / np.median(lengths[~is_near])

    from_above = FROM_THE_SIDE._replace(tilts=((0, 0), (0, 0)))
    assert near_over_far(from_above) < 1.2 < near_over_far(FROM_THE_SIDE)
