import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import square_videos

from pigsim.inputs import rendered_videos

PYTHON = shlex.quote(sys.executable)
COMMAND = f"{PYTHON} count.py {{video}} {{line}}"
TINY = ("duration_s=4", "totals.forward=1", "totals.backward=0", "camera.fps=4")
TINY += ("camera.width_px=160", "camera.height_px=96")
SCENE = ["paper/1", *(word for setting in TINY for word in ("--set", setting))]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(rendered_videos, "cache_folder", lambda name: tmp_path / name)


def test_a_new_model_file_fails_the_check(cli, video, model):
    shutil.copy(video, "monday.mp4")
    shutil.copy(model, "pigs.onnx")
    Path("tallies.csv").write_text("log,net\nmonday.mp4,2\n")
    given = ("tallies.csv", "--line", square_videos.LINE, "--model", "pigs.onnx")
    assert cli("check", *given, "--update").status == 0
    assert cli("check").status == 0

    import onnx

    blind = onnx.load(model)
    for weights in blind.graph.initializer:
        if weights.data_type == onnx.TensorProto.FLOAT:
            zeros = onnx.numpy_helper.to_array(weights) * 0
            weights.CopyFrom(onnx.numpy_helper.from_array(zeros, weights.name))
    onnx.save(blind, "pigs.onnx")
    done = cli("check", "--json", "-")
    assert (done.status, json.loads(done.out)["findings"][0]["errors"]["now"]) == (1, 2)

    square_videos.write_video(Path("other.mkv")).replace("monday.mp4")
    assert cli("check").status == 2


@pytest.mark.parametrize(
    "program", [("--command", COMMAND), ("--script", "count.py {video} {line}", "--video")]
)
def test_a_whole_program_is_checked_on_video_that_is_rendered_once(cli, monkeypatch, program):
    opens = "import sys; assert open(sys.argv[1], 'rb').read(8)[4:] == b'ftyp'; print('net', {})"
    Path("count.py").write_text(opens.format(1))
    assert cli("check", *SCENE, *program, "--update").status == 0

    monkeypatch.setattr(rendered_videos, "write_rendered", None)
    assert cli("check", *program).status == 0
    unnamed = cli("check")
    assert (unnamed.status, f"trust it: {program[0]} " in unnamed.err) == (2, True)
    Path("count.py").write_text(opens.format(2))
    assert cli("check", *program, "--report", "page.html").status == 1


def test_a_program_is_read_and_judged_as_it_is_described(cli):
    Path("say.py").write_text("import sys; print(sys.argv[2])")
    done = cli(
        *("check", *SCENE, "--update"),
        *("--command", f"{PYTHON} say.py {{video}} a=0,b=1:prints=a={{backward}},b={{forward}}"),
        *("--script", "say.py {video} '1 5' {line}:supports.counts=forward"),
        *("--script", "say.py {video} 0 {line}:supports.counts=backward"),
    )
    assert " ".join(done.out.split()).count("1 of 1 load exactly") == 3


def test_the_videos_unused_for_longest_make_room(cli, monkeypatch):
    Path("count.py").write_text("print(1)")
    Path("videos").mkdir()
    Path("videos/old.mp4").write_bytes(bytes(10**6))
    monkeypatch.setattr(rendered_videos, "MAX_CACHE_BYTES", 10**6)
    assert cli("check", *SCENE, "--command", COMMAND, "--update").status == 0
    assert [len(path.stem) for path in Path("videos").iterdir()] == [32]
