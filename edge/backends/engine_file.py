"""A TensorRT engine on disk: a length, that many bytes of JSON metadata, then the plan.

This is the layout of Ultralytics' engines too, so one reader loads both.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, reading, replacing

_LENGTH_BYTES = 4


def write_engine(path: AnyPath, metadata: Mapping[str, str], plan: bytes) -> None:
    header = json.dumps(dict(metadata)).encode()
    with replacing(path) as partial:
        partial.write_bytes(len(header).to_bytes(_LENGTH_BYTES, "little") + header + plan)


def read_engine(path: AnyPath) -> tuple[dict[str, Any], bytes]:
    """The metadata and the plan."""
    with reading(path):
        data = Path(path).read_bytes()
    plan_start = _LENGTH_BYTES + int.from_bytes(data[:_LENGTH_BYTES], "little")
    try:
        metadata = json.loads(data[_LENGTH_BYTES:plan_start]) if plan_start < len(data) else None
    except (ValueError, RecursionError):
        metadata = None
    if not isinstance(metadata, dict):
        raise InputError(
            f"{path}: the engine does not state its input size and classes. "
            "Build it with `pigsim export --format engine` or with Ultralytics."
        )
    return metadata, data[plan_start:]
