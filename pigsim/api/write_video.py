"""`pigsim.write_video`."""

from collections.abc import Callable

from pigsim.counting.files import AnyPath
from pigsim.edge.outputs.video_writer import video_writer
from pigsim.outputs import kinds
from pigsim.outputs.guard import check_outputs
from pigsim.sim.clip import Clip
from pigsim.sim.render.corridor import Renderer
from pigsim.sim.render.cutouts import NO_PHOTOS, RealPictures
from pigsim.sim.render.layers import Size
from pigsim.sim.render.look import Look


def write_video(
    clip: Clip,
    path: AnyPath,
    *,
    look: Look | None = None,
    size: Size | None = None,
    photos: RealPictures = NO_PHOTOS,
    progress: Callable[[int, int], None] | None = None,
    force: bool = False,
) -> None:
    """Render `clip` as H.264, whole or not at all. `progress` gets frames done and frames in all.

    See `Renderer` for `look`, `size` and `photos`. `force` lets it replace any other video.
    """
    check_outputs((), kinds.RENDERED_VIDEO.at(path), force=force)
    renderer = Renderer(clip, look=look, size=size, photos=photos)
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
