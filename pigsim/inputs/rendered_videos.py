"""Rendered clips, kept between runs, since drawing one takes longer than counting it."""

import hashlib
import os
import shutil
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from pigsim.counting.cache_folder import cache_folder
from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath, replacing
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.harness.trials.parallel import Progress
from pigsim.harness.trials.trial import ClipSource
from pigsim.outputs import kinds
from pigsim.sim import render
from pigsim.sim.clip import Clip
from pigsim.sim.render.corridor import Renderer
from pigsim.sim.render.look import choose_look
from pigsim.sim.scenario import Scenario
from pigsim.sim.simulate import SIMULATOR_VERSION

MAX_CACHE_BYTES = 4_000_000_000


def write_rendered(
    clip: Clip, renderer: Renderer, path: AnyPath, progress: Progress | None = None
) -> None:
    assert clip.bodies is not None
    with video_writer(
        path,
        renderer.size,
        clip.gate.fps,
        preset="superfast",
        crf=24,
        comment=kinds.RENDERED_VIDEO.mark,
    ) as add:
        for position, time_s in enumerate(clip.bodies.frames.time_s.tolist()):
            add(renderer.frame(position), time_s)
            if progress is not None:
                progress(position + 1, len(renderer))


def pictures_hash(clip: Clip, look: Mapping[str, Any]) -> str:
    """Of what a clip's video shows. Its bytes would differ from one encoder to another."""
    assert clip.perfect is not None
    about = clip.seed, clip.gate, sorted((key, str(look[key])) for key in look), _renderer_hash()
    digest = hashlib.sha256(repr(about).encode())
    digest.update(clip.perfect.frames.time_s.data)
    digest.update(clip.perfect.xyxy_px.data)
    return digest.hexdigest()[:16]


def place_video(source: ClipSource, clip: Clip, look: Mapping[str, Any], path: Path) -> None:
    """Put the clip's video at `path`. It is a copy, since a user's program may change it."""
    scene = source if isinstance(source, Scenario) else None
    key = repr([pictures_hash(clip, look), scene, SIMULATOR_VERSION])
    kept = cache_folder("videos") / f"{hashlib.sha256(key.encode()).hexdigest()[:32]}.mp4"
    if kept.is_file():
        with replacing(path) as partial:
            shutil.copyfile(kept, partial)
        with suppress(OSError):
            os.utime(kept)
        return
    write_rendered(clip, Renderer(clip, look=choose_look(clip.seed, look)), path)
    with suppress(InputError, OSError):  # a cache that cannot be written costs only time
        with replacing(kept) as partial:
            shutil.copyfile(path, partial)
        _make_room(kept.parent)


def _make_room(folder: Path) -> None:
    """Remove the videos that have gone unused for longest."""
    total = 0
    for video in sorted(folder.glob("*.mp4"), key=lambda each: -each.stat().st_mtime):
        if (total := total + video.stat().st_size) > MAX_CACHE_BYTES:
            video.unlink()


@cache
def _renderer_hash() -> str:
    files = sorted(Path(render.__path__[0]).glob("*.py"))
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()
