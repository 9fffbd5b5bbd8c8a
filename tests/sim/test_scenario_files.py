import re
from pathlib import Path

import msgspec
import numpy as np
import pytest

from pigsim.counting.errors import InputError
from pigsim.sim import scenario as schema
from pigsim.sim.catalogue import (
    built_in_names,
    load_scenario,
    load_scenarios,
    save_scenario,
    suite_names,
)
from pigsim.sim.scenario import Herd, Oscillate, Scenario, ScriptedPig, Turn, Walk
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import simulate

MANUAL = (Path(__file__).parents[2] / "docs" / "scenarios.md").read_text(encoding="utf-8")


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "mine.toml"
        path.write_bytes(text.encode(encoding))
        return path

    return save


def test_a_scenario_is_named_after_its_file_and_keeps_the_defaults(saved):
    text = "\ufeffversion = 1\r\n[herd]\r\nspeed_m_s = 1\r\n"
    assert load_scenarios(saved(text)) == [Scenario("mine", herd=Herd(speed_m_s=1.0))]


def test_keys_and_choices_may_be_in_any_case(saved):
    text = 'Version = 1\nNAME = "Barn A"\n[[Pigs]]\nID = 1\nDirection = "Backward"\n'
    assert load_scenario(saved(text)) == Scenario("Barn A", pigs=(ScriptedPig(1, 0, "backward"),))
    with pytest.raises(InputError, match="id is given twice"):
        load_scenario(saved(text + "id = 2"))


def test_scenarios_survive_being_saved(tmp_path):
    pig = ScriptedPig(4, start_m=0.1 + 0.2, actions=(Walk(1.0), Oscillate(0.1), Turn()))
    scripted = with_settings(Scenario('a "猪"\n', pigs=(pig,)), {"handler": {}, "faults": {}})
    for scenario in [scripted, *load_scenarios("paper"), *load_scenarios("scoring")]:
        save_scenario(scenario, tmp_path / "saved.toml")
        assert load_scenario(tmp_path / "saved.toml") == scenario


def test_built_in_names_and_suites():
    assert {"paper", "herded", "hard", "scoring", "development"} <= set(suite_names())
    assert [each.name for each in load_scenarios("paper")] == [f"paper/{n}" for n in range(1, 10)]
    assert all(load_scenario(name).name == name for name in built_in_names())


def test_vary_reaches_an_entry_of_a_list(saved):
    text = """version = 1
    corridor.bends = [{ at_m = 1, angle_deg = 10 }, { at_m = 3, angle_deg = 20 }]
    vary.corridor.bends.1.angle_deg = [30, 40]
    """
    bends = [each.corridor.bends for each in load_scenarios(saved(text))]
    assert [[bend.angle_deg for bend in each] for each in bends] == [[10, 30], [10, 40]]


