"""The files that a run of trials reads, which no output may replace."""

import os
from collections.abc import Iterable

from pigsim.api.field_logs import files_read
from pigsim.api.stages import Stage, as_list, stage_files
from pigsim.counting.files import AnyPath


def inputs_of(inputs: object, stages: Iterable[Stage | None]) -> list[AnyPath]:
    """`inputs` are scenarios, logs or cases, as the user named them."""
    named = [each for each in as_list(inputs) if isinstance(each, str | os.PathLike)]
    return list(filter(os.path.isfile, [*files_read(named), *stage_files(*stages)]))
