"""`pigsim.review`."""

import time
from collections.abc import Callable, Sequence

from pigsim.counting.feed import StopTest, never
from pigsim.counting.files import AnyPath
from pigsim.counting.gate import GateSpec, Line
from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
from pigsim.counting.settings import as_list
from pigsim.edge.settings import VideoSettings
from pigsim.inputs.reviewed_videos import prepare_desk, resolve_videos
from pigsim.inputs.stages import StageName, stage_pair
from pigsim.outputs.guard import check_outputs
from pigsim.reviewing.desk import Desk
from pigsim.reviewing.marks_file import marks_path
from pigsim.reviewing.results import Reviewed
from pigsim.web.address import Address
from pigsim.web.review_routes import review_routes
from pigsim.web.server import serving


def review(
    videos: AnyPath | Sequence[AnyPath],
    line: Line | None = None,
    *,
    counter: StageName = DEFAULT_COUNTER,
    tracker: StageName = DEFAULT_TRACKER,
    fps: float | None = None,
    video: VideoSettings | None = None,
    host: str = "127.0.0.1",
    port: int = 0,
    on_serving: Callable[[str], object] = lambda url: None,
    progress: Callable[[int, int], None] | None = None,
    should_stop: StopTest = never,
) -> Reviewed:
    """Serve the page on which a person checks and corrects the count, until `should_stop`.

    `on_serving` gets the page's URL. Each video's boxes are found once, and kept beside it with
    the marks, which `compare`, `check`, `tune` and `calibrate` take as truth. The other arguments
    are those of `count`. A video that cannot be read does not stop the rest.
    """
    named, stages = resolve_videos(as_list(videos)), stage_pair(counter, tracker)
    video, spec = video or VideoSettings(), GateSpec(line, None, fps)
    read = (file for each in named for file in (*each.files, marks_path(each.path)))
    check_outputs([*read, *stages.files, video.model])
    desk = Desk([each.path for each in named], stages, line)
    with serving(review_routes(desk), Address(host, port)) as url:
        on_serving(url)
        prepare_desk(desk, named, video, spec, should_stop, progress)
        while not should_stop():
            time.sleep(0.1)
    return desk.result()
