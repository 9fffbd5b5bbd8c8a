"""`pigsim dataset` and its subcommands."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from pigsim.cli import options, video_options
from pigsim.cli.options import argument, option
from pigsim.cli.output import compile_notice, progress_bar, show
from pigsim.outputs.guard import check_outputs

if TYPE_CHECKING:
    from pigsim.detector.datasets.frame_filter import FrameChoice
    from pigsim.detector.datasets.summary import Summary

PANEL = options.DETECTOR_PANEL
app = typer.Typer(
    help="Render, extract, label, import and check training data.", no_args_is_help=True
)

Out = Annotated[Path, option("A new or empty folder.", "DIR")]
Scenarios = Annotated[list[str] | None, argument("Default: corridors of every kind.", "SCENARIO")]
Seed = Annotated[int, option("Another seed gives other clips and looks.")]
ValShare = Annotated[float, option("The share of pictures to validate on.", name="--val")]
Every = Annotated[int, option("Take only every so many frames of a video.", min=1)]
Similarity = Annotated[
    float | None,
    option(
        "Drop a frame whose SSIM with a recently kept one is above this. "
        "Default: 0.95, or with --every, drop none."
    ),
]
Window = Annotated[int, option("How many kept frames a frame is compared with.")]
PigClasses = Annotated[
    list[str] | None,
    option("A class that is a pig, where there are several. Repeat it.", name="--class"),
]
FromZero = Annotated[
    bool, option("The MOTChallenge labels call the first frame 0.", name="--from-zero")
]


@app.command()
def render(
    out: Out,
    scenarios: Scenarios = None,
    pictures: Annotated[int, option("How many, in all.")] = 2000,
    pens: Annotated[float, option("The share of pictures that show pens.")] = 0.0,
    val: ValShare = 0.1,
    side: Annotated[int, option("A picture's longer side.", "PX")] = 640,
    seed: Seed = 0,
    cutouts: options.CutoutsOption = None,
    backgrounds: options.BackgroundsOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Draw a detector's training set, with exact labels, from scenarios."""
    from pigsim.api.render_dataset import render_dataset

    check_outputs([*(scenarios or ()), cutouts, backgrounds])
    with compile_notice(), progress_bar("Pictures") as progress:
        counts = render_dataset(
            scenarios or (),
            out,
            pictures=pictures,
            pen_share=pens,
            val_share=val,
            side_px=side,
            seed=seed,
            cutouts=cutouts,
            backgrounds=backgrounds,
            progress=progress,
        )
    show(counts, json_path, f"{out}: {counts['train']} train and {counts['val']} val pictures.")


