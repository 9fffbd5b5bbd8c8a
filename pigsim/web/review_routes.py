"""The review page's requests. Every change answers with the video's whole new state."""

from typing import Annotated, Any, Literal

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from pigsim.counting.errors import InputError
from pigsim.counting.gate import Line
from pigsim.counting.tables import Tracks
from pigsim.report.replay import Packer, id_text
from pigsim.reviewing.desk import Desk
from pigsim.reviewing.entries import Entry, Way
from pigsim.reviewing.marks import DIRECTION_OF, seconds_in, spans_of
from pigsim.reviewing.questions import DoubtQuestion
from pigsim.reviewing.video_review import VideoReview
from pigsim.web.messages import json_response, own_file, read_json

FRAMES_IN_A_REEL = 15


class _Action(msgspec.Struct, tag_field="do"):
    at_line: Line  # as the page shows it, so that no mark lands on a line that was never seen


class _MoveLine(_Action, tag="move"):
    line: Line


class _Add(_Action, tag="add"):
    way: Way
    time_s: float


class _Judge(_Action, tag="judge"):
    way: Way
    time_s: float
    status: Literal["counted", "accepted", "added", "rejected"]
    track_id: Annotated[str, msgspec.Meta(pattern=r"^-?[0-9]{1,19}$")] | None
    did_cross: bool


class _Answer(_Action, tag="answer"):
    span_s: tuple[float, float]
    is_yes: bool


class _NoteSpan(_Action, tag="span"):
    kind: Literal["watched", "skipped"]
    span_s: tuple[float, float]


class _Undo(_Action, tag="undo"):
    pass


_AnyAction = _MoveLine | _Add | _Judge | _Answer | _NoteSpan | _Undo


def review_routes(desk: Desk) -> list[Route]:
    def videos(request: Request) -> Response:
        return json_response([{**vars(each), "path": str(each.path)} for each in desk.videos])

    def opening(request: Request) -> Response:
        with desk.using(request.path_params["video"]) as review:
            return json_response({"clip": _clip(review), "state": _state(review)})

    def reel(request: Request) -> Response:
        with desk.using(request.path_params["video"]) as review:
            tracks = review.recount.tracks
        return json_response(_reel(review, tracks, request.path_params["reel"]))

    def verdict(request: Request) -> Response:
        with desk.using(request.path_params["video"]) as review:
            recount, standing = review.recount, review.standing()
        return json_response({"causes": recount.causes, "score": standing and standing.as_json()})

    async def change(request: Request) -> Response:
        action: _AnyAction = await read_json(request, _AnyAction)  # type: ignore[arg-type]

        def apply() -> Response:
            with desk.using(request.path_params["video"]) as review:
                undone_s = _act(review, action)
                return json_response(_state(review) | {"undone_s": undone_s})

        return await run_in_threadpool(apply)

    return [
        Route("/", lambda request: own_file("review.html")),
        Route("/videos", videos),
        Route("/videos/{video:int}", opening),
        Route("/videos/{video:int}", change, methods=["POST"]),
        Route("/videos/{video:int}/reels/{reel:int}", reel),
        Route("/videos/{video:int}/verdict", verdict),
    ]


def _act(review: VideoReview, action: _AnyAction) -> float | None:
    """Gives the time of a decision that was undone."""
    if isinstance(action, _MoveLine):
        review.move_line(action.line)
    elif action.at_line != review.marks.line:
        raise InputError("the line was moved elsewhere meanwhile. Look at this moment again.")
    elif isinstance(action, _Add):
        review.add(action.way, action.time_s)
    elif isinstance(action, _Judge):
        track_id = None if action.track_id is None else int(action.track_id)
        entry = Entry(action.time_s, action.way, action.status, track_id)
        review.judge(entry, did_cross=action.did_cross)
    elif isinstance(action, _Answer):
        review.answer(action.span_s, is_yes=action.is_yes)
    elif isinstance(action, _NoteSpan):
        review.note_span(action.kind, *sorted(action.span_s))
    else:
        return review.undo()
    return None


def _clip(review: VideoReview) -> dict[str, Any]:
    width, height = review.copy.size_px
    return {
        "size": review.saved.facts.gate.frame_size_px,
        "shape": width / height,
        "times": review.frames.time_s.round(4).tolist(),
        "frameNumbers": (review.frames.index + 1).tolist(),
        "reelLength": FRAMES_IN_A_REEL,
        "counter": review.stages.counter_name,
        "marksFile": str(review.keeper.path),
    }


def _state(review: VideoReview) -> dict[str, Any]:
    marks, recount, entries = review.marks, review.recount, review.entries
    end_s = float(review.frames.time_s[-1])
    return {
        "line": marks.line,
        "forwardIs": recount.gate.forward_in_words,
        "zones": list(map(float, recount.counter.zone_edges_px)),
        "outlines": dict(recount.counter.zones_px),
        "counted": (recount.events.forward, recount.events.backward),
        "entries": list(map(_record, entries)),
        "questions": list(map(_record, review.questions(entries))),
        "watched": spans_of(marks.here, "watched").clip(max=end_s).tolist(),
        "seen": spans_of(marks.here, "watched", "skipped").clip(max=end_s).tolist(),
        "pace": review.pace(entries),
        "canUndo": review.can_undo,
        "markedLines": [
            {
                "line": line,
                "crossings": sum(mark.kind in DIRECTION_OF for mark in each),
                "watched_s": seconds_in(spans_of(each, "watched"), end_s),
            }
            for line, each in marks.by_line.items()
        ],
    }


def _record(item: Entry | DoubtQuestion) -> dict[str, Any]:
    return item._asdict() | {"track_id": id_text(item.track_id)}


def _reel(review: VideoReview, tracks: Tracks, number: int) -> dict[str, Any]:
    """Some frames' pictures, with the boxes of those very frames."""
    span = number * FRAMES_IN_A_REEL, (number + 1) * FRAMES_IN_A_REEL
    if span[0] >= len(review.frames):
        raise InputError("the video has ended by then.")
    detections = review.saved.boxes.between(*span)
    packer = Packer.of(detections.frames.index, review.saved.facts.gate)
    return {
        "scale": packer.scale,
        "detections": packer.boxes(detections),
        "tracks": packer.boxes(tracks.between(*span)),
        "jpegs": review.copy.jpegs(detections.frames.index),
    }
