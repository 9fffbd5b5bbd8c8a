"""Build the wheel, and use it in a clean environment: first alone, then with the video extra.

An editable install hides a subpackage or data file that the wheel leaves out.
"""

import subprocess
import sys
import venv
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
MAPPED = ("counting", "detector", "edge", "scenarios")


def run(*command):
    return subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE, text=True).stdout


def build(work):
    run(sys.executable, "-m", "build", "--outdir", work / "dist")
    (wheel,) = (work / "dist").glob("*.whl")
    tracked = run("git", "ls-files", "pigsim", *MAPPED).splitlines()
    expected = {
        name if name.startswith("pigsim/") else f"pigsim/{name}"
        for name in tracked
        if not (ROOT / name).is_symlink()
    }
    if missing := sorted(expected - set(zipfile.ZipFile(wheel).namelist())):
        sys.exit(f"The wheel lacks {', '.join(missing)}. See package-data in pyproject.toml.")
    return wheel


def use(wheel, work):
    venv.create(work / "clean", with_pip=True)
    python = work / "clean/bin/python"
    for extra, requirement in (("base", wheel), ("video", f"{wheel}[video]")):
        run(python, "-m", "pip", "install", "--quiet", requirement)
        run(python, ROOT / ".ci/use_install.py", extra)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    use(build(folder), folder)
    print("The wheel is whole, and works by itself.")
