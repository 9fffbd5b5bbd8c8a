"""The commands that read video, and those that read a live counter's log.

Long videos repeat one rendered clip. The peers run our weights on OpenVINO, already loaded.
"""

import atexit
import itertools
import shutil
import tempfile
from contextlib import closing
from functools import cache
from pathlib import Path

import av
import cv2

import pigsim
from pigsim.edge.log.event_log import EventLog
from scaling_jobs import Work, job

SEED = 7351
FULL_HD, HD = (1920, 1080), (1280, 720)
CLIP = {"duration_s": 5, "totals.forward": 4, "totals.backward": 0}


@cache
def kept_folder():
    """For what several sizes of one job share."""
    folder = Path(tempfile.mkdtemp())
    atexit.register(shutil.rmtree, folder)
    return folder


@cache
def rendered(size):
    path = kept_folder() / f"{size[0]}.mp4"
    pigsim.write_video(pigsim.simulate("paper/5", SEED, settings=CLIP), path, size=size)
    return path


def video_of(frames, folder, size=FULL_HD):
    with av.open(rendered(size)) as short, av.open(folder / "long.mp4", "w") as long:
        source = short.streams.video[0]
        stream = long.add_stream_from_template(source)
        packets = [(bytes(p), p.pts, p.dts, p.is_keyframe) for p in short.demux() if p.size]
        for number in range(frames):
            lap, position = divmod(number, len(packets))
            data, pts, dts, is_keyframe = packets[position]
            packet = av.Packet(data)
            packet.pts, packet.dts = pts + lap * source.duration, dts + lap * source.duration
            packet.stream, packet.time_base = stream, source.time_base
            packet.is_keyframe = is_keyframe
            long.mux(packet)
    return folder / "long.mp4"


def images_of(count, folder, every=1):
    (images := folder / "images").mkdir()
    with av.open(rendered(FULL_HD)) as short:
        frames = itertools.islice(short.decode(video=0), 0, count * every, every)
        jpegs = [cv2.imencode(".jpg", frame.to_ndarray(format="bgr24"))[1] for frame in frames]
    for number, jpeg in zip(range(count), itertools.cycle(jpegs)):
        jpeg.tofile(images / f"{number:06}.jpg")
    return images


@cache
def peer_model(size):
    from video_peers import bundled_weights, on_openvino

    return on_openvino(bundled_weights(kept_folder()), size)


def counting_peer(images):
    """ObjectCounter at our input size. `images` is a generator."""
    from video_peers import object_counter

    size = (288, 512)
    counter = object_counter(peer_model(size), pigsim.Gate.across(FULL_HD, 30), imgsz=size)
    counter(cv2.VideoCapture(str(rendered(FULL_HD))).read()[1])
    return lambda: [counter(image).in_count for image in images]


def frames_of(video):
    capture = cv2.VideoCapture(str(video))
    while (image := capture.read()[1]) is not None:
        yield image


@cache
def loaded(input_size_px=None):
    """The function is given a loaded model, as its peer is."""
    return pigsim.VideoSettings(input_size_px=input_size_px)


@job("frames", sizes=(30, 120, 1200), functions=["count"], peer="ObjectCounter")
def count_video(frames, folder):
    video = video_of(frames, folder)
    return Work(
        ["count", video],
        lambda: pigsim.count(video, video=loaded()),
        counting_peer(frames_of(video)),
    )


@job("frames", sizes=(30, 80, 800), functions=["count"])
def count_video_with_outputs(frames, folder):
    video = video_of(frames, folder)
    options = "--annotate a.mp4 --review a --save-detections b --events a.csv --jsonl a.jsonl"
    outputs = pigsim.Outputs("c.mp4", "c", "d", on_event=print)
    return Work(
        ["count", video, *options.split()],
        lambda: pigsim.count(video, video=loaded(), outputs=outputs),
    )


@job("images", sizes=(5, 40, 400), functions=["count"], peer="ObjectCounter")
def count_image_folder(count, folder):
    images = images_of(count, folder)
    return Work(
        ["count", images, "--fps", 30],
        lambda: pigsim.count(images, fps=30, video=loaded()),
        counting_peer(cv2.imread(str(path)) for path in sorted(images.iterdir())),
    )


