"""Without VNNI, x86 adds each two products of bytes in 16 bits, which large weights overflow."""

import os
import subprocess
import sys

import numpy as np
import onnx
import torch

from pigsim.detector.export.agreement import agreement
from pigsim.detector.export.graph import reid_graph
from pigsim.detector.export.quantisation import to_int8
from pigsim.detector.training.trained import load_detector
from pigsim.edge.model_info import BUNDLED_DETECTOR, ModelInfo
from pigsim.sim.render.pen import pen_picture

# oneDNN reads its cap once, so this needs a process of its own.
RUN_ON_OPENVINO = """
import sys
import numpy as np
from pigsim.edge.detector import Detector
network = Detector(backend="openvino", threads=1).network
np.save(sys.argv[1], [network.run(batch) for batch in np.load(sys.argv[1])])
"""


class Replayed:
    def __init__(self, info, outputs):
        self.info, self._outputs = info, iter(outputs)

    def run(self, _batch):
        return next(self._outputs)


def test_the_bundled_detector_agrees_with_pytorch_when_capped_at_avx2(tmp_path):
    batches = np.stack([pen_picture(seed, (320, 256)).bgr[None] for seed in range(4)])
    np.save(file := tmp_path / "arrays.npy", batches)
    capped = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2", "PIGSIM_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", RUN_ON_OPENVINO, file], env=capped, check=True)
    metadata = {each.key: each.value for each in onnx.load(BUNDLED_DETECTOR).metadata_props}
    replayed = Replayed(ModelInfo.from_metadata(metadata, "bundled"), np.load(file))
    errors = agreement(load_detector("bundled").network, replayed, batches, "int8").errors
    assert max(errors.values()) < 0.02


def test_no_two_weights_of_an_export_can_overflow_16_bits():
    graph = reid_graph(torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3)), (16, 16))
    model = to_int8(graph, [np.full((16, 16, 3), 255, np.uint8)])
    arrays = map(onnx.numpy_helper.to_array, model.graph.initializer)
    largest = max(np.abs(each.astype(int)).max() for each in arrays if each.dtype == np.int8)
    assert 2**14 < 2 * 255 * largest < 2**15
