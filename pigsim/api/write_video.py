"""`pigsim.write_video`."""

from collections.abc import Callable

from pigsim.counting.files import AnyPath
from pigsim.inputs.rendered_videos import write_rendered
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
    write_rendered(clip, Renderer(clip, look=look, size=size, photos=photos), path, progress)
