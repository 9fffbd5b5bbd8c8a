"""Without VNNI, x86 adds each two products of bytes in 16 bits, which large weights overflow."""

import os
import subprocess
import sys

import numpy as np
import onnx
import torch

from pigsim.detector.export.graph import reid_graph
from pigsim.detector.export.quantisation import to_int8
from pigsim.edge.detector import Detector
from pigsim.sim.render.pen import pen_picture

# oneDNN reads its cap once, so this needs a process of its own.
RUN_ON_OPENVINO = """
import sys
import numpy as np
from pigsim.edge.detector import Detector
network = Detector(backend="openvino", threads=1).network
# OpenVINO would choose bfloat16 by the real processor, whatever the cap.
network._options["INFERENCE_PRECISION_HINT"] = "f32"
np.save(sys.argv[1], [network.run(batch) for batch in np.load(sys.argv[1])])
"""


def test_the_bundled_detector_keeps_its_scores_when_capped_at_avx2(tmp_path):
    batches = np.stack([pen_picture(seed, (320, 256)).bgr[None] for seed in range(4)])
    np.save(file := tmp_path / "arrays.npy", batches)
    capped = {**os.environ, "ONEDNN_MAX_CPU_ISA": "AVX2", "PIGSIM_CACHE_DIR": str(tmp_path)}
    subprocess.run([sys.executable, "-c", RUN_ON_OPENVINO, file], env=capped, check=True)
    # ONNX Runtime is set to add in a way that cannot overflow.
    reference = Detector(backend="onnxruntime", threads=1).network
    expected = np.array([reference.run(batch)[0, 4] for batch in batches])
    found = np.load(file)[:, 0, 4]
    assert np.count_nonzero(is_strong := np.maximum(expected, found) > 0.25) > 50
    assert np.abs(found - expected)[is_strong].mean() < 0.02


def test_no_two_weights_of_an_export_can_overflow_16_bits():
    graph = reid_graph(torch.nn.Sequential(torch.nn.Conv2d(3, 8, 3)), (16, 16))
    model = to_int8(graph, [np.full((16, 16, 3), 255, np.uint8)])
    arrays = map(onnx.numpy_helper.to_array, model.graph.initializer)
    largest = max(np.abs(each.astype(int)).max() for each in arrays if each.dtype == np.int8)
    assert 2**14 < 2 * 255 * largest < 2**15
