"""An option that is repeated, or that would have no effect, is refused by name."""

import shlex
import shutil
from pathlib import Path

import pytest
import typer
from tiny_tracks import tracks_of, walk

from pigsim.cli.main import build_app
from pigsim.counting.io.box_files import write_boxes

STORED = Path(__file__).parents[1] / "stored/version-1"
LOG = "log.txt --size 1920x1080 --fps 30"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Every clip here holds tracks, so that no tracker runs."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(STORED / "scenario.toml", "faulty.toml")
    shutil.copy(STORED / "walk.case.json", ".")
    write_boxes("log.txt", tracks_of({1: [(300, y) for y in walk(100, 900)]}))
    Path("sheet.csv").write_text("log,forward,backward,width,height,fps\nlog.txt,1,0,1920,1080,30")
    Path("photos").mkdir()


def commands(group=None, words=()):
    group = group or typer.main.get_command(build_app())
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from commands(command, (name,))
        else:
            yield pytest.param([*words, name], command, id=" ".join([*words, name]))


@pytest.mark.parametrize(("words", "command"), list(commands()))
def test_every_option_of_every_command_is_refused_when_repeated(cli, words, command):
    for option in (each for each in command.params if each.param_type_name == "option"):
        given = [option.opts[0], *([] if option.is_flag else ["1"])]
        refused = cli(*words, *given, *given)
        assert refused.status == 2
        assert option.opts[0] in refused.err
        assert "more than once" in refused.err


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("count log.txt --line 0,1,9,1 --line=0,2,9,2", "--line is given more than once"),
        ("count log.txt --crop --no-crop", "--crop or --no-crop is given more than once"),
        ("compare --set camera.fps=5 --set Camera.FPS=6", "--set: a key is given twice"),
        ("stress --vary fps=5 --vary fps=6", "--vary: a key is given twice"),
        ("train photos --out run --epochs 2 --set epochs=3", "--set epochs is also given"),
        (f"compare {LOG} --seeds 3", "--seeds does not apply"),
        (f"compare {LOG} --workers 1", "--workers does not apply"),
        (f"compare {LOG} --tracker sort", "--tracker sort does not apply"),
        (f"compare {LOG} --tally 1,0 --why", "--why does not apply"),
        ("compare sheet.csv --tracking", "--tracking does not apply"),
        ("compare sheet.csv --seed 3", "--seed does not apply"),
        ("compare sheet.csv --fps 25", "--fps does not apply"),
        ("compare walk.case.json --line 0,500,1920,500", "describe recordings"),
        ("compare faulty.toml --tracker sort", "--tracker sort does not apply"),
        ("compare sheet.csv --video --look light=infrared", "--look does not apply"),
        ("compare faulty.toml --video --reid mine.onnx", "--reid does not apply"),
        ("check sheet.csv --update --seeds 3", "--seeds and --seed do not apply"),
        ("check faulty.toml --update --tracker sort", "--tracker sort does not apply"),
        ("stress sheet.csv --seeds 3", "--seeds does not apply"),
        ("stress faulty.toml --counter line --vary tracker.lost_s=1,2", "tracker.lost_s does not"),
        ("tune faulty.toml --range tracker.lost_s=1..2", "tracker.lost_s does not apply"),
        ("tune faulty.toml --hold-out sheet.csv --report-seeds 2", "--report-seeds does not"),
        ("replay walk.case.json --counter line --tracker sort", "--tracker sort does not apply"),
        ("verify line --check forward --expect return=known", "--expect return does not apply"),
        ("accept --backend onnxruntime --engine mine.engine", "--engine is for TensorRT"),
        ("train photos --out run --workers 2", "--workers does not apply"),
        ("train photos --out run --ablation yolo-pig --resume", "--resume does not apply"),
        ("evaluate photos --device cpu", "--device does not apply"),
        ("evaluate photos --model best.pt --classes pig", "--classes does not apply"),
        ("dataset frames photos --out new --every 5 --window 3", "--window does not apply"),
        ("dataset import photos --out new --every 5", "--every does not apply"),
        ("dataset import photos --out new --val 0.3 --val-video a", "--val does not apply"),
    ],
)
def test_an_option_that_would_be_ignored_is_refused(cli, command, message):
    refused = cli(*shlex.split(command))
    assert (refused.status, message in refused.err) == (2, True), refused.err


@pytest.mark.parametrize(
    "command",
    [
        "compare faulty.toml --counter line --counter hmtc --set camera.fps=6 --set duration_s=2",
        "compare sheet.csv --counter line --seeds 1 --line 0,500,1920,500",
        "compare sheet.csv faulty.toml --counter line --seeds 2 --seed 4 --tracker auto",
    ],
)
def test_an_option_that_has_an_effect_on_any_input_is_taken(cli, command):
    assert cli(*shlex.split(command)).status == 0
