"""What the names of several sources say: their order, and which are missing."""

import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.gap import Gap
from pigsim.counting.io.file_names import files_between, form_of, in_name_order
from pigsim.counting.result import Count
from pigsim.edge.sources.addresses import without_password


def in_recorded_order(names: list[str]) -> list[str]:
    """A shell puts rec10 before rec2. Any other order is the user's own."""
    for path, times in Counter(map(os.path.realpath, names)).items():
        if times > 1:
            raise InputError(f"{without_password(path)} is given twice. Remove one.")
    by_letters = sorted(names, key=lambda name: [c for c in name.lower() if c.isalnum()])
    return in_name_order(names) if names in (sorted(names), by_letters) else names


def after_missing_files(counts: Iterable[Count]) -> list[Count]:
    """Those whose names skip a file of a recorder's series, each with that gap.

    An empty corridor on both sides of the hole would not show it.
    """
    between = [
        (last, count, files)
        for last, count in pairwise(counts)
        if (files := files_between(last.source, count.source, _duration_s(last))) is not None
    ]
    series = {form_of(c.source) for _, c, files in between if c.follows and abs(files) < 0.25}
    return [
        replace(count, gaps=(Gap(0.0, 0.0, f"a file is missing after {last.source}"), *count.gaps))
        for last, count, files in between
        if files > 0.75 and form_of(count.source) in series
    ]


def _duration_s(count: Count) -> float:
    return count.counted_until_s + 1 / count.gate.fps


def output_stems(names: list[str]) -> dict[str, str]:
    """What each source's outputs are called."""
    stems = [Path(name).stem.replace(".", "-") for name in names]
    if len({stem.lower() for stem in stems}) < len(stems):
        stems = [f"{number}-{stem}" for number, stem in enumerate(stems, 1)]
    return dict(zip(names, stems, strict=True))
