"""The figures of docs/certainty.md: how often a count's `uncertain` is wrong.

python benchmarks/certainty.py [--seed N] [--cases N] [--only videos|logs]

It counts CASES sound recordings, and faulty ones until CASES of those have a wrong count. Half of
each are rendered videos, and half are box files. Each is counted by `pigsim.count`, with defaults.
"""

import argparse
import itertools
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
from certainty_cases import logs, videos

import pigsim
from pigsim.harness.scoring.score import score_totals

VIDEO = pigsim.VideoSettings()


def count_video(footage, folder, random):
    footage.write(folder / "clip.mp4", random)
    return pigsim.count(folder / "clip.mp4", tuple(map(float, footage.line)), video=VIDEO)


def count_log(log, folder, random):
    log.write(folder)
    return pigsim.count(folder, tuple(map(float, log.line)))


KINDS = {
    "videos": (videos.filmed, videos.HARMLESS, videos.FAULTS, count_video),
    "logs": (logs.logged, logs.HARMLESS, logs.FAULTS, count_log),
}


def judge(change, original, count, seed):
    """Whether the count is wrong, and why it is uncertain or refused."""
    random = np.random.default_rng([seed, *change.__name__.encode()])
    recording = change(original, random)
    with tempfile.TemporaryDirectory() as folder:
        try:
            result = count(recording, Path(folder), random)
        except pigsim.InputError as error:
            return None, [f"refused: {error}"]
    if recording.clip is None:
        is_wrong = len(result.events) > 0
    else:
        is_wrong = score_totals(recording.clip.truth, result.forward, result.backward).errors > 0
    causes = {*(gap.reason for gap in result.gaps), *result.warnings}
    assert result.uncertain == bool(causes)
    return is_wrong, sorted(causes)


def measure(kind, first_seed, cases):
    make, harmless, faults, count = KINDS[kind]
    sound, tried, wrong, missed = Counter(), Counter(), Counter(), Counter()
    for seed in itertools.count(first_seed):
        if min(sound["all"], wrong.total()) >= cases:
            break
        original, random = make(seed), np.random.default_rng(seed)
        if sound["all"] < cases:
            change = random.choice(harmless)
            is_wrong, causes = judge(change, original, count, seed)
            sound.update(all=1, uncertain=bool(causes), wrong=bool(is_wrong))
            sound.update(both=bool(causes and is_wrong))
            if causes:
                print(f"  uncertain: {change.__name__} {seed}, wrong: {is_wrong}, {causes}")
        for fault in random.choice(faults, 2, replace=False):
            if wrong.total() < cases:
                is_wrong, causes = judge(fault, original, count, seed)
                tried[fault.__name__] += 1
                wrong[fault.__name__] += bool(is_wrong)
                if is_wrong and not causes:
                    missed[fault.__name__] += 1
                    print(f"  certain and wrong: {fault.__name__} {seed}", flush=True)
    print(f"sound {kind}: {sound['uncertain']} of {cases} uncertain")
    print(f"  {sound['wrong']} have a wrong count, of which {sound['both']} are uncertain")
    print(f"faulty {kind} with a wrong count: {missed.total()} of {cases} certain")
    for name in sorted(tried):
        print(f"  {name:22} {tried[name]:3} tried {wrong[name]:3} wrong {missed[name]:3} certain")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=50_000)
    parser.add_argument("--cases", type=int, default=200)
    parser.add_argument("--only", choices=KINDS)
    arguments = parser.parse_args()
    for kind in [arguments.only] if arguments.only else KINDS:
        measure(kind, arguments.seed, arguments.cases // 2)
