"""No output replaces a file that pigsim did not write as that kind of output."""

import json
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from square_videos import write_video as write_recording

import pigsim
from pigsim.cli.main import build_app
from pigsim.counting.files import write_csv
from pigsim.outputs import kinds

STORED = Path(__file__).parents[1] / "stored/version-1"
QUICK = "scene.toml --counter line --seeds 1"
REFUSAL = "add --force"

# Each is as near as a user's file comes to one of ours.
USERS_FILES = {
    "notes.json": json.dumps({"forward": 12, "backward": 1, "net": 11}, indent=2) + "\n",
    "tallies.csv": "log,forward,backward\r\nday.txt,12,1\r\n",
    "index.html": '<!doctype html>\n<html lang="en">\n<title>pigsim results</title>\n',
    "pytest.xml": '<?xml version="1.0"?>\n<testsuites>\n  <testsuite name="pytest"/>\n',
    "README.md": "## pigsim check\n\nRun it before each merge.\n",
}
OUTPUTS = [
    f"compare {QUICK} --json",
    f"compare {QUICK} --report",
    f"stress {QUICK} --vary fps=5 --csv",
    f"stress {QUICK} --vary fps=5 --report",
    f"check {QUICK} --update --baseline",
    f"check {QUICK} --update --junit",
    f"check {QUICK} --update --markdown",
    f"check {QUICK} --update --report",
    "verify line --check forward --report",
    "replay walk.case.json --counter line --report",
    "simulate scene.toml --out clip --json",
    "batch list --log log.sqlite --events",
    "batch list --log log.sqlite --json",
    "batch receipt --log log.sqlite --out",
]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("walk.case.json", "log.sqlite"):
        shutil.copy(STORED / name, name)
    shutil.copy(STORED / "scenario.toml", "scene.toml")


