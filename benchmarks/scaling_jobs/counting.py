"""Simulating, rendering, and counting boxes."""

from itertools import pairwise

import numpy as np

import pigsim
from pigsim.counting.io.box_files import write_boxes
from pigsim.counting.io.sequence_info import write_info
from pigsim.inputs.stages import tracker_factory
from scaling_jobs import Work, job

SEED = 7321
FPS = 25
CORRIDOR = {
    "camera.fps": FPS,
    "camera.width_px": 1280,
    "camera.height_px": 720,
    "herd.pigs_in_view": 12,
    "herd.weight_kg": 12,
}
FRAMES = (250, 7_500, 75_000)


def scenario_of(frames):
    return pigsim.with_settings(pigsim.Scenario(), CORRIDOR | {"duration_s": frames / FPS})


def saved(path, boxes, gate):
    write_boxes(path, boxes)
    write_info(path, path.stem, gate, len(boxes.frames))
    return path


def frames_of(boxes):
    return [slice(*bounds) for bounds in pairwise(boxes.frames.first_row.tolist())]


def peers_count(gate, frames, *, track):
    """supervision's LineZone, on tracks or behind the `trackers` package's ByteTrack."""
    import supervision as sv
    from trackers import ByteTrackTracker

    tracker = ByteTrackTracker(frame_rate=gate.fps)
    zone = sv.LineZone(sv.Point(*gate.start_px), sv.Point(*gate.end_px))
    for xyxy_px, score, track_id in frames:
        found = sv.Detections(xyxy_px, None, score, np.zeros(len(score), int), track_id)
        zone.trigger(tracker.update(found) if track else found)


def peers_count_file(gate, path, *, track):
    rows = np.loadtxt(path, delimiter=",", usecols=range(7))
    rows[:, 4:6] += rows[:, 2:4]
    starts = np.searchsorted(rows[:, 0], np.arange(2, rows[-1, 0] + 1))
    frames = ((r[:, 2:6], r[:, 6], r[:, 1].astype(int)) for r in np.split(rows, starts))
    peers_count(gate, frames, track=track)


@job("frames", sizes=FRAMES, functions=["simulate", "with_settings"])
def simulate(frames, folder):
    pigsim.save_scenario(scenario_of(frames), path := folder / "corridor.toml")
    return Work(
        command=["simulate", path, "--seed", SEED, "--out", folder / "by command"],
        call=lambda: pigsim.simulate(scenario_of(frames), SEED, out=folder / "by call"),
    )


@job("frames", sizes=(25, 250, 2_500), functions=["write_video", "choose_look"])
def simulate_video(frames, folder):
    pigsim.save_scenario(scenario_of(frames), path := folder / "corridor.toml")
    clip = pigsim.simulate(path, SEED)
    return Work(
        command=["simulate", path, "--seed", SEED, "--out", folder / "clip", "--video"],
        call=lambda: pigsim.write_video(clip, folder / "clip.mp4", look=pigsim.choose_look(SEED)),
    )


@job("frames", sizes=(25, 250, 2_500), functions=["Renderer"])
def render(frames, folder):
    clip = pigsim.simulate(scenario_of(frames), SEED)
    return Work(call=lambda: sum(1 for _ in pigsim.Renderer(clip)))


@job("frames", sizes=FRAMES, functions=["count"], peer="supervision")
def count_tracks(frames, folder):
    clip = pigsim.simulate(scenario_of(frames), SEED)
    tracks = tracker_factory("bytetrack")(clip.gate).advance(clip.observed)
    path = saved(folder / "tracks.txt", tracks, clip.gate)
    return Work(
        command=["count", path],
        call=lambda: pigsim.count(path),
        peer=lambda: peers_count_file(clip.gate, path, track=False),
    )


@job("frames", sizes=FRAMES, functions=["count"], peer="trackers + supervision")
def count_detections(frames, folder):
    clip = pigsim.simulate(scenario_of(frames), SEED)
    path = saved(folder / "det.txt", clip.observed, clip.gate)
    return Work(
        command=["count", path],
        call=lambda: pigsim.count(path),
        peer=lambda: peers_count_file(clip.gate, path, track=True),
    )


@job("frames", sizes=FRAMES, functions=["count"])
def count_spreadsheet(frames, folder):
    """The same detections as Excel saves them where the comma is the decimal mark."""
    clip = pigsim.simulate(scenario_of(frames), SEED)
    path = saved(folder / "det.csv", clip.observed, clip.gate)
    text = "frame,id,left,top,width,height,score,x,y,z\n" + path.read_text()
    path.write_text(text.replace(",", ";").replace(".", ","), "utf-8-sig", newline="\r\n")
    return Work(command=["count", path], call=lambda: pigsim.count(path))


@job("files of 30 s", sizes=(2, 20, 200), functions=["count_several"])
def count_several(files, folder):
    clips = (pigsim.simulate(scenario_of(30 * FPS), SEED + number) for number in range(files))
    paths = [saved(folder / f"{clip.seed}.txt", clip.observed, clip.gate) for clip in clips]
    return Work(command=["count", *paths], call=lambda: pigsim.count_several(paths))


@job("frames", sizes=FRAMES, functions=["live_count"], peer="trackers + supervision")
def live_count(frames, folder):
    clip = pigsim.simulate(scenario_of(frames), SEED)
    found = clip.observed
    given = [(found.xyxy_px[rows], found.score[rows], None) for rows in frames_of(found)]

    def count():
        live = pigsim.live_count(clip.gate)
        for xyxy_px, score, _ in given:
            live.update(xyxy_px, score)
        live.finish()

    return Work(call=count, peer=lambda: peers_count(clip.gate, given, track=True))


@job("frames", sizes=FRAMES, functions=["Frames", "Detections", "Tracks"])
def tables(frames, folder):
    """Build both tables from a user's columns, cut one in two, join it, and walk its frames."""
    perfect = pigsim.simulate(scenario_of(frames), SEED).perfect
    sizes, xyxy_px = perfect.frames.sizes, perfect.xyxy_px.astype(np.float32)

    def build():
        found = pigsim.Detections(pigsim.Frames.steady(FPS, sizes), xyxy_px, perfect.score)
        tracks = pigsim.Tracks(found.frames, found.xyxy_px, found.score, perfect.track_id)
        halves = [tracks.between(0, frames // 2), tracks.between(frames // 2, frames)]
        return sum(len(frame.score) for frame in pigsim.Tracks.joined(halves))

    return Work(call=build)


@job("scripted pigs", sizes=(5, 100, 1_000), functions=["save_scenario", "load_scenario"])
def save_and_load_scenario(pigs, folder):
    actions = [{"do": "walk", "to_m": 0.5}, {"do": "wait", "for_s": 1}, {"do": "turn"}]
    scripts = [{"id": n + 1, "enter_s": n, "actions": actions} for n in range(pigs)]
    scenario = pigsim.with_settings(scenario_of(FPS * (pigs + 10)), {"pigs": scripts})

    def save_and_load():
        pigsim.save_scenario(scenario, folder / "scripted.toml")
        return pigsim.load_scenario(folder / "scripted.toml")

    return Work(call=save_and_load)


@job("scenarios", sizes=(10, 100, 1_000), functions=["load_scenarios"])
def load_suite(scenarios, folder):
    weights = [5 + number for number in range(scenarios // 10)]
    vary = f"herd.weight_kg = {weights}\ncamera.fps = {list(range(10, 20))}"
    (folder / "suite.toml").write_text(f"version = 1\n[vary]\n{vary}\n")
    return Work(call=lambda: pigsim.load_scenarios(folder / "suite.toml"))
