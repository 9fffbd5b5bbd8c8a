"""ONNX Runtime on the CPU: the reference that the other back ends are compared with."""

from pathlib import Path

import numpy as np
import onnxruntime

from pigsim.edge.backends.network import Batch, Network, Output, explained, fill_input


class OnnxRuntimeNetwork(Network):
    def __init__(self, path: Path, lanes: int, threads_per_lane: int) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads_per_lane
        options.log_severity_level = 4
        # Spinning would take the time that the decoder needs.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # Without this, int8 sums overflow on x86 processors that lack VNNI.
        options.add_session_config_entry("session.x64quantprecision", "1")
        self._place = str(path)
        with explained(self._place, "ONNX Runtime"):
            self._session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
            metadata = self._session.get_modelmeta().custom_metadata_map
            inputs = self._session.get_inputs()
            shapes = [tensor.shape for tensor in inputs]
        self._note_metadata(metadata, self._place)
        self._note_input(shapes, self._place)
        self._input_name = inputs[0].name
        self._input_type = np.float16 if "float16" in inputs[0].type else np.float32
        self._output_name = self._session.get_outputs()[0].name
        self.description = f"ONNX Runtime {onnxruntime.__version__} (CPU)"
        self.lanes = lanes

    def run(self, batch: Batch) -> Output:
        count, height, width, _ = batch.shape
        tensor = np.empty((count, 3, height, width), self._input_type)
        fill_input(tensor, batch, self.info)
        with explained(self._place, "ONNX Runtime", f"run this model at {width}x{height}"):
            (output,) = self._session.run([self._output_name], {self._input_name: tensor})
        return np.asarray(output, np.float32)
