import contextlib
import os
import shlex
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from right_counters import BandCounter
from tiny_tracks import GATE, totals, tracks_of, walk, wandering

import pigsim
from pigsim.adapters import program
from pigsim.counting.errors import InputError, StageFailure
from pigsim.counting.supports import supports_of
from pigsim.inputs.stages import counter_factory, tracker_factory

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "counter.js"
NODE_COUNTER = f"run:node {shlex.quote(str(EXAMPLE))}"
ONE_PIG = tracks_of({1: walk(100, 700, step=100)})
HELLO = '{"protocol": 1, "supports": {"timeout_s": 0.5}}'

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")


@pytest.fixture(scope="module")
def script(tmp_path_factory):
    """Name a shell script that greets and starts, and then runs `body` for each further line."""
    path = tmp_path_factory.mktemp("programs") / "my counter.sh"

    def name(body, hello=HELLO):
        path.write_text(
            f"read line; echo '{hello}'\nread line; echo '{{}}'\n"
            f"while read -r line; do {body}\ndone\n"
        )
        return f"run:sh {shlex.quote(str(path))}"

    return name


@needs_node
def test_the_example_counts_as_the_same_method_does_in_python():
    tracks = wandering(3)
    assert totals(NODE_COUNTER, tracks) == totals(BandCounter, tracks) != (0, 0)
    assert totals(f"{NODE_COUNTER}:band=9", tracks) == (0, 0)


@needs_node
def test_the_example_passes_checks():
    checks = ["independent", "last-frame", "mirrored", "repeated-returns"]
    assert pigsim.verify(NODE_COUNTER, checks=checks).failed == []


def test_a_windows_path_keeps_its_backslashes(monkeypatch):
    monkeypatch.setattr(program, "sys", SimpleNamespace(platform="win32"))
    words = program.words_of(r'C:\tools\count.exe "D:\my pigs\\"x \\nas\#1', "")
    assert words == [r"C:\tools\count.exe", r"D:\my pigs\\x", r"\\nas\#1"]


def test_a_program_declares_what_it_supports(script):
    name = script("echo '{\"net\": -2}'", '{"protocol": 1, "supports": {"counts": "net"}}')
    assert supports_of(counter_factory(name)).counts == "net"
    assert totals(name, ONE_PIG) == (0, 2)


def test_a_program_may_be_a_tracker(script):
    name = script("""echo '{"track_id": [4], "xyxy_px": [[1, 2, 3, 4]]}'""")
    tracks = tracker_factory(name)(GATE).advance(ONE_PIG.as_detections())
    assert tracks.track_id.tolist() == [4] * len(ONE_PIG.frames)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("exit 3", "ended with status 3 and gave no answer, in frame 0"),
        ("echo starting up", "wrote 'starting up' in place of a JSON object"),
        ("""echo '{"error": "no licence"}'""", "reported the error 'no licence'"),
        ("""echo '{"in": 1}'""", "in place of two totals"),
        ("yes | tr -d '\\n'", "in place of a JSON object"),
        ("sleep 60", "hung in frame 0"),
    ],
)
def test_a_broken_program_is_a_failure_and_is_ended(script, body, message):
    counter = counter_factory(script(body))(GATE)
    with pytest.raises(StageFailure, match=message):
        counter.count(ONE_PIG)
    assert counter.wrapped._process.returncode is not None


@pytest.mark.parametrize("hello", ['{"protocol": 2}', "hello"])
def test_another_protocol_is_refused(script, hello):
    with pytest.raises(InputError, match="when greeted"):
        counter_factory(script("true", hello))


_VALUES = st.recursive(
    st.sampled_from(["0", "-1", "1e999", "1.5", "null", "true", '"a"', "9" * 30, "{}"]),
    lambda inner: st.lists(inner, max_size=4).map(lambda items: f"[{','.join(items)}]"),
)
_KEYS = st.sampled_from(["forward", "backward", "net", "track_id", "xyxy_px", "score"])


@given(st.dictionaries(_KEYS, _VALUES), st.sampled_from([counter_factory, tracker_factory]))
def test_no_answer_raises_anything_but_a_failure(script, answer, factory):
    text = ",".join(f'"{key}": {value}' for key, value in answer.items())
    stage = factory(script(f"echo '{{{text}}}'"))(GATE)
    needed = {"forward", "backward"} if factory is counter_factory else {"track_id", "xyxy_px"}
    with contextlib.suppress(StageFailure):
        stage.advance(ONE_PIG if factory is counter_factory else ONE_PIG.as_detections())
        assert needed <= answer.keys()


@given(st.integers(0, 70), st.integers(0, 3), st.binary(max_size=3))
def test_no_damage_to_the_bytes_raises_anything_but_a_failure(at, cut, noise):
    good = b'{"protocol":1,"supports":{"fps":30}}\n{}\n{"forward":1,"backward":0}\n'
    damaged = good[:at] + noise + good[at + cut :]
    octal = "".join(f"\\{byte:03o}" for byte in damaged)
    with pytest.raises((InputError, StageFailure)):  # at the latest, when its answers run out
        totals(f"run:printf '{octal}'", ONE_PIG)


def logging_program(folder, prelude=""):
    """A counter that notes its process at each clip, and how many have been started by then."""
    path = folder / "counter.sh"
    path.write_text(
        f'cd "$(dirname "$0")"; echo $$ >> started; {prelude}\n'
        "read line; echo '{\"protocol\": 1}'\nread line || exit\n"
        "echo $$ $(wc -l < started) >> clips; echo '{}'\n"
        """while read -r line; do echo '{"forward": 0, "backward": 0}'; done\n"""
    )
    return f"run:sh {shlex.quote(str(path))}"


def test_verify_starts_processes_ahead_and_gives_each_one_clip(tmp_path):
    assert pigsim.verify(logging_program(tmp_path), checks="no-crossing").passed
    clips = [line.split() for line in (tmp_path / "clips").read_text().splitlines()]
    assert len({process for process, _ in clips}) == len(clips) > 5
    assert int(clips[-1][1]) > len(clips) + 1
    for process in (tmp_path / "started").read_text().split():
        with pytest.raises(ProcessLookupError):
            os.kill(int(process), 0)


@pytest.mark.skipif(not shutil.which("flock"), reason="flock is not installed")
def test_a_program_that_allows_no_second_copy_is_started_in_turn(tmp_path):
    name = logging_program(tmp_path, "exec 9> lock; flock -n 9 || exit 1")
    assert pigsim.verify(name, checks="no-crossing").passed


@pytest.mark.skipif(not shutil.which("flock"), reason="flock is not installed")
def test_a_program_that_waits_for_its_other_copies_is_not_taken_to_hang(tmp_path):
    # The fifth and sixth processes wait together. The fifth is overtaken by the sixth, which keeps
    # the lock.
    prelude = '[ "$(sed -n 5p started)" = $$ ] && sleep 0.3; exec 9> lock; flock 9'
    name = logging_program(tmp_path, prelude) + ":supports.timeout_s=1"
    assert pigsim.verify(name, checks="no-crossing").passed
