"""`pigsim count`."""

from contextlib import nullcontext
from typing import Annotated, Any

import typer

from pigsim.cli import options, video_options
from pigsim.cli.count_display import json_lines, running_totals
from pigsim.cli.output import compile_notice, show
from pigsim.cli.stopping import stop_on_signal
from pigsim.counting.errors import InputError

PANEL = options.COUNTING_PANEL

_EVENT_COLUMNS = ("source", "time_s", "settled_s", "direction", "track_id")


def _output(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel="Output")


def command(
    sources: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE",
            envvar="PIGSIM_SOURCE",
            help=f"A MOTChallenge file or folder. {video_options.SOURCE_HELP} Several files are "
            "counted one by one.",
        ),
    ],
    line: options.LineOption = None,
    counter: Annotated[str | None, typer.Option(help=options.STAGE_HELP)] = None,
    tracker: Annotated[str | None, typer.Option(help="Named like a counter.")] = None,
    size: options.SizeOption = None,
    fps: options.FpsOption = None,
    model: video_options.Model = None,
    backend: video_options.Backend = "auto",
    classes: video_options.Classes = None,
    input_size: video_options.InputSize = None,
    aspect: video_options.Aspect = None,
    min_score: video_options.MinScore = None,
    reid: video_options.Reid = None,
    max_fps: video_options.MaxFps = 30.0,
    crop: video_options.Crop = True,
    rest: video_options.Rest = True,
    hardware_decoding: video_options.HardwareDecoding = True,
    workers: options.WorkersOption = None,
    json_path: options.JsonOption = None,
    events: Annotated[
        str | None, _output("--events", "FILE", "Write the crossings as CSV.")
    ] = None,
    jsonl: Annotated[
        str | None,
        _output("--jsonl", "FILE", "Append each event as it happens; - for standard output."),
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
) -> None:
    """Count the pigs that cross a line, both ways."""
    from pigsim.api.count import count, count_several
    from pigsim.counting.files import write_csv
    from pigsim.counting.registry import DEFAULT_COUNTER, DEFAULT_TRACKER
    from pigsim.counting.result import Count, Counts, summary_of
    from pigsim.edge.outputs.choices import Outputs
    from pigsim.inputs.sources import NamedBoxes, resolve_source
    from pigsim.report.counts import count_lines, several_lines

    if json_path == jsonl == "-":
        raise InputError("--json and --jsonl cannot share standard output. Name a file for one.")
    streams = [path for path in (json_path, jsonl) if path != "-"]
    # With several sources, the annotated videos go in a folder.
    film, films = (annotate, None) if len(sources) == 1 else (None, annotate)
    _check_outputs(
        [*sources, model, reid],
        [*streams, events, preview, film, log],
        [films, review, save_detections],
    )
    video = video_options.video_settings(
        model,
        backend,
        classes,
        input_size,
        aspect,
        min_score=min_score,
        reid_model=reid,
        max_fps=max_fps,
        crop=crop,
        rest=rest,
        hardware_decoding=hardware_decoding,
        threads=workers,
    )
    scene: dict[str, Any] = {
        "line": options.parse_line(line),
        "counter": counter or DEFAULT_COUNTER,
        "frame_size_px": options.parse_size(size),
        "fps": fps,
        "video": video,
    }
    if preview is not None:
        from pigsim.api.preview import preview as draw_preview

        with compile_notice():
            gate = draw_preview(sources[0], preview, **scene)
        drawn = {"preview": preview, "line_px": gate.line_px, "frame_size_px": gate.frame_size_px}
        show(drawn, json_path, f"Wrote {preview}. If its {gate} is right, count without --preview.")
        return

    is_one = len(sources) == 1
    is_quick = is_one and isinstance(resolve_source(sources[0]), NamedBoxes)
    with (
        nullcontext(lambda: False) if is_quick else stop_on_signal() as should_stop,
        compile_notice(),
        json_lines(jsonl) as on_event,
        running_totals(wanted=not is_quick and jsonl != "-") as on_status,
    ):
        outputs = Outputs(annotate, review, save_detections, log, batch, on_event, on_status)
        scene |= {
            "tracker": tracker or DEFAULT_TRACKER,
            "outputs": outputs,
            "should_stop": should_stop,
        }
        result = count(sources[0], **scene) if is_one else count_several(sources, **scene)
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


def _check_outputs(
    inputs: list[str | None], files: list[str | None], folders: list[str | None]
) -> None:
    from pathlib import Path

    from pigsim.counting.files import refuse_overwriting, refuse_unwritable
    from pigsim.counting.io.box_files import DETECTIONS_FILE, TRUTH_FILE
    from pigsim.counting.io.sequence_info import INFO_FILE

    parts = ("", DETECTIONS_FILE, TRUTH_FILE, INFO_FILE, "video.mp4")
    read = (Path(name, part) for name in filter(None, inputs) for part in parts)
    refuse_overwriting(read, *files, *folders)
    refuse_unwritable(*files, *(name for name in set(folders) if not Path(name or ".").is_dir()))
