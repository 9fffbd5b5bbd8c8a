import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import plain_counters
import pytest

BASELINE = Path("pigsim-baseline.json")
SCENE = 'version = 1\nname = "{}"\nduration_s = 8\n'
MINE = ("--counter", "mine.py:Band")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(plain_counters.__file__, "mine.py")
    Path("scene.toml").write_text(SCENE.format("scene"))


@pytest.fixture
def check(cli):
    return lambda *arguments: cli("check", "--workers", 1, *arguments)


def edit_baseline(change):
    values = json.loads(BASELINE.read_text())
    change(values)
    BASELINE.write_text(json.dumps(values))


def test_an_unchanged_counter_passes_at_any_worker_count(cli):
    for counter in ("hmtc", "mine.py:Band"):
        arguments = ("check", "hard/jam", "scene.toml", "--counter", counter, "--seeds", 3)
        assert cli(*arguments, "--set", "duration_s=10", "--update", "--workers", 1).status == 0
        written = BASELINE.read_bytes()
        done = cli("check", "--counter", counter, "--workers", 2, "--json", "-")
        assert done.status == 0
        assert [each["status"] for each in json.loads(done.out)["findings"]] == ["same", "same"]
        assert BASELINE.read_bytes() == written


@pytest.mark.parametrize("band", [0.2, 0], ids=["with a band", "with none"])
def test_losing_one_crossing_in_200_fails_and_names_scenario_and_seed(check, band):
    """At this seed no event is optional, so none can make up for the lost one."""
    counter = f"mine.py:Band:band={band}"
    assert (
        check("long/easy", "--counter", counter, "--seeds", 1, "--seed", 9, "--update").status == 0
    )
    outputs = ("--junit", "out.xml", "--markdown", "out.md", "--json", "out.json")
    done = check("--counter", f"{counter}:lose_every=200", *outputs)
    assert done.status == 1
    assert "1 of 1 scenario got worse" in done.out
    result = json.loads(Path("out.json").read_text())
    (finding,) = result["findings"]
    assert (finding["scenario"], finding["seeds"]) == ("long/easy", [9])
    assert finding["errors"] == {"before": 0, "now": 1}
    assert [(each["kind"], each["stage"]) for each in result["miscounts"]] == [
        ("missed", "counter")
    ]
    failure = ElementTree.parse("out.xml").find("*/testcase[@name='long/easy']/failure")
    assert "seed 9" in failure.get("message")
    assert "| long/easy | worse |" in Path("out.md").read_text()


CROWD = ("hard/low-frame-rate", "--seeds", 1, "--set", "duration_s=20")


def test_new_miscounts_come_first_and_only_what_changed_is_blamed(check):
    check(*CROWD, *MINE, "--update")
    ((accepted,),) = (
        record["counters"].values()
        for record in json.loads(BASELINE.read_text())["scenarios"].values()
    )
    done = check("--counter", "mine.py:Band:band=0.45", "--json", "out.json")
    miscounts = json.loads(Path("out.json").read_text())["miscounts"]
    new = [each for each in miscounts if each["is_new"]]
    assert miscounts[: len(new)] == new
    assert len(miscounts) - len(new) == accepted["miscounts"][0] > 0
    assert {each["stage"] for each in new} == {"counter"}
    assert done.out.index("New miscounts") < done.out.index("old miscounts")
    assert "detector" not in done.out

    done = check(*MINE, "--tracker", "mine.py:Forgetful", "--json", "-")
    assert {each["stage"] for each in json.loads(done.out)["miscounts"] if each["is_new"]} == {
        "tracker"
    }


def test_a_first_version_baseline_says_that_it_cannot_tell_new_from_old(check):
    check(*CROWD, *MINE, "--update")

    def to_version_1(values):
        values["version"] = 1
        accepted = values["scenarios"][CROWD[0]]["counters"]["mine.py:Band"]
        del accepted["moments"], accepted["tracks"]

    edit_baseline(to_version_1)
    assert check(*MINE).status == 0
    done = check("--counter", "mine.py:Band:band=0.45")
    assert (done.status, "may be new or old" in done.out, "detector" in done.out) == (
        1,
        True,
        False,
    )


def test_every_scenario_that_got_worse_is_listed(check):
    names = [f"scene-{number:02}" for number in range(30)]
    variants = "".join(f'[[variants]]\nname = "{name}"\n' for name in names)
    Path("many.toml").write_text(f"version = 1\nduration_s = 4\ncamera.fps = 10\n{variants}")
    check("many.toml", *MINE, "--seeds", 1, "--update")
    done = check("--counter", "mine.py:Band:lose_every=1")
    assert all(name in done.out for name in names)


def test_a_loss_that_cancels_an_overcount_still_fails(check):
    check("scene.toml", *MINE, "--update")
    done = check("--counter", "mine.py:Band:lose_every=5", "--update")
    assert done.status == 0

    def pretend_totals_were_as_bad(values):
        (accepted,) = values["scenarios"]["scene"]["counters"].values()
        accepted["miscounts"] = [0] * 5

    edit_baseline(pretend_totals_were_as_bad)
    assert check("--counter", "mine.py:Band:lose_every=5").status == 1


