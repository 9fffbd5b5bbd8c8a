import csv
import gc
import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import plain_counters
import pytest

import pigsim
from pigsim.harness.sweep.axes import axes_of

SHORT = ("--set", "duration_s=6")
PATIENCE_S = 240
SLOW = """
import os, time
from mine import Band

def Slow(gate):
    time.sleep(float(os.environ.get("PAUSE_S", 0)))
    return Band(gate)
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(plain_counters.__file__, "mine.py")
    Path("slow.py").write_text(SLOW)


@pytest.fixture
def start():
    """Start Python processes, which are killed after the test."""
    with ExitStack() as stack:

        def started(*arguments, pause_s, **options):
            environment = {**os.environ, "PAUSE_S": str(pause_s)}
            command = [sys.executable, *map(str, arguments)]
            process = subprocess.Popen(command, env=environment, **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield started


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_it_finds_where_a_counter_falls_below_the_target(cli):
    arguments = ("--vary", "fps=30,2,15", "--accuracy", "80%", "--seeds", 4, "--counter", "hmtc")
    done = cli("stress", *arguments, "--csv", "out.csv", "--json", "out.json")
    assert (done.status, "up to 2" in done.out) == (0, True)
    (limit,) = json.loads(Path("out.json").read_text())["limits"]
    assert limit["below_at"] == [2]
    with Path("out.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [row["camera.fps"] for row in rows] == ["2", "15", "30"]
    assert [row["below_target"] for row in rows] == ["True", "False", "False"]
    assert sorted(path.name for path in Path().glob("*.*")) == [
        "mine.py",
        "out.csv",
        "out.json",
        "slow.py",
    ]


def test_each_point_equals_a_comparison_at_its_settings():
    vary = {"counter.band": [0.02, 0.3], "density": [4, 20], "tracker.lost_s": [0.05, 2]}
    options = {"seeds": 2, "first_seed": 3}
    swept = pigsim.stress(
        "hard/reversal", "region", "sort", vary=vary, settings={"duration_s": 20}, **options
    )
    assert swept.trials == 4, "points that differ only in a stage's settings share their clips"
    for cell in swept.cells:
        band, density, lost_s = cell.point
        settings = {"duration_s": 20, "herd.pigs_in_view": density}
        stages = (f"region:band={band}", f"sort:lost_s={lost_s}")
        compared = pigsim.compare("hard/reversal", *stages, settings=settings, **options)
        assert cell.score == compared.standings[0].score
    assert len({cell.score for cell in swept.cells}) > 4


def test_memory_does_not_grow_with_the_number_of_trials():
    blocks = {}

    def note(done, total):
        if done in (100, total):
            gc.collect()
            sys._clear_type_cache()  # a bounded cache of names, which fills slowly
            blocks[done] = sys.getallocatedblocks()

    options = {"vary": {"density": [3]}, "settings": {"duration_s": 0.5}, "workers": 1}
    pigsim.stress(counters="line", seeds=600, progress=note, **options)
    assert blocks[600] - blocks[100] < 250, "keeping one object a trial would add 500"


def test_a_killed_sweep_resumes_with_the_same_result_unless_the_code_changed(cli, start):
    sweep = ("stress", "--counter", "slow.py:Slow", "--vary", "density=4,9", *SHORT, "--workers", 1)
    progress = Path("out.csv.progress")
    process = start("-m", "pigsim", *sweep, "--csv", "out.csv", pause_s=0.3)
    wait_until(progress.exists)
    process.kill()
    process.wait()
    assert not Path("out.csv").exists()
    left = progress.read_bytes()

    assert "Resuming" in cli(*sweep, "--csv", "out.csv").err
    assert "Resuming" not in cli(*sweep, "--csv", "whole.csv").err
    assert Path("out.csv").read_bytes() == Path("whole.csv").read_bytes()
    assert not progress.exists()

    progress.write_bytes(left)
    with Path("slow.py").open("a") as file:
        file.write("# edited\n")
    assert "Resuming" not in cli(*sweep, "--csv", "out.csv").err


def test_dask_gives_the_same_result_though_a_worker_is_killed(start):
    distributed = pytest.importorskip("distributed")
    sweep = {"vary": {"density": [4, 9]}, "settings": {"duration_s": 4}, "seeds": 16}
    sweep["counters"] = ["hmtc", "slow.py:Slow"]
    expected = pigsim.stress(workers=1, **sweep)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp"}
    with distributed.LocalCluster(
        n_workers=0, processes=False, scheduler_kwargs={"dashboard": False}, **loopback
    ) as cluster:
        command = f"""-m distributed.cli.dask_worker {cluster.scheduler_address} --host 127.0.0.1
            --no-dashboard --dashboard-address 127.0.0.1:0 --no-nanny --nthreads 1 --name""".split()
        # The stuck one can finish nothing that it takes, so its trials must be run again.
        quiet = {"stderr": subprocess.DEVNULL, "cwd": "/"}
        stuck = start(*command, "stuck", pause_s=20, **quiet)
        start(*command, "sound", pause_s=0, **quiet)
        workers = cluster.scheduler.workers
        wait_until(lambda: len(workers) == 2)
        state = {worker.name: worker for worker in workers.values()}

        def finished_some():
            return any(
                each.all_durations for each in list(cluster.scheduler.task_prefixes.values())
            )

        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(pigsim.stress, scheduler=cluster.scheduler_address, **sweep)
            wait_until(lambda: (state["stuck"].processing and finished_some()) or running.done())
            assert not running.done()
            stuck.kill()
            assert running.result(PATIENCE_S) == expected


@pytest.mark.parametrize(
    "damage", [Path.mkdir, lambda path: path.write_bytes(b'{"fingerprint":"\xff"}')]
)
def test_a_sweep_outlives_a_progress_file_that_cannot_be_used(damage, monkeypatch):
    monkeypatch.setattr("pigsim.harness.sweep.progress._INTERVAL_S", 0)
    damage(Path("out.csv.progress"))
    assert pigsim.stress("paper/1", "hmtc", vary={"fps": [5]}, seeds=2, csv="out.csv").trials == 2


def test_a_sweep_of_a_log_starts_over_at_another_frame_size(monkeypatch):
    monkeypatch.setattr("pigsim.harness.sweep.progress._INTERVAL_S", 0)
    monkeypatch.setattr("pigsim.harness.sweep.progress.SweepProgress.remove", lambda _: None)
    Path("log.txt").write_text("1,1,10,10,20,20,1\n")
    resumed = []
    for height in (480, 480, 960):
        camera = {"line": (0, 99, 640, 99), "frame_size_px": (640, height), "fps": 25}
        log = pigsim.tallied_log("log.txt", 1, 0, **camera)
        options = {"csv": "out.csv", "on_resume": lambda *_, at=height: resumed.append(at)}
        pigsim.stress(log, "hmtc", vary={"counter.band": [0.1]}, **options)
    assert resumed == [480]


def test_a_counter_that_raises_is_reported_and_the_others_go_on(cli):
    counters = ("--counter", "mine.py:Band:fail_at_s=1", "--counter", "hmtc")
    arguments = ("--vary", "speed=0.5", "--seeds", 2, "--workers", 1, "--json", "out.json")
    done = cli("stress", *counters, *SHORT, *arguments)
    assert (done.status, "crashed in 2 trials" in done.out) == (1, True)
    failed, sound = json.loads(Path("out.json").read_text())["points"]
    assert (failed["failures"], sound["failures"], sound["forward"] > 0) == (2, 0, True)


def test_a_setting_that_changes_nothing_is_pointed_out(cli):
    axes = ("--vary", "miss_rate=0,0.5", "--vary", "density=3,5")
    done = cli("stress", "hard/id-switch", *axes, *SHORT, "--seeds", 1)
    assert "detector.miss_share changed no clip" in done.out
    assert "pigs_in_view changed no clip" not in done.out


def test_a_name_is_no_formula_in_the_csv(cli):
    shutil.copy("mine.py", "=sum.py")
    arguments = ("--vary", "density=3", "--seeds", 1, "--csv", "out.csv")
    assert cli("stress", "--counter", "=sum.py:Band", *SHORT, *arguments).status == 0
    assert "3,'=sum.py:Band," in Path("out.csv").read_text()


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("0.1:0.3:0.1", (0.1, 0.2, 0.3)),
        ("30:10:-10", (10, 20, 30)),
        (" 20, 5,5 ,1e1,", (5, 10.0, 20)),
        ("union,suppression", ("union", "suppression")),
    ],
)
def test_values_are_lists_or_ranges(text, values):
    assert axes_of({"Miss-Rate": text}) == {"detector.miss_share": values}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--vary", "herd.sped_m_s=1,2"], "Did you mean 'speed_m_s'"),
        (["--vary", "density=5:40"], "START:STOP:STEP"),
        (["--vary", "density=1:1000000000:1"], "at most 1,000"),
        (["--vary", "density=1:40:1", "--vary", "fps=1:40:1"], "this has 1,600"),
        (["--vary", "density=5,290"], "pigs_in_view"),
        (["--vary", "density=5", "--vary", "density=6"], "twice"),
        (["--vary", "counter.band=0.1"], "add --counter"),
        (["--vary", "fps=5,10", "--counter", "hmtc:supports.fps=30"], "fixed by"),
        (["--scheduler", "nonsense://"], "Give the address"),
        (["--accuracy", "150"], "accuracy"),
    ],
)
def test_bad_input_is_refused_before_any_trial(cli, arguments, message):
    done = cli("stress", *arguments)
    assert (done.status, message in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    ("scenario", "densities"),
    [(pigsim.Scenario(), range(5, 55, 5)), ("hard/low-camera", range(1, 11))],
)
def test_the_default_sweep_goes_as_far_as_the_corridor_holds(scenario, densities):
    swept = pigsim.stress(scenario, "hmtc", seeds=1, settings={"duration_s": 6})
    assert [row["herd.pigs_in_view"] for row in swept.rows()] == list(densities)


def test_a_higher_camera_keeps_its_lens_and_sees_more_of_as_crowded_a_floor():
    swept = pigsim.stress(counters="hmtc", vary={"height": "2,4"}, seeds=2, workers=1)
    low, high = swept.rows()
    assert high["view_m"] / low["view_m"] == pytest.approx((4 - 0.16) / (2 - 0.16), rel=0.01)
    assert high["mean_pigs_in_view"] > 1.5 * low["mean_pigs_in_view"]
    assert high["required"] == pytest.approx(low["required"], rel=0.3)
    zoomed = pigsim.stress(
        counters="hmtc",
        vary={"height": "2,4", "camera.view_m": "3"},
        settings={"duration_s": 2, "camera.fov_deg": 80},
        seeds=1,
    )
    assert [row["view_m"] for row in zoomed.rows()] == [3, 3]


@pytest.mark.parametrize(
    ("vary", "ruled_out", "reason"),
    [
        ("lens=25,90", {"camera.fov_deg": 25}, "does not reach from wall to wall"),
        ("camera.side_tilt_deg=0,50", {"camera.side_tilt_deg": 50}, "near wall hides"),
        ("line=0.03,0.5", {"gate.position": 0.03}, "within half a pig of the line"),
    ],
)
def test_a_camera_that_cannot_count_is_ruled_out_and_not_scored(cli, vary, ruled_out, reason):
    options = ("stress", "--counter", "hmtc", "--seeds", "1", *SHORT, "--vary")
    done = cli(*options, vary, "--json", "sweep.json")
    assert (done.status, "Ruled out" in done.out) == (0, True)
    result = json.loads(Path("sweep.json").read_text())
    ((point, why),) = (each.values() for each in result["ruled_out"])
    assert (point, reason in why, len(result["points"])) == (ruled_out, True, 1)
    ((key, value),) = ruled_out.items()
    assert cli(*options, f"{key}={value}").status == 2