@app.command()
def render_crops(
    out: Out,
    scenarios: Scenarios = None,
    pigs: Annotated[int, option("How many pigs.")] = 200,
    each: Annotated[int, option("How many crops of each.")] = 12,
    seed: Seed = 0,
    cutouts: options.CutoutsOption = None,
    backgrounds: options.BackgroundsOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Draw a re-identification network's training set from scenarios."""
    from pigsim.api.render_dataset import render_crops

    check_outputs([*(scenarios or ()), cutouts, backgrounds])
    with compile_notice(), progress_bar("Pigs") as progress:
        total = render_crops(
            scenarios or (),
            out,
            pigs=pigs,
            crops_each=each,
            seed=seed,
            cutouts=cutouts,
            backgrounds=backgrounds,
            progress=progress,
        )
    show({"pigs": pigs, "crops": total}, json_path, f"{out}: {total} crops of {pigs} pigs.")


@app.command()
def frames(
    context: typer.Context,
    videos: Annotated[list[Path], argument("Files or folders.", "VIDEO")],
    out: Out,
    every: Every = 1,
    similarity: Similarity = None,
    window: Window = 5,
    json_path: options.JsonOption = None,
) -> None:
    """Take frames out of videos, leaving out near-duplicates or at a fixed interval."""
    from pigsim.detector.datasets.frames import extract_frames

    check_outputs(videos)
    with progress_bar("Videos") as progress:
        extracted = extract_frames(
            videos, out, _choice(context, every, similarity, window), progress
        )
    lines = (f"{out / video}: kept {kept} of {total} frames." for video, total, kept in extracted)
    show({"videos": [row._asdict() for row in extracted]}, json_path, *lines)


@app.command()
def prelabel(
    folder: Annotated[Path, argument("Pictures, at any depth.", "DIR")],
    model: video_options.Model = None,
    label_format: Annotated[
        str, option("x-anylabeling, voc or yolo.", name="--format")
    ] = "x-anylabeling",
    min_score: Annotated[float, option("Weaker boxes are left out.")] = 0.3,
    classes: video_options.Classes = None,
    teacher: Annotated[
        bool, option("Add the slow labeller of `adapt`, which finds more.", name="--teacher")
    ] = False,
    pretrained: options.PretrainedOption = None,
    json_path: options.JsonOption = None,
) -> None:
    """Label pictures with a model, for correction in a labelling tool. Existing labels stay."""
    from pigsim.detector.datasets.prelabel import prelabel

    check_outputs([folder, model, pretrained])
    with progress_bar("Pictures") as progress:
        done = prelabel(
            folder,
            model,
            label_format=label_format,
            min_score=min_score,
            classes=classes.split(",") if classes else (),
            teacher=teacher,
            pretrained=pretrained,
            progress=progress,
        )
    show(
        done._asdict(),
        json_path,
        f"{done.pigs} pigs model-labelled in {done.pictures} pictures. "
        f"{done.already_labelled} pictures had labels already.",
    )


@app.command("import")
def import_(
    context: typer.Context,
    sources: Annotated[
        list[Path],
        argument(
            "Folders of pictures with YOLO, Pascal VOC or X-AnyLabeling labels, or videos "
            "with MOTChallenge labels.",
            "SOURCE",
        ),
    ],
    out: Out,
    classes: PigClasses = None,
    label_format: Annotated[
        str | None, option("Read only x-anylabeling, voc or yolo files.", name="--format")
    ] = None,
    val: ValShare = 0.2,
    test: Annotated[float, option("The share of pictures to test on.")] = 0.0,
    val_videos: Annotated[
        list[str] | None,
        option("Validate on this video, in place of a share. Repeat it.", name="--val-video"),
    ] = None,
    keep_unlabelled: Annotated[
        bool, option("Pictures with no label file show no pig.", name="--keep-unlabelled")
    ] = False,
    every: Every = 1,
    similarity: Similarity = None,
    window: Window = 5,
    from_zero: FromZero = False,
    json_path: options.JsonOption = None,
) -> None:
    """Copy labelled pictures into one dataset, split by video."""
    from pigsim.detector.datasets.importing import import_dataset
    from pigsim.detector.datasets.sequences import labelled_videos

    check_outputs(sources)
    if val_videos:
        options.refuse_given(context, "--val-video, which chooses that split", "--val")
    if not any(labelled_videos(source) for source in sources):
        thinning = "--every", "--similarity", "--window", "--from-zero"
        options.refuse_given(context, "pictures that are not a labelled video", *thinning)
    summary = import_dataset(
        sources,
        out,
        classes=classes or (),
        label_format=label_format,
        val_share=val,
        test_share=test,
        val_videos=val_videos or (),
        frames=_choice(context, every, similarity, window),
        from_zero=from_zero,
        keep_unlabelled=keep_unlabelled,
    )
    unlabelled = "taken to show no pig" if keep_unlabelled else "left out"
    _show_summary(summary, json_path, unlabelled, "Near-duplicates across splits, left out")


@app.command()
def check(
    data: options.DataArgument,
    json_path: options.JsonOption = None,
) -> None:
    """List bad labels by file and line, and near-duplicates across splits. Exits 1 on either."""
    from pigsim.detector.datasets.summary import check_dataset

    check_outputs([data])
    summary = check_dataset(data)
    _show_summary(summary, json_path, "taken to show no pig", "Near-duplicates across splits")
    if summary.bad or summary.duplicates:
        raise typer.Exit(1)


@app.command()
def crops(
    sources: Annotated[list[Path], argument("Videos with MOTChallenge tracks.", "SOURCE")],
    out: Out,
    every: Every = 3,
    classes: PigClasses = None,
    from_zero: FromZero = False,
    json_path: options.JsonOption = None,
) -> None:
    """Cut a re-identification network's training set out of tracked video."""
    from pigsim.detector.datasets.crops import write_crops

    check_outputs(sources)
    of_pig = write_crops(sources, out, every=every, from_zero=from_zero, classes=classes or ())
    pigs, total = len(of_pig), sum(of_pig.values())
    show({"pigs": pigs, "crops": total}, json_path, f"{out}: {total} crops of {pigs} pigs.")


def _choice(
    context: typer.Context, every: int, similarity: float | None, window: int
) -> "FrameChoice":
    from pigsim.detector.datasets.frame_filter import FrameChoice

    if similarity is None:
        similarity = FrameChoice().similarity if every == 1 else 1
    if similarity == 1:
        options.refuse_given(context, "frames that are not compared. Add --similarity", "--window")
    return FrameChoice(every, similarity, window)


def _show_summary(
    summary: "Summary", json_path: str | None, unlabelled: str, duplicates: str
) -> None:
    from pigsim.report.detectors import dataset_table, listed

    result = summary.as_json()
    pairs = [f"{pair.picture} repeats {pair.original}" for pair in summary.duplicates]
    show(
        result,
        json_path,
        dataset_table(result),
        *listed("Bad labels", [str(bad) for bad in summary.bad]),
        *listed(duplicates, pairs),
        *listed(f"Pictures with no label file, {unlabelled}", result["unlabelled"]),
        *listed("Videos in two splits, which flatters held-out figures", summary.shared_videos),
    )