def test_the_allowance_is_a_number_or_a_share(check):
    check("scene.toml", *MINE, "--update")
    worse = ("--counter", "mine.py:Band:lose_every=5")
    (finding,) = json.loads(check(*worse, "--json", "-").out)["findings"]
    rise = max(finding[key]["now"] - finding[key]["before"] for key in ("errors", "miscounts"))
    assert check(*worse, "--allow", rise).status == 0
    assert check(*worse, "--allow", rise - 1).status == 1
    assert check(*worse, "--allow", "50%").status == 0
    assert check(*worse, "--allow", "1%").status == 1


def test_a_gain_passes_and_update_keeps_it(check):
    check("scene.toml", "--counter", "mine.py:Band:lose_every=3", "--update")
    done = check(*MINE)
    assert (done.status, "better" in done.out) == (0, True)
    check(*MINE, "--update")
    assert check("--counter", "mine.py:Band:lose_every=3").status == 1


def test_another_simulator_version_is_reported_as_such(check):
    check("scene.toml", *MINE, "--update")
    edit_baseline(lambda values: values.update(simulator=0))
    done = check("--counter", "mine.py:Band:lose_every=2", "--junit", "out.xml")
    assert done.status == 2
    assert "simulator version 0" in done.out
    assert "not a regression" in done.out
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert (suite.get("failures"), suite.get("skipped")) == ("0", "1")


@pytest.mark.parametrize(
    ("scene", "reason"),
    [
        (SCENE.format("scene") + "herd.pigs_in_view = 4\n", "its input has changed"),
        (SCENE.format("renamed"), "no longer exists: scene"),
    ],
)
def test_a_changed_scenario_neither_passes_nor_is_a_regression(check, scene, reason):
    check("scene.toml", "--update")
    Path("scene.toml").write_text(scene)
    done = check()
    assert (done.status, reason in done.out) == (2, True)


def test_a_baseline_never_runs_code(check):
    check("scene.toml", "--update")
    Path("evil.py").write_text("open('ran', 'w').close()\n")
    for name in ("evil.py:X", "evil:X", "run:touch ran"):
        for role in ("counters", "trackers"):
            check("scene.toml", "--counter", "hmtc", "--tracker", "bytetrack", "--update")
            edit_baseline(lambda values: values["plan"].update({role: [name]}))  # noqa: B023
            done = check()
            assert (done.status, "never runs code" in done.err) == (2, True)
    assert not Path("ran").exists()


def test_a_counter_that_raises_fails_and_cannot_be_accepted(check):
    check("scene.toml", *MINE, "--update")
    written = BASELINE.read_bytes()
    done = check("--counter", "mine.py:Band:fail_at_s=1", "--update", "--junit", "out.xml")
    assert (done.status, ".case.json" in done.out) == (1, True)
    assert ("crashed in 5 of 5 trials" in done.out, "%" in done.out) == (True, False)
    assert BASELINE.read_bytes() == written
    assert "planted <b>fault</b>" in ElementTree.parse("out.xml").find("*/*/error").text


def test_paths_start_from_the_baselines_folder(check, cli, monkeypatch):
    cli("simulate", "scene.toml", "--out", "labelled")
    check("scene.toml", "labelled", "--baseline", "ci/base.json", "--update")
    monkeypatch.chdir("ci")
    done = check("--baseline", "base.json", "--json", "-")
    assert [each["status"] for each in json.loads(done.out)["findings"]] == ["same", "same"]


def test_names_stay_text(check):
    name = 'a|b <i>&amp; [x](http://y) \\" ]'
    Path("scene.toml").write_text(SCENE.format(name))
    check("scene.toml", *MINE, "--update")
    check("--counter", "mine.py:Band:lose_every=2", "--junit", "out.xml", "--markdown", "out.md")
    typed = name.replace("\\", "")
    assert ElementTree.parse("out.xml").find("*/testcase").get("name") == typed
    assert r'| a\|b \<i\>\&amp; \[x\](http\://y) " \] | worse' in Path("out.md").read_text()


def test_a_baseline_saved_on_windows_is_read(check):
    check("scene.toml", "--update")
    BASELINE.write_text(BASELINE.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert check().status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--baseline", "none.json"], "Add --update"),
        (["--seeds", 2], "only the same seeds"),
        (["--allow", "-1"], "--allow"),
        (["--baseline", "mine.py", "--update"], "is Python code"),
        (["--json", BASELINE], "also an input"),
        (["--junit", "scene.toml"], "also an input"),
        ([*MINE, "--markdown", "mine.py"], "also an input"),
    ],
)
def test_bad_input_is_refused_and_loses_nothing(check, arguments, message):
    check("scene.toml", "--update")
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    done = check(*arguments)
    assert (done.status, message in done.err) == (2, True)
    assert before == {path: path.read_bytes() for path in Path().glob("*.*")}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda values: values.update(version=99), "Upgrade pigsim"),
        (lambda values: values["scenarios"]["scene"]["inputs"].pop(), "as many errors"),
        (lambda values: values["plan"].update(seeds="many"), "plan.seeds"),
    ],
)
def test_a_damaged_baseline_names_its_fault(check, change, message):
    check("scene.toml", "--update")
    edit_baseline(change)
    done = check()
    assert (done.status, message in done.err) == (2, True)