@job("frames", sizes=(30, 80, 800), functions=["detect"])
def detect_in_video(frames, folder):
    video = video_of(frames, folder)
    return Work(["detect", video, "--out", "a"], lambda: pigsim.detect(video, "b", loaded()))


def detecting_in_photos(count, folder, settings, *options):
    from video_peers import predictor

    images, size = images_of(count, folder, every=10), (384, 640)
    model = predictor(peer_model(size))
    model.predict(next(images.iterdir()), imgsz=size, verbose=False)
    return Work(
        ["detect", images, "--out", "a.txt", *options],
        lambda: pigsim.detect(images, "b.txt", settings),
        lambda: [len(each) for each in model.predict(images, True, imgsz=size, verbose=False)],
    )


@job("photos", sizes=(1, 15, 150), functions=["detect"], peer="`predict`, at one size")
def detect_in_photos(count, folder):
    return detecting_in_photos(count, folder, loaded())


@job("photos", sizes=(1, 15, 150), functions=["detect"], peer="`predict`")
def detect_in_photos_at_one_size(count, folder):
    return detecting_in_photos(count, folder, loaded((640, 384)), "--input-size", "640x384")


@job("frames", sizes=(10, 80, 800), functions=["preview"])
def preview_video(frames, folder):
    video = video_of(frames, folder)
    return Work(["count", video, "--preview", "a.png"], lambda: pigsim.preview(video, "b.png"))


@job("frames", sizes=(10, 30, 300), functions=["profile"])
def profile_video(frames, folder):
    video = video_of(frames + 30, folder, HD)
    return Work(
        ["profile", video, "--frames", frames, "--runs", 1],
        lambda: pigsim.profile(video, frames=frames, runs=1),
    )


@job("frames", sizes=(65, 80, 800), functions=["accept"])
def accept_on_video(frames, folder):
    video = video_of(frames, folder, HD)
    return Work(["accept", video], lambda: pigsim.accept(source=video))


@job("seconds of video", sizes=(2, 3, 30), functions=["compare_video"])
def compare_on_video(seconds, folder):
    settings = {"duration_s": seconds, "totals.forward": seconds // 2, "totals.backward": 0}
    options = [word for item in settings.items() for word in ("--set", "{}={}".format(*item))]
    return Work(
        ["compare", "paper/3", "--video", "--seed", SEED, *options],
        lambda: pigsim.compare_video("paper/3", settings=settings, first_seed=SEED),
    )


def log_of(events, folder):
    """A crossing a minute, a doubt for every 25, and a batch for every 200."""
    times = [1.7e9 + 60.0 * number for number in range(events)]
    with closing(EventLog(folder / "log.sqlite", create=True)) as log, log.writing() as db:
        db.execute(
            "INSERT INTO runs VALUES (1, '', '', ?, ?, 1, 0, '', 0, 3)", (times[0], times[-1])
        )
        db.executemany("INSERT INTO events VALUES (NULL, 1, ?, 0, 0, 'forward', 1, 0)", zip(times))
        doubts = zip(times[::25], times[1::25], strict=True)
        db.executemany("INSERT INTO moments VALUES (NULL, 1, 'doubt', ?, ?, 'a swap', 0)", doubts)
        batches = zip(times[::200], times[199::200], strict=True)
        db.executemany("INSERT INTO batches VALUES (NULL, 'truck', ?, ?, 0, NULL)", batches)
    return log.path


@job("logged crossings", sizes=(200, 50_000, 500_000), functions=["start_batch", "end_batch"])
def start_and_end_a_batch(events, folder):
    log = log_of(events, folder)
    return Work(
        ["batch", "start", "a", "--log", log],
        lambda: (pigsim.start_batch("b", log), pigsim.end_batch(log)),
    )


@job("logged crossings", sizes=(200, 50_000, 500_000), functions=["read_log"])
def export_a_log(events, folder):
    log = log_of(events, folder)
    return Work(["batch", "list", "--log", log, "--events", "a.csv"], lambda: pigsim.read_log(log))