def contents(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", OUTPUTS)
def test_an_output_replaces_its_own_kind_and_needs_force_for_any_other_file(cli, command):
    for name, text in USERS_FILES.items():
        Path(name).write_text(text, newline="")
    before = contents()
    for name in USERS_FILES:
        refused = cli(*shlex.split(command), name)
        assert (refused.status, REFUSAL in refused.err) == (2, True), refused.err
    assert contents() == before

    assert cli(*shlex.split(command), "notes.json", "--force").status in (0, 1)
    assert Path("notes.json").read_text() != USERS_FILES["notes.json"]
    assert cli(*shlex.split(command), "notes.json").status in (0, 1)


def test_one_kind_of_output_does_not_replace_another(cli):
    command = f"check {QUICK} --update --baseline a --json b --junit c --markdown d --report e"
    assert cli(*command.split()).status == 0
    for name in ("a", "c", "d", "e", "walk.case.json", "log.sqlite"):
        assert REFUSAL in cli("compare", *QUICK.split(), "--json", name).err
    for name in "abcd":
        assert REFUSAL in cli("compare", *QUICK.split(), "--report", name).err
    assert cli("compare", *QUICK.split(), "--json", "b", "--report", "e").status == 0


def test_an_empty_file_has_nothing_to_lose(cli):
    Path("made-by-mktemp").touch()
    assert cli("compare", *QUICK.split(), "--json", "made-by-mktemp").status == 0


@pytest.mark.parametrize("name", ["scene.toml", "link.json", "hard-link.json"])
def test_force_never_replaces_an_input(cli, name):
    Path("link.json").symlink_to("scene.toml")
    Path("hard-link.json").hardlink_to("scene.toml")
    before = contents()
    assert "also an input" in cli("compare", *QUICK.split(), "--json", name, "--force").err
    assert contents() == before


def test_force_never_replaces_a_file_in_a_folder_that_is_read(cli):
    Path("data/labels").mkdir(parents=True)
    Path("data/labels/a.txt").write_text("0 0.5 0.5 0.1 0.1\n")
    refused = cli("dataset", "check", "data", "--json", "data/labels/a.txt", "--force")
    assert "also an input" in refused.err


REQUIRED = {
    "adapt": "clip.mp4 --out farm.onnx",
    "review": "clip.mp4",
    "calibrate": "log.txt --out fit.toml",
    "count": "clip.mp4",
    "detect": "clip.mp4 --out boxes.txt",
    "falsify": "line",
    "verify": "line",
    "profile": "clip.mp4",
    "replay": "walk.case.json",
    "simulate": "scene.toml --out clip",
    "tune": "scene.toml",
    "check": "--update",
    "train": "data --out run",
    "evaluate": "data",
    "batch start": "monday --log log.sqlite",
    "batch end": "--log log.sqlite",
    "batch list": "--log log.sqlite",
    "batch correct": "--by 1 --reason missed --log log.sqlite",
    "batch receipt": "--log log.sqlite",
    "dataset check": "data",
    "dataset prelabel": "data",
    "dataset crops": "data --out new",
    "dataset frames": "clip.mp4 --out new",
    "dataset import": "data --out new",
    "dataset render": "--out new",
    "dataset render-crops": "--out new",
}


def every_command():
    for name, command in typer.main.get_command(build_app()).commands.items():
        inner = getattr(command, "commands", None)
        yield from [f"{name} {each}" for each in inner] if inner else [name]


@pytest.mark.parametrize("command", list(every_command()))
def test_no_command_writes_its_json_over_a_recording(cli, command):
    Path("data").mkdir()
    Path("log.txt").write_text("1,1,10,10,50,50\n")
    Path("rec1.mp4").write_bytes(recording := b"\0\0\0\x20ftypisom")
    Path("clip.mp4").write_bytes(recording)
    refused = cli(*command.split(), *REQUIRED.get(command, "").split(), "--json", "rec1.mp4")
    assert REFUSAL in refused.err
    assert Path("rec1.mp4").read_bytes() == recording


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("gt/gt.txt", "1,1,10,10,50,50,1,1,1\n"),
        ("det/det.txt", "1,-1,10.5,10,50,50,0.9,-1,-1,-1\n"),
        ("det/det.times.csv", "frame,time_s\n1,0.0\n"),
        ("seqinfo.ini", "[Sequence]\nname=barn\n"),
        ("crossings.csv", "time,direction\n"),
        ("video.mp4", None),
    ],
)
@pytest.mark.parametrize("is_simulation", [True, False])
def test_a_simulation_leaves_a_users_file_in_its_folder(name, text, is_simulation):
    if is_simulation:
        pigsim.simulate("scene.toml", out="clip")
    (path := Path("clip", name)).parent.mkdir(parents=True, exist_ok=True)
    write_recording(path, [0, 0.1]) if text is None else path.write_text(text)
    before = contents()
    with pytest.raises(pigsim.InputError, match=REFUSAL):
        pigsim.simulate("scene.toml", 1, out="clip")
    assert contents() == before
    pigsim.simulate("scene.toml", 1, out="clip", force=True)
    pigsim.simulate("scene.toml", 2, out="clip")


def test_a_users_times_are_not_removed_for_boxes_of_their_name():
    write_csv("day.times.csv", ("frame", "time_s"), [(1, 0.0)])
    with pytest.raises(pigsim.InputError, match=REFUSAL):
        pigsim.detect(write_recording(Path("v.mp4"), [0, 0.1]), "day.txt")


def test_rows_in_our_layout_are_not_ours_without_our_description():
    pigsim.simulate("scene.toml", out="clip")
    shutil.copy("clip/det/det.txt", "clip/det/mine.txt")
    assert kinds.BOXES.wrote(Path("clip/det/det.txt"))
    assert not kinds.BOXES.wrote(Path("clip/det/mine.txt"))


@pytest.mark.parametrize("name", ["v.mp4", "v.mkv", "v.mov"])
def test_a_rendered_video_replaces_only_a_rendered_video(name):
    clip = pigsim.simulate("scene.toml", settings={"duration_s": 1})
    recording = write_recording(Path(name), [0, 0.1]).read_bytes()
    with pytest.raises(pigsim.InputError, match=REFUSAL):
        pigsim.write_video(clip, name, size=(96, 54))
    assert Path(name).read_bytes() == recording
    pigsim.write_video(clip, name, size=(96, 54), force=True)
    pigsim.write_video(clip, name, size=(96, 54))
    assert not kinds.ANNOTATED_VIDEO.wrote(Path(name))


