import os
import subprocess
import sys

CALLER = """
from pigsim.counting.compiled import kernel
from pigsim.callee import step

@kernel
def run():
    return step()
"""
CALLEE = "from pigsim.counting.compiled import kernel\n@kernel\ndef step():\n    return {}\n"
SCRIPT = """
import pigsim
pigsim.__path__.append(".")
from pigsim.caller import run
print(run(), sum(run.stats.cache_hits.values()))
"""


def result_and_hits(install, cache, value=1):
    install.mkdir(exist_ok=True)
    (install / "caller.py").write_text(CALLER)
    (install / "callee.py").write_text(CALLEE.format(value))
    settings = {"PIGSIM_CACHE_DIR": str(cache), "NUMBA_DISABLE_JIT": "0"}
    command = [sys.executable, "-B", "-c", SCRIPT]
    output = subprocess.check_output(command, cwd=install, env=os.environ | settings)
    return tuple(map(int, output.split()))


def test_a_kernel_is_reused_by_any_install_until_a_file_that_it_calls_changes(tmp_path):
    assert result_and_hits(tmp_path / "first", tmp_path / "cache") == (1, 0)
    assert result_and_hits(tmp_path / "second", tmp_path / "cache") == (1, 1)
    assert result_and_hits(tmp_path / "second", tmp_path / "cache", value=2) == (2, 0)


def test_a_cache_that_a_power_cut_emptied_is_filled_again(tmp_path):
    result_and_hits(tmp_path, tmp_path / "cache")
    for file in (tmp_path / "cache").rglob("*.nb?"):
        file.write_bytes(b"")
    assert [result_and_hits(tmp_path, tmp_path / "cache") for _ in range(2)] == [(1, 0), (1, 1)]


def test_a_cache_folder_that_cannot_be_made_is_no_error(tmp_path):
    assert result_and_hits(tmp_path, tmp_path / "caller.py" / "cache") == (1, 0)
