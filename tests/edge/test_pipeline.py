import threading
import time

import av
import numpy as np
import pytest
from square_videos import TOTALS, scene, write_video

import pigsim
from pigsim.counting.io.box_files import read_boxes
from pigsim.edge.detector import Detector
from pigsim.edge.motion import Attention, Motion
from pigsim.edge.outputs.choices import Outputs
from pigsim.edge.settings import VideoSettings
from pigsim.harness.scoring.agreement import agreement

LINE = (0, 96, 320, 96)


def test_a_slow_consumer_still_gets_the_last_pig(settings, tmp_path):
    video = write_video(tmp_path / "late.mp4", walkers=[(160, 3.65, 1)])
    slow = Outputs(on_status=lambda status: time.sleep(0.02 * (status.time_s > 3.3)))
    result = pigsim.count(video, LINE, video=settings, outputs=slow)
    assert (result.forward, result.frames) == (1, 120)


def test_events_do_not_depend_on_the_number_of_threads(model, video):
    one, three = (pigsim.count(video, LINE, video=VideoSettings(model, threads=n)) for n in (1, 3))
    assert one.events.as_records() == three.events.as_records()
    assert (one.forward, one.backward) == TOTALS


def test_the_network_rests_in_an_empty_corridor_and_wakes_for_a_pig(model, tmp_path):
    video = write_video(tmp_path / "quiet.mp4", walkers=[(160, 3.0, 1)])
    resting, working = (
        pigsim.count(video, LINE, video=VideoSettings(model, rest=r)) for r in (True, False)
    )
    assert resting.events.as_records() == working.events.as_records()
    assert resting.forward == 1
    assert resting.video.rested_frames > 50
    assert working.video.rested_frames == 0


@pytest.mark.parametrize("late_frames", range(5))
def test_frames_that_waited_at_rest_are_looked_at_if_a_pig_came(model, tmp_path, late_frames):
    video = write_video(tmp_path / "quiet.mp4", walkers=[(160, 3.0 + late_frames / 30, 1)])
    sizes = []
    for rest in (True, False):
        pigsim.detect(video, out := tmp_path / f"{rest}.txt", VideoSettings(model, rest=rest))
        sizes.append(read_boxes(out, 30, 120).frames.sizes.tolist())
    assert sizes[0] == sizes[1]
    assert 0 < sum(sizes[0]) < 60


def rests(motion, image, time_s=0.0):
    return motion.look_at(image, time_s) is Attention.NOTHING


def test_noise_is_not_motion_but_a_faint_or_creeping_pig_is():
    random = np.random.default_rng(0)
    floor = np.tile(np.linspace(20, 220, 320)[None, :, None], (192, 1, 3))
    noisy = [(floor + random.normal(0, 1.5, floor.shape)).astype(np.uint8) for _ in range(5)]
    motion = Motion(None, 32, rest=True)
    assert [rests(motion, image) for image in noisy] == [False] + [True] * 4
    assert not rests(motion, noisy[0], 2.0)

    dim, motion = np.full((192, 320, 3), 20, np.uint8), Motion(None, 32, rest=True)
    rests(motion, dim.copy())
    dim[:20, :20] += 2
    assert not rests(motion, dim, 0.1)

    motion = Motion(None, 32, rest=True)
    assert [rests(motion, scene(1.6 + step / 1000)) for step in range(40)].count(False) >= 4


@pytest.mark.parametrize("standing_x", [280, 160, 140], ids=["outside", "on the edge", "near it"])
@pytest.mark.parametrize("sideways", [False, True])
def test_looking_at_the_moving_half_gives_the_whole_frames_boxes(
    model, tmp_path, monkeypatch, standing_x, sideways
):
    walkers = [(60, 0.8, 1), (standing_x, 0, 0), (100, 1.4, -1), (240, 2.6, 1)]
    video = write_video(tmp_path / "v.mp4", walkers=walkers)
    line = LINE
    if sideways:
        with av.open(video) as upright, av.open(video := tmp_path / "turned.mp4", "w") as turned:
            stream = turned.add_stream_from_template(upright.streams.video[0])
            stream.set_display_rotation(90)
            for packet in filter(lambda packet: packet.size, upright.demux()):
                packet.stream = stream
                turned.mux(packet)
        line = (96, 0, 96, 320)
    areas, infer = [], Detector.infer
    monkeypatch.setattr(
        Detector, "infer", lambda self, image: areas.append(image.size) or infer(self, image)
    )
    for name, crop in (("whole.txt", False), ("halves.txt", True)):
        pigsim.detect(
            video,
            tmp_path / name,
            VideoSettings(model, crop=crop, rest=False, min_score=0.5),
            line=line,
        )
    whole, halves = (read_boxes(tmp_path / name, 30) for name in ("whole.txt", "halves.txt"))
    assert halves.frames.sizes.tolist() == whole.frames.sizes.tolist()
    assert agreement(whole, halves)[1:] == pytest.approx((1, 1), abs=0.01)
    assert areas.count(max(areas) // 2) > 60


def test_a_damaged_compiled_network_is_compiled_again(model, video, tmp_path, monkeypatch):
    monkeypatch.setenv("PIGSIM_CACHE_DIR", str(tmp_path))
    first = pigsim.count(video, LINE, video=VideoSettings(model, "openvino"))
    kept = {path: path.read_bytes() for path in (tmp_path / "networks").iterdir()}
    for path, data in kept.items():
        path.write_bytes(data[:-3000] + bytes(3000))
    again = pigsim.count(video, LINE, video=VideoSettings(model, "openvino"))
    assert again.events.as_records() == first.events.as_records()
    assert not any(path.read_bytes().endswith(bytes(3000)) for path in kept)
    assert len(kept) == 3  # the description, and the networks for the whole and the half


def test_stopping_a_file_early_gives_a_result_that_says_so(settings, video):
    seen = []
    outputs = Outputs(on_status=seen.append)
    result = pigsim.count(
        video, LINE, video=settings, outputs=outputs, should_stop=lambda: len(seen) > 60
    )
    assert (result.complete, result.uncertain, result.damage) == (False, True, None)
    assert 2 < result.counted_until_s < 3
    assert result.forward == 2


def test_a_failing_consumer_leaves_no_thread_and_no_half_written_file(settings, video, tmp_path):
    def fail(status):
        if status.time_s > 1:
            raise KeyError

    threads = threading.active_count()
    outputs = Outputs(tmp_path / "a.mp4", detections=tmp_path / "d.txt", on_status=fail)
    with pytest.raises(KeyError):
        pigsim.count(video, LINE, video=settings, outputs=outputs)
    assert threading.active_count() <= threads
    assert not list(tmp_path.iterdir())