def test_a_scenario_becomes_the_users_once_they_edit_it():
    scenario, path = pigsim.load_scenario("scene.toml"), Path("saved.toml")
    with pytest.raises(pigsim.InputError, match=REFUSAL):
        pigsim.save_scenario(scenario, "scene.toml")
    pigsim.save_scenario(scenario, path)
    pigsim.save_scenario(scenario, path)
    path.write_text(path.read_text().replace("fps = 5", "fps = 6"))
    with pytest.raises(pigsim.InputError, match=REFUSAL):
        pigsim.save_scenario(scenario, path)
    assert pigsim.load_scenario(path).camera.fps == 6


@pytest.mark.parametrize("name", ["picture.png", "picture.jpg"])
def test_a_picture_is_told_by_its_mark(name):
    import numpy as np

    from pigsim.edge.sources.photos import read_image, write_image

    blue = np.full((32, 32, 3), (255, 0, 0), np.uint8)
    write_image(name, blue)
    assert not kinds.PREVIEW.wrote(Path(name))
    write_image(name, blue, comment=kinds.PREVIEW.mark)
    assert kinds.PREVIEW.wrote(Path(name))
    assert not kinds.PLOT.wrote(Path(name))
    assert np.allclose(read_image(name), blue, atol=3)


def test_a_model_is_ours_by_its_metadata():
    import onnx

    from pigsim.edge.backends.engine_file import write_engine
    from pigsim.edge.model_info import BUNDLED_REID

    assert kinds.ONNX_MODEL.wrote(Path(BUNDLED_REID))
    model = onnx.load(BUNDLED_REID)
    write_engine("ours.engine", {each.key: each.value for each in model.metadata_props}, b"plan")
    write_engine("theirs.engine", {"author": "Ultralytics"}, b"plan")
    assert kinds.ENGINE.wrote(Path("ours.engine"))
    assert not kinds.ENGINE.wrote(Path("theirs.engine"))
    onnx.helper.set_model_props(model, {"description": "trained on pigsim renders"})
    onnx.save(model, "theirs.onnx")
    with pytest.raises(pigsim.InputError, match=REFUSAL):
        pigsim.export(out="theirs.onnx")


def test_training_leaves_a_users_history():
    from pigsim.detector.training.history import Epoch, ReidEpoch

    for record in (Epoch, ReidEpoch):
        write_csv("run/history.csv", record._fields, [])
        assert kinds.HISTORY.wrote(Path("run/history.csv"))
    write_csv("run/history.csv", ("epoch", "loss"), [(1, 0.5)])
    with pytest.raises(pigsim.InputError, match=REFUSAL):
        pigsim.train("data", "run")


def test_what_an_earlier_release_wrote_is_still_ours(cli):
    shutil.copytree(STORED / "folder", "clip")
    pigsim.simulate("scene.toml", 3, out="clip")
    assert kinds.BASELINE.wrote(STORED / "baseline.json")
    assert kinds.LOG.wrote(STORED / "log.sqlite")
    result = pigsim.compare("scene.toml", "line", seeds=1).as_json()
    Path("result.json").write_text(json.dumps(result, indent=2) + "\n")
    assert cli("compare", *QUICK.split(), "--json", "result.json").status == 0


def test_a_sweep_leaves_a_users_file_that_has_its_progress_files_name(monkeypatch):
    monkeypatch.setattr("pigsim.harness.sweep.progress._INTERVAL_S", 0)
    Path("out.csv.progress").write_text("half way")
    pigsim.stress("scene.toml", "line", vary={"fps": [5]}, seeds=1, csv="out.csv")
    assert Path("out.csv.progress").read_text() == "half way"


def test_json_lines_go_on_after_a_failed_run_or_a_rotation(cli):
    Path("boxes.txt").write_text("".join(f"{n},1,50,{4 * n},20,30,0.9\n" for n in range(1, 45)))
    options = "--size", "320x200", "--fps", "15", "--jsonl", (lines := Path("new/events.jsonl"))
    assert cli("count", "none.txt", "nor.txt", *options).status == 2
    assert cli("count", "boxes.txt", *options).status == 0
    kept = lines.read_text().splitlines(keepends=True)[2:]
    assert json.loads(kept[0])["type"] == "crossing"
    lines.write_text("".join(kept))
    assert cli("count", "boxes.txt", *options).status == 0
