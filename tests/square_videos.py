"""Videos of white squares, and a tiny real ONNX model that finds them.

They test the video chain exactly and quickly, whatever the trained weights do.
"""

from fractions import Fraction

import av
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from pigsim.edge.model_info import ModelInfo

SIZE = (320, 192)
SIDE = 32
LINE = "0,96,320,96"
DURATION_S = 4.0
# Centre x, the time at which the centre passes y = 96, and the direction.
WALKERS = ((60, 1.0, 1), (160, 1.6, 1), (260, 2.0, -1), (60, 3.1, 1))
TOTALS = (3, 1)
SPEED_PX_S = 100


def centres_at(time_s, walkers=WALKERS):
    return [(x, 96 + way * SPEED_PX_S * (time_s - at_s)) for x, at_s, way in walkers]


def scene(time_s, size=SIZE, walkers=WALKERS):
    image = np.full((size[1], size[0], 3), 40, np.uint8)
    scale = np.array(size) / SIZE
    for centre in centres_at(time_s, walkers):
        left, top = np.maximum((np.array(centre) - SIDE / 2) * scale, 0).round().astype(int)
        right, bottom = np.maximum((np.array(centre) + SIDE / 2) * scale, 0).round().astype(int)
        image[top:bottom, left:right] = 255
    return image


def steady_times(fps=30, duration_s=DURATION_S):
    return np.arange(round(fps * duration_s)) / fps


def write_video(path, times_s=None, *, size=SIZE, rate=30, rotation=0, walkers=WALKERS, **opening):
    """`rotation` is the tag's: how far a player turns the stored picture, anticlockwise."""
    times_s = steady_times(rate) if times_s is None else times_s
    codec = opening.pop("codec", "libx264")
    options = {"preset": "ultrafast"} if codec.startswith("libx") else {}
    options |= {"g": "15", **opening.pop("codec_options", {})}
    tags = opening.pop("tags", {})
    tick = Fraction(1, 90_000 if codec == "libx264" and "x264-params" not in options else rate)
    with av.open(str(path), "w", **opening) as container:
        stream = container.add_stream(codec, rate, options)
        stream.codec_context.width, stream.codec_context.height = (
            size[::-1] if rotation % 180 else size
        )
        stream.codec_context.time_base = tick
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
        if rotation:
            stream.set_display_rotation(rotation)
        for time_s in times_s:
            image = np.rot90(scene(time_s, size, walkers), -rotation // 90)
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), "bgr24")
            frame.pts, frame.time_base = round(time_s / tick), tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_detector(path, metadata=None, *, size=None, class_count=1):
    """Scores each window of 32x32 by its brightness, and keeps the peaks, as the last class."""
    constants = {
        "mean": np.full((1, 3, SIDE, SIDE), 5.5 / (3 * SIDE * SIDE), np.float32),
        "floor": np.array([-4.51], np.float32),
        "zero": np.float32(0),
        "step": np.float32(4),
        "side": np.float32(SIDE),
        "x_axis": np.int64(3),
        "y_axis": np.int64(2),
        "rows": np.array([1, 4 + class_count, -1]),
    }
    node = helper.make_node
    nodes = [
        node("Conv", ["images", "mean", "floor"], ["bright"], strides=[4, 4], pads=[16] * 4),
        node("Relu", ["bright"], ["excess"]),
        node("Sqrt", ["excess"], ["any_score"]),
        node("MaxPool", ["any_score"], ["best"], kernel_shape=[5, 5], pads=[2] * 4),
        node("GreaterOrEqual", ["any_score", "best"], ["is_best"]),
        node("Where", ["is_best", "any_score", "zero"], ["score"]),
        node("Mul", ["score", "zero"], ["zeros"]),
        node("Add", ["zeros", "step"], ["steps"]),
        node("Add", ["zeros", "side"], ["sides"]),
        *(node("CumSum", ["steps", f"{n}_axis"], [n], exclusive=1) for n in "xy"),
        node(
            "Concat",
            ["x", "y", "sides", "sides", *["zeros"] * (class_count - 1), "score"],
            ["maps"],
            axis=1,
        ),
        node("Reshape", ["maps", "rows"], ["output"]),
    ]
    shape = [1, 3, *(size[::-1] if size else ("height", "width"))]
    if metadata is None:
        metadata = ModelInfo("detector", size or SIZE, photo_side_px=320).as_metadata()
    return _save(path, nodes, constants, shape, [1, 4 + class_count, "anchors"], metadata)


def write_reidentifier(path, batch="batch"):
    """A box's vector is its mean red, green and blue."""
    nodes = [helper.make_node("ReduceMean", ["images"], ["output"], axes=[2, 3], keepdims=0)]
    metadata = ModelInfo("reid", (16, 8)).as_metadata()
    return _save(path, nodes, {}, [batch, 3, 8, 16], [batch, 3], metadata)


def ultralytics_metadata(names, size=SIZE, **more):
    """As Ultralytics' exporter writes it: each value's text."""
    values = {
        "task": "detect",
        "stride": 32,
        "imgsz": [size[1], size[0]],
        "names": dict(enumerate(names)),
        **more,
    }
    return {key: str(value) for key, value in values.items()}


def _save(path, nodes, constants, input_shape, output_shape, metadata):
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, input_shape)],
        [helper.make_tensor_value_info("output", TensorProto.FLOAT, output_shape)],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path
