import re
import subprocess
import sys
from pathlib import Path

from pigsim.harness.checks.catalogue import CHECKS

DOCS = Path(__file__).parents[2] / "docs"


def python_blocks(page):
    return re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)


def test_the_manual_lists_every_check():
    rows = re.findall(r"^\| [A-Z].* \| (`.*`) \|$", (DOCS / "verify.md").read_text(), re.MULTILINE)
    listed = re.findall(r"`(.+?)`", " ".join(rows))
    assert sorted(listed) == sorted(check.name for check in CHECKS["faulty"])


def test_the_manuals_counter_passes_the_manuals_tests(tmp_path):
    (tmp_path / "mine.py").write_text(python_blocks("your-counter.md")[0])
    (tmp_path / "test_mine.py").write_text("\n".join(python_blocks("verify.md")))
    command = [sys.executable, "-m", "pytest", "-q", "-k", "not (memory or flat or long or many)"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert re.search(r"\d\d passed", done.stdout)
