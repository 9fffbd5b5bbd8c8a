"""`pigsim count`."""

from contextlib import nullcontext
from dataclasses import replace
from typing import Annotated, Any

import typer

from pigsim.cli import options, video_options, web_options
from pigsim.cli.count_display import announced_page, json_lines, running_totals
from pigsim.cli.output import compile_notice, show
from pigsim.cli.stopping import stop_on_signal
from pigsim.counting.errors import InputError
from pigsim.edge.settings import VideoSettings
from pigsim.outputs import kinds

PANEL = options.COUNTING_PANEL

_EVENT_COLUMNS = ("source", "time_s", "settled_s", "direction", "track_id")
_NOT_FOR_PREVIEW = (
    "--tracker", "--columns", "--reid", "--max-fps", "--rest", "--events", "--jsonl", "--annotate",
    "--review", "--save-detections", "--log", "--batch", "--batch-video", "--serve",
)  # fmt: skip


def _output(name: str, metavar: str, text: str, kind: kinds.FileKind | None = None) -> Any:
    """`kind` is that of a file which the command writes itself."""
    callback = options.writes(kind) if kind else None
    return typer.Option(
        name, metavar=metavar, help=text, callback=callback, rich_help_panel="Output"
    )


def command(
    *,
    context: typer.Context,
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            envvar="PIGSIM_SOURCE",
            help=f"A MOTChallenge file or folder. {video_options.SOURCE_HELP} A recorder's "
            "consecutive files are counted as one recording, and other files one by one.",
        ),
    ],
    recording: options.RecordingOptions,
    counter: Annotated[str | None, typer.Option(help=options.STAGE_HELP)] = None,
    tracker: Annotated[str | None, typer.Option(help="Named like a counter.")] = None,
    video: Annotated[VideoSettings, video_options.without("classes")],
    json_path: options.JsonOption = None,
    events: Annotated[
        str | None,
        _output("--events", "FILE", "Write the crossings as CSV.", kinds.COUNTED_CROSSINGS),
    ] = None,
    jsonl: Annotated[
        str | None,
        _output(
            "--jsonl",
            "FILE",
            "Append each event as it happens; - for standard output.",
            kinds.EVENT_LINES,
        ),
    ] = None,
    preview: Annotated[
        str | None,
        _output("--preview", "FILE", "Only draw the line on the first frame, as .png or .jpg."),
    ] = None,
    annotate: Annotated[
        str | None, _output("--annotate", "FILE", "Write an .mp4 with the tracks and totals.")
    ] = None,
    review: Annotated[
        str | None, _output("--review", "DIR", "Write a short clip of each doubtful moment.")
    ] = None,
    save_detections: Annotated[
        str | None, _output("--save-detections", "DIR", "Save the boxes, as `detect` does.")
    ] = None,
    log: Annotated[
        str | None,
        _output("--log", "FILE", "A live source's SQLite log. Default: named for the camera."),
    ] = None,
    batch: Annotated[
        str | None, _output("--batch", "NAME", "Start this batch in the log; see `pigsim batch`.")
    ] = None,
    batch_video: Annotated[
        float | None,
        _output(
            "--batch-video", "MB", "Disk for receipts' video. Default: 2000 with --serve, or 0."
        ),
    ] = None,
    serve: Annotated[
        bool,
        options.option(
            "Serve a camera's live page and its HTTP API.", name="--serve", rich_help_panel="Page"
        ),
    ] = False,
    host: web_options.Host = "127.0.0.1",
    port: web_options.Port = 8080,
) -> None:
    """Count the pigs that cross a line, both ways."""
    from pigsim.api.count import count, count_several
    from pigsim.counting.files import write_csv
    from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
    from pigsim.counting.result import Count, Counts, summary_of
    from pigsim.edge.outputs.choices import Outputs
    from pigsim.report.counts import count_lines, several_lines

    if json_path == jsonl == "-":
        raise InputError("--json and --jsonl cannot share standard output. Name a file for one.")
    if not serve:
        options.refuse_given(context, "a count without --serve", "--host", "--port")
    if preview is not None:
        options.refuse_given(context, "--preview, which counts nothing", *_NOT_FOR_PREVIEW)
        if len(sources) > 1:
            raise InputError("--preview draws the first frame of one source. Name only that one.")
    scene = {**recording, "counter": counter or DEFAULT_COUNTER, "video": video}
    if preview is not None:
        from pigsim.api.preview import preview as draw_preview

        if classes := scene.pop("classes", None):
            scene["video"] = replace(video, classes=classes.split(","))
        with compile_notice():
            gate = draw_preview(sources[0], preview, **scene)
        drawn = {"preview": preview, "line_px": gate.line_px, "frame_size_px": gate.frame_size_px}
        show(drawn, json_path, f"Wrote {preview}. If its {gate} is right, count without --preview.")
        return

    with (
        stop_on_signal() as should_stop,
        announced_page(host, port) if serve else nullcontext() as page,
        compile_notice(),
        json_lines(jsonl) as on_event,
        running_totals(wanted=jsonl != "-") as on_status,
    ):
        outputs = Outputs(
            annotate, review, save_detections, log, batch, on_event, on_status, page, batch_video
        )
        scene |= {"tracker": tracker or DEFAULT_TRACKER, "outputs": outputs}
        scene["should_stop"] = should_stop
        result = (
            count(sources[0], **scene) if len(sources) == 1 else count_several(sources, **scene)
        )
        if on_event is not None:
            on_event({"type": "result", **summary_of(result)})
    lines = count_lines(result) if isinstance(result, Count) else several_lines(result)
    show(result.as_json(), json_path, *(() if jsonl == "-" else lines))
    every = Counts((result,), {}) if isinstance(result, Count) else result
    if events is not None:
        rows = ([event[column] for column in _EVENT_COLUMNS] for event in every.event_records())
        write_csv(events, _EVENT_COLUMNS, rows)
    problems = [*every.failures.values()] + [
        f"{each.source} is damaged, so its count is not whole: {each.damage}."
        for each in every.counts
        if each.damage
    ]
    if problems:
        raise InputError("\npigsim: ".join(dict.fromkeys(problems)))
