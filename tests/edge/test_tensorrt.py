"""The TensorRT back end: against stand-ins, against the real bindings, and on a GPU if any."""

import importlib
import json
import pickle
import shutil
from types import SimpleNamespace

import numpy as np
import onnx
import pytest
import stand_in_gpu
from square_videos import LINE, TOTALS, write_reidentifier

import pigsim
from pigsim.counting.errors import InputError
from pigsim.counting.tables import Detections, Frames
from pigsim.edge.appearance import Reidentifier
from pigsim.edge.backends.engine_file import read_engine, write_engine
from pigsim.edge.detector import Detector
from pigsim.edge.model_info import BUNDLED_DETECTOR, BUNDLED_REID
from pigsim.edge.picture import Picture
from pigsim.harness.scoring.agreement import agreement
from pigsim.sim.render.corridor import Renderer


@pytest.fixture
def building():
    with stand_in_gpu.engine_building() as module:
        yield module


@pytest.fixture
def build_engine(building):
    return building.build_engine


def test_an_engine_counts_as_its_onnx_file_does(build_engine, count, model, video, tmp_path):
    build_engine(model, tmp_path / "m.engine")
    _, result, _ = count(video, "--model", tmp_path / "m.engine")
    assert (result["forward"], result["backward"]) == TOTALS
    assert result["backend"].startswith("TensorRT")


def test_a_reid_engine_takes_any_number_of_boxes(build_engine, tmp_path):
    onnx_path = write_reidentifier(tmp_path / "r.onnx")
    build_engine(onnx_path, tmp_path / "r.engine")
    random = np.random.default_rng(0)
    picture = Picture(0, 0.0, random.integers(0, 255, (50, 400, 3), np.uint8))
    boxes = np.array([[left, 0, left + 2, 2.0] for left in range(0, 400, 10)])
    vectors = [
        Reidentifier(path).vectors(picture, boxes, (400, 50))
        for path in (onnx_path, tmp_path / "r.engine")
    ]
    assert vectors[1] == pytest.approx(vectors[0], abs=0.005)


def test_an_ultralytics_engine_is_loaded_by_its_header(build_engine, count, model, video, tmp_path):
    build_engine(model, path := tmp_path / "theirs.engine")
    header = json.dumps(
        {"task": "detect", "imgsz": [192, 320], "names": {0: "hog"}, "args": {"nms": False}}
    )
    path.write_bytes(
        len(header).to_bytes(4, "little", signed=True) + header.encode() + read_engine(path)[1]
    )
    _, result, _ = count(video, "--model", path)
    assert (result["forward"], result["backward"]) == TOTALS


@pytest.mark.parametrize("is_ours", [True, False])
def test_the_boxes_are_found_among_several_outputs(is_ours, build_engine, model, tmp_path):
    graph = onnx.load(model)
    graph.graph.node[-1].output[0] = graph.graph.output[0].name = "output0"
    graph.graph.node.append(onnx.helper.make_node("Neg", [graph.graph.input[0].name], ["masks"]))
    graph.graph.output.append(onnx.helper.make_tensor_value_info("masks", 1, [None] * 4))
    onnx.save(graph, tmp_path / "two.onnx")
    shape, engine = (1, 3, 192, 320), tmp_path / "two.engine"
    if is_ours:
        build_engine(tmp_path / "two.onnx", engine, (320, 192))
    else:
        plan = pickle.dumps((graph.SerializeToString(), (-1, 3, -1, -1), (shape,) * 3))
        write_engine(engine, Detector(model).info.as_metadata(), plan)
    picture = np.random.default_rng(0).integers(0, 255, (192, 320, 3), np.uint8)
    detector = Detector(engine)
    assert detector.network.lanes == 2
    assert detector.infer(picture).shape == Detector(model, "onnxruntime").infer(picture).shape


@pytest.mark.parametrize("bundled", [BUNDLED_DETECTOR, BUNDLED_REID])
def test_tensorrt_builds_the_bundled_networks(bundled, tmp_path):
    assert stand_in_gpu.really_builds(shutil.copy(bundled, tmp_path / "bundled.onnx"))


def test_engines_that_cannot_be_used_say_why(build_engine, model, tmp_path):
    (tmp_path / "bare.engine").write_bytes(b"ftrt" + bytes(100))
    with pytest.raises(InputError, match="does not state its input size"):
        Detector(tmp_path / "bare.engine")
    (tmp_path / "nested.engine").write_bytes((100_000).to_bytes(4, "little") + b"[" * 100_001)
    with pytest.raises(InputError, match="does not state its input size"):
        Detector(tmp_path / "nested.engine")
    write_engine(tmp_path / "other.engine", Detector(model).info.as_metadata(), b"another GPU's")
    with pytest.raises(InputError, match="build it again here"):
        Detector(tmp_path / "other.engine")
    with pytest.raises(InputError, match="build its engine first"):
        Detector(model, "tensorrt")


