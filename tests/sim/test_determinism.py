import hashlib
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pigsim.sim.arithmetic import fractional_power, unit_vector
from pigsim.sim.randomness import bell, stream_of, substream, uniforms
from pigsim.sim.scenario import Scenario
from pigsim.sim.scenario_values import with_settings
from pigsim.sim.simulate import SIMULATOR_VERSION, simulate

# Short, but between them they reach every kernel.
TRIALS = {
    "jam": {
        "duration_s": 5,
        "corridor.funnels": [{"at_m": 0.1, "width_m": 0.3}],
        "corridor.bends": [{"at_m": 0.6, "angle_deg": 40}],
        "camera": {"view_m": 1.6, "flow_deg": 33, "fps": 25, "drops_per_min": 30},
        "herd": {"pigs_in_view": 10, "speed_m_s": 1.3, "quickening": 0.2},
        "behaviour": {"climbing": 1, "pushiness": 1, "waves": [{"at_s": 3.5}]},
        "detector": {"drifts": "heavy-tailed", "phantoms": "wandering", "phantoms_in_view": 1},
    },
    "driven": {
        "duration_s": 6,
        "herd": {"pigs": 3, "weight_kg": 50, "speed_m_s": 1.4},
        "behaviour": {"baulk_share": 0.5, "oscillate_share": 0.5, "holdups_per_min": 20},
        "handler": {"group_pigs": 3, "fetch_s": 0},
        "pigs": [
            {"id": 4, "start_m": -0.6, "actions": [{"do": "walk", "to_m": 0.6}, {"do": "turn"}]}
        ],
        "faults": dict.fromkeys(
            ["switches", "swaps", "fragments", "duplicates", "jumps", "drops"], 1
        ),
    },
    "directed": {"duration_s": 9, "camera.fps": 7, "totals": {"forward": 3, "backward": 1}},
}
# If these change on purpose, raise SIMULATOR_VERSION: users' baselines depend on it.
FINGERPRINTS = {2: "81f3384da6eb d41c4b6b0f34 5634a2d59dcf"}


def fingerprints():
    found = []
    for name, settings in TRIALS.items():
        clip = simulate(with_settings(Scenario(name), settings), 11, appearance=name == "directed")
        columns = [clip.bodies.centre_px, clip.bodies.lift, clip.truth.time_s, clip.truth.kind]
        columns += [clip.observed_pig, getattr(clip.observed, "appearance", b"")]
        digest = hashlib.sha256(clip.input_hash().encode() + b"".join(map(bytes, columns)))
        found.append(digest.hexdigest()[:12])
    return " ".join(found)


def test_trials_are_those_of_this_simulator_version():
    assert fingerprints() == FINGERPRINTS[SIMULATOR_VERSION]


def test_uncompiled_kernels_give_the_same_trials():
    finished = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", __file__],
        env=os.environ | {"NUMBA_DISABLE_JIT": "1"},
        capture_output=True,
        text=True,
    )
    assert finished.stdout.strip() == FINGERPRINTS[SIMULATOR_VERSION], finished.stderr


def test_the_seed_and_stream_decide_a_clip_and_the_name_does_not():
    def clip_hash(seed, **settings):
        return simulate(Scenario(duration_s=3, **settings), seed).input_hash()

    assert clip_hash(1) == clip_hash(np.int64(1), name="other")
    assert len({clip_hash(1), clip_hash(-1), clip_hash(2**80), clip_hash(1, stream=1)}) == 4


def test_random_numbers_are_even_and_streams_unrelated():
    stream = stream_of(0)
    columns = np.hstack([uniforms(substream(stream, label), 50_000, 2) for label in (1, 2)])
    counts, _ = np.histogram(columns, 20, (0, 1))
    assert counts == pytest.approx(10_000, rel=0.04)
    assert np.corrcoef(columns.T) == pytest.approx(np.eye(4), abs=0.02)
    bells = np.array([bell(stream, counter) for counter in range(20_000)])
    assert (bells.mean(), bells.std()) == pytest.approx((0, 1), abs=0.025)


@given(st.floats(-720, 720), st.floats(0.1, 1000), st.floats(0, 0.99))
def test_portable_arithmetic_agrees_with_the_math_library(angle_deg, base, exponent):
    radians = np.radians(angle_deg)
    assert unit_vector(angle_deg) == pytest.approx((np.cos(radians), np.sin(radians)), abs=1e-13)
    assert fractional_power(base, exponent) == pytest.approx(base**exponent, rel=1e-6)


if __name__ == "__main__":
    print(fingerprints())
