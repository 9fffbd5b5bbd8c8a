"""Use an installed pigsim as a newcomer would: python use_install.py [EXTRA...].

Run it with that install's own Python. It works in a folder that has names like ours in it, and
fails if a command does, or if anything is written among pigsim's own files.
"""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

USERS_MODULES = ("detector.py", "counting.py", "edge.py", "scenarios/__init__.py")
SMALL_CAMERA = ("--set", "camera.width_px=640", "--set", "camera.height_px=360")


def pigsim(*words):
    command = [sys.executable, "-m", "pigsim", *words, "--json", "-"]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def expect_paper_1(*source):
    count = pigsim("count", *source)
    if (count["forward"], count["backward"]) != (7, 2):
        sys.exit(f"{' '.join(source)} is counted {count['forward']}/{count['backward']}, not 7/2.")


def base():
    pigsim("simulate", "paper/1", "--out", "clip")
    expect_paper_1("clip")
    pigsim("compare", "paper", "--seeds", "1", "--report", "report.html")


def video():
    pigsim("simulate", "paper/1", "--out", "filmed", "--video", *SMALL_CAMERA)
    expect_paper_1("filmed/video.mp4", "--annotate", "seen.mp4")
    expect_paper_1("filmed/video.mp4", "--backend", "onnxruntime")
    pigsim("dataset", "frames", "filmed/video.mp4", "--every", "30", "--out", "frames")
    pigsim("dataset", "prelabel", "frames")
    pigsim("dataset", "import", "frames", "--out", "labelled")


def train():
    pigsim("dataset", "render", "--pictures", "20", "--out", "data")
    pigsim("train", "data", "--from", "bundled", "--epochs", "1", "--batch", "4", "--out", "run")
    pigsim("export", "run/best.pt")
    if (found := pigsim("evaluate", "data", "--model", "run/best.onnx"))["map50"] < 0.5:
        sys.exit(f"The fine-tuned detector finds few pigs: {found}")


def cluster():
    from distributed import LocalCluster

    sweep = ("stress", "--vary", "density=5,10", "--seeds", "2")
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as workers:
        if pigsim(*sweep, "--scheduler", workers.scheduler_address) != pigsim(*sweep):
            sys.exit("A sweep on Dask differs from a local one.")


def installed_files():
    folder = Path(importlib.util.find_spec("pigsim").origin).parent
    files = (path for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc")
    return {(path, path.stat().st_mtime_ns) for path in files}


def main(extras):
    uses = {use.__name__: use for use in (base, video, train, cluster)}
    before = installed_files()
    with tempfile.TemporaryDirectory(prefix="Bauernhof Süd ") as project:
        os.chdir(project)
        Path("scenarios").mkdir()
        for name in USERS_MODULES:
            Path(name).write_text("raise RuntimeError('a module of the user was imported')")
        for extra in extras or ["base"]:
            uses[extra]()
    if written := installed_files() - before:
        sys.exit(f"Written into the install: {', '.join(str(path) for path, _ in written)}")


if __name__ == "__main__":
    main(sys.argv[1:])
