"""Follows docs/tutorial.md: copies its script, runs its commands and looks for the output shown."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

TUTORIAL = Path(__file__).parents[1] / "docs" / "tutorial.md"
STATUSES = [0, 1, 0, 0, 1]
SHORT = ["--workers", 1, "--seeds", 1, "--set", "duration_s=6", "--set", "camera.fps=10"]


def shows(output, shown):
    """Whether the lines shown appear in order. Dots stand for anything, and spacing is free."""
    parts = (r"\s+".join(map(re.escape, part.split())) for part in shown.split("..."))
    return re.search(".*?".join(filter(None, parts)), output, re.DOTALL)


def test_the_tutorial_works_as_written(cli, tmp_path, monkeypatch):
    pytest.importorskip("ultralytics")
    monkeypatch.chdir(shutil.copytree(TUTORIAL.with_name("examples"), tmp_path / "project"))
    statuses = []
    for language, block in re.findall(r"```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.DOTALL):
        if language == "python":
            assert shows(Path("count_zones.py").read_text(), block)
        for command, shown in re.findall(r"^\$ (.*)\n([^$]*)", block, re.MULTILINE):
            program, *arguments = shlex.split(command)
            if program == "pigsim":
                status, output, _ = cli(*arguments, *SHORT * (arguments[0] != "verify"))
            else:
                status, output = subprocess.run([program, *arguments]).returncode, ""
            assert shows(output, shown), f"{command}\n{output}"
            statuses.append(status)
    assert statuses == STATUSES
