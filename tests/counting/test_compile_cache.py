import os
import subprocess
import sys

import pytest

CALLER = """
from pigsim.counting.compiled import kernel
from pigsim import callee

@kernel
def run():
    return callee.step()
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


def zeroed(data, start):
    return data[:start] + bytes(512) + data[start + 512 :]


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[:-100],
        lambda data: zeroed(data, len(data) // 4),
        lambda data: data[:900] + bytes([data[900] ^ 1]) + data[901:],
    ],
    ids=["emptied", "cut short", "zeroed", "one bit"],
)
def test_a_cache_that_a_power_cut_damaged_is_filled_again(tmp_path, damage):
    result_and_hits(tmp_path, tmp_path / "cache")
    for file in (files := list((tmp_path / "cache").glob("kernels/*/*"))):
        file.write_bytes(damage(file.read_bytes()))
    assert files
    assert [result_and_hits(tmp_path, tmp_path / "cache") for _ in range(2)] == [(1, 0), (1, 1)]


def test_a_cache_folder_that_cannot_be_made_is_no_error(tmp_path):
    assert result_and_hits(tmp_path, tmp_path / "caller.py" / "cache") == (1, 0)