def test_variants_and_vary_combine(saved):
    suite = load_scenarios(
        saved("""version = 1
        herd = { weight_kg = 30, speed_m_s = 2 }
        vary = { "camera.fps" = [5, 10] }
        [[variants]]
        name = "slow"
        herd.speed_m_s = 0.5
        [[variants]]
        name = "fast"
        """)
    )
    assert [(each.name, each.herd.speed_m_s, each.camera.fps) for each in suite] == [
        ("mine/slow-1", 0.5, 5),
        ("mine/slow-2", 0.5, 10),
        ("mine/fast-1", 2, 5),
        ("mine/fast-2", 2, 10),
    ]
    assert {each.herd.weight_kg for each in suite} == {30}
    assert len({each.stream for each in suite}) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[herd]\nsped_m_s = 1", r"herd: unknown key 'sped_m_s'. Did you mean 'speed_m_s'"),
        ("fps = 10", "unknown key 'fps'. It belongs under camera"),
        ("[camera]\nduration_s = 5", "camera: .* It belongs at the top level"),
        ('pigs = [{ id = 1, actions = [{ do = "wait", to_m = 1 }] }]', "Choose from: for_s"),
        ("[pigs]\nid = 1", "pigs: Expected a list, got a section"),
        pytest.param(f"duration_s = {'9' * 5000}", "(not valid TOML|out of range)", id="digits"),
        ("[herd]\nspeed_m_s = -1", r"herd.speed_m_s: .*>= 0.01"),
        ("[herd]\nspeed_m_s = nan", "herd.speed_m_s: must be a finite"),
        ("[herd]\nspeed_m_s = 1,2", r"not valid TOML.*line 3"),
        ("duration_s = 1e9", "duration_s: .*<= 14400"),
        ("camera.width_px = 100000", "camera.width_px: .*<= 32768"),
        ('detector.misses = "often"', "must be one of: bursts, occlusion"),
        ('pigs = [{ id = 1, actions = [{ do = "fly" }] }]', r"pigs\[0\].actions\[0\].do: "),
        ("pigs = [{ id = 1 }, { id = 1 }]", "two share an id"),
        ("pigs = [{ id = 1, enter_s = 1, start_m = 0 }]", r"pigs\[0\]: a pig with start_m"),
        ("pigs = [{ id = 1, enter_s = 31 }]", "pig 1 enters at 31 s"),
        ('pigs = [{ id = 1 }]\nfaults.placed = [{ kind = "gap", pig = 2 }]', "no pig 2"),
        ("[handler]", "set herd.pigs"),
        ("herd.pigs = 3\ntotals.forward = 3", "Remove herd.pigs"),
        ("herd.pigs_in_view = 3\ntotals.forward = 3", "would change nothing"),
        ("duration_s = 2\ntotals.forward = 90", "not reached in 20 takes"),
        ("gate.position = 0.05", "within half a pig of the line.* gate.position"),
        ("gate.position = 0.001", "gate: .*too near the edge"),
        ("camera.offset_m = 4", "corridor out of view"),
        ("herd.pigs_in_view = 100", r"at most 95\.5 such pigs fit"),
        ("duration_s = 14400\ncamera.fps = 240", "more than 10,000,000 boxes"),
        ("corridor.width_m = 0.2\nherd.weight_kg = 30", "the largest pig needs"),
        ("corridor.funnels = [{ at_m = 1, width_m = 2 }]", r"funnels\[0\].width_m"),
        ("corridor.funnels = [{ at_m = 1, width_m = 0.5, taper_m = 0.2 }]", "too abrupt"),
        (f"corridor.bends = [{'{ at_m = 1, angle_deg = 90 },' * 4}]", "run into itself"),
        ('variants = [{ name = "a" }, { name = "a" }]', "two variants are named 'a'"),
        ('variants = [{ name = "a", herd.pigs = -1 }]', r"\(a\): herd.pigs"),
        ("variants = 3", "variants: Expected a list, got a whole number"),
        ("vary.herd.pigs = 3", "vary.herd.pigs: give a list"),
        (f"vary = {{ stream = {[*range(40)]}, herd.pigs = {[*range(40)]} }}", "at most 1000"),
    ],
)
def test_a_bad_file_is_refused_with_the_place_and_the_fix(saved, text, message):
    with pytest.raises(InputError, match=rf"mine.*{message}"):
        simulate(load_scenarios(saved(f"version = 1\n{text}"))[0], 0)


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        ("", "utf-8", "needs the line `version = 1`"),
        ("version = 2\nnew_key = 1", "utf-8", "version 2.*Upgrade"),
        ("version = 1", "utf-16", "not UTF-8"),
        ("#" * 2_000_001, "utf-8", "at most 2,000,000 bytes"),
    ],
    ids=["no version", "newer", "utf-16", "huge"],
)
def test_a_file_of_another_kind_is_refused(saved, text, encoding, message):
    with pytest.raises(InputError, match=message):
        load_scenarios(saved(text, encoding))


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("papr", "Did you mean 'paper'"),
        ("hard/jamm", "Did you mean 'hard/jam'"),
        ("jam", "Did you mean 'hard/jam'"),
        ("zzz", "The suites are: .*herded"),
        ("missing.toml", "cannot be read"),
        ("paper", "suite of 9"),
    ],
)
def test_a_wrong_name_gets_a_hint(name, message):
    with pytest.raises(InputError, match=message):
        load_scenario(name)


def test_settings_change_by_dotted_key():
    changes = {"corridor.funnels.0.at_m": "1.5", "faults.swaps": np.float32(0.5), "herd.pigs": 3}
    changed = with_settings(load_scenario("hard/jam"), changes)
    assert (changed.corridor.funnels[0].at_m, changed.faults.swaps) == (1.5, 0.5)
    assert changed.herd == Herd(pigs=3, pigs_in_view=24)
    for key in ("corridor.funnels.1.at_m", "duration_s.x", "heard.pigs", "herd.", "camera.fps"):
        with pytest.raises(InputError, match="hard/jam"):
            with_settings(changed, {key: 0})


def test_a_scenario_built_in_python_is_checked_too():
    with pytest.raises(InputError, match=r"herd\.speed_m_s"):
        simulate(Scenario(herd=Herd(speed_m_s=0)), 0)
    assert simulate(Scenario(pigs=[ScriptedPig(1, actions=[Walk(1)])]), 0).truth.forward == 1


def test_the_manuals_examples_run(saved):
    examples = re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)
    assert len(examples) >= 3
    for example in examples:
        assert simulate(load_scenarios(saved(example))[0], 0).truth.forward > 0


def test_the_manual_names_every_key():
    for model in vars(schema).values():
        if isinstance(model, type) and issubclass(model, msgspec.Struct):
            for field in model.__struct_fields__:
                assert re.search(rf"`[\[\w.]*\b{field}\b", MANUAL), f"{model.__name__}.{field}"