def test_acceptance_builds_and_keeps_the_engine(build_engine, cli, model, video, tmp_path):
    options = ("--model", model, "--line", LINE, "--engine", tmp_path / "m.engine", "--json", "-")
    done = cli("accept", video, "--backend", "tensorrt", *options)
    assert done.out, done.err
    result = json.loads(done.out)
    assert result["checks"]["counts agree"]
    assert result["checks"]["boxes agree"]
    assert result["profile"]["backend"].startswith("TensorRT")
    assert (tmp_path / "m.engine").is_file()


def test_the_graph_for_the_bundled_engine_is_float16_and_gives_the_same_boxes(building, tmp_path):
    size_px = Detector(None, "onnxruntime").framing((1920, 1080), as_video=True).input_px
    half = building.engine_graph(onnx.load(BUNDLED_DETECTOR), size_px, 1)
    assert {"Range", "Shape", "ConstantOfShape"}.isdisjoint(
        node.op_type for node in half.graph.node
    )
    onnx.checker.check_model(half, full_check=True)
    assert max(opset.version for opset in half.opset_import if not opset.domain) < 20
    typed = onnx.shape_inference.infer_shapes(half).graph
    kind = {value.name: value.type.tensor_type.elem_type for value in typed.value_info}
    kind |= {tensor.name: tensor.data_type for tensor in typed.initializer}
    for op_type, expected in (("Conv", "FLOAT16"), ("GridSample", "FLOAT")):
        second_inputs = [kind[node.input[1]] for node in typed.node if node.op_type == op_type]
        assert second_inputs.count(getattr(onnx.TensorProto, expected)) >= max(
            len(second_inputs) - 1, 2
        )
    maker = {name: node for node in half.graph.node for name in node.output}
    narrowed = {
        node.output[0]
        for node in typed.node
        if node.op_type == "Cast" and kind.get(node.output[0]) == onnx.TensorProto.FLOAT16
    }
    assert not [
        node.name for node in maker.values() if node.op_type == "Cast" and node.input[0] in narrowed
    ]
    onnx.save(half, tmp_path / "half.onnx")
    frame = Renderer(pigsim.simulate("paper/1")).frame(150)
    original, converted = (
        Detector(path, "onnxruntime").detect(frame, as_video=True)
        for path in (None, tmp_path / "half.onnx")
    )
    boxes = [
        Detections(Frames.steady(30, [len(each.score)]), *each) for each in (original, converted)
    ]
    _, matched_share, mean_iou = agreement(*boxes)
    assert (matched_share, mean_iou > 0.9) == (1, True)


@pytest.mark.parametrize(
    ("stand_in", "real_name"),
    [
        (stand_in_gpu.Builder, "Builder"),
        (stand_in_gpu.Network, "INetworkDefinition"),
        (stand_in_gpu.OnnxParser, "OnnxParser"),
        (stand_in_gpu.Engine, "ICudaEngine"),
        (stand_in_gpu.Context, "IExecutionContext"),
    ],
)
def test_the_stand_ins_offer_only_what_tensorrt_does(stand_in, real_name):
    real = getattr(stand_in_gpu.real_tensorrt(), real_name)
    assert {name for name in vars(stand_in) if not name.startswith("_")} <= set(dir(real))


def test_the_stand_in_module_offers_only_what_tensorrt_does():
    real = stand_in_gpu.real_tensorrt()
    for name, member in vars(stand_in_gpu.tensorrt_on(None)).items():
        values = vars(member) if isinstance(member, SimpleNamespace) else ()
        assert set(values) <= set(dir(getattr(real, name)))


def test_the_stand_in_offers_only_what_cuda_does():
    runtime = pytest.importorskip("cuda.bindings.runtime")
    assert {name for name in vars(stand_in_gpu.Cuda) if name.startswith("cuda")} <= set(
        dir(runtime)
    )


def test_on_a_gpu_the_engine_passes_acceptance(cli, tmp_path):
    pytest.importorskip("tensorrt")
    try:
        importlib.import_module(stand_in_gpu.GPU_MODULES[0]).require_gpu()
    except InputError as error:
        pytest.skip(str(error))
    assert cli("accept", "--backend", "tensorrt", "--engine", tmp_path / "m.engine").status == 0
