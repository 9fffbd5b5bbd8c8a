"""`pigsim.preview`."""

from pathlib import Path

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import Gate, GateSpec, Line
from pigsim.counting.registry import DEFAULT_COUNTER
from pigsim.counting.tables import NO_ID
from pigsim.edge.framing import WHOLE, corridor_of
from pigsim.edge.outputs.drawing import Painter
from pigsim.edge.settings import VideoSettings
from pigsim.edge.sources.photos import write_image
from pigsim.inputs.opening import opened, refuse_unused
from pigsim.inputs.sources import resolve_pictures
from pigsim.inputs.stages import StageName, counter_factory
from pigsim.outputs.guard import check_outputs
from pigsim.outputs.kinds import PREVIEW

_SHOWN_SCORE = 0.5


def preview(
    source: AnyPath,
    out: AnyPath,
    line: Line | None = None,
    *,
    counter: StageName = DEFAULT_COUNTER,
    frame_size_px: tuple[int, int] | None = None,
    fps: float | None = None,
    video: VideoSettings | None = None,
    force: bool = False,
) -> Gate:
    """Draw the line, the counter's zones, the forward arrow and the pigs on the first frame.

    The picture has the source's size, so positions read off it can be given as the line.
    """
    video, suffix = video or VideoSettings(), Path(out).suffix.lower()
    if suffix not in (".png", ".jpg", ".jpeg"):
        raise InputError(f"{out}: a preview's name must end in .png or .jpg.")
    named = resolve_pictures(source)
    check_outputs([*named.files, video.model], PREVIEW.at(out), force=force)
    detector = video.detector
    spec = GateSpec(line, frame_size_px, fps)
    with opened(named, video, spec) as (
        pictures,
        gate,
    ):
        refuse_unused(pictures, spec, video)
        first, as_video = pictures.first, not pictures.is_photos
    region = corridor_of(gate).region if video.crop else WHOLE
    framing = detector.framing(pictures.shown_size_px(first), region, as_video=as_video)
    output = detector.infer(framing.input_of(first, detector.info.padding_grey))
    boxes = detector.boxes(output, framing, first.size_px, as_video=as_video)
    shown = boxes.xyxy_px[boxes.score >= _SHOWN_SCORE]
    painter = Painter(counter_factory(counter)(gate).zone_edges_px, gate, framing, first.size_px)
    caption = "{}x{}   {}".format(*first.size_px, gate)
    image = painter.paint(first, shown, [NO_ID] * len(shown), caption)
    write_image(out, image, comment=PREVIEW.mark)
    return gate
