"""Stand-ins for `tensorrt` and the CUDA runtime, in which ONNX Runtime runs the graph.

They show that our buffers, shapes and order of calls give the right boxes. Work on a stream is put
off until it is synchronised, as on a GPU, and an engine lists its outputs in reverse.
"""

import ctypes
import enum
import importlib
import pickle
import sys
from contextlib import contextmanager
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pytest

Status = enum.IntEnum("Status", {"cudaSuccess": 0, "cudaErrorMemoryAllocation": 2})
OK = Status.cudaSuccess
GPU_MODULES = [f"pigsim.edge.backends.{n}" for n in ("cuda_memory", "tensor_rt", "engine_building")]


def real_tensorrt():
    """TensorRT-RTX, which has TensorRT's API and builds with no GPU. It is for x86 Linux only."""
    return pytest.importorskip("tensorrt_rtx_bindings")


@contextmanager
def engine_building(tensorrt=None):
    """Our module of that name, on the stand-in for CUDA, and on `tensorrt` or its stand-in."""
    cuda = Cuda()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(sys.modules, "tensorrt", tensorrt or tensorrt_on(cuda))
        patch.setitem(sys.modules, "cuda.bindings", SimpleNamespace(runtime=cuda))
        for name in GPU_MODULES:
            sys.modules.pop(name, None)
        try:
            yield importlib.import_module(GPU_MODULES[-1])
        finally:
            for name in GPU_MODULES:
                sys.modules.pop(name, None)


def really_builds(onnx_path):
    with engine_building(real_tensorrt()) as building:
        building.build_engine(onnx_path, engine := onnx_path.with_suffix(".engine"))
    # The weights are in it, at two bytes each.
    weights = sum(np.prod(each.dims) for each in onnx.load(onnx_path).graph.initializer)
    return engine.stat().st_size > weights


class Cuda:
    cudaError_t = Status
    cudaMemcpyKind = SimpleNamespace(cudaMemcpyHostToDevice=1, cudaMemcpyDeviceToHost=2)

    def __init__(self):
        self.device, self.pinned, self.streams = {}, {}, {}

    def cudaGetDeviceCount(self):
        return OK, 1

    def cudaMemGetInfo(self):
        return OK, 2**33 - sum(map(len, self.device.values())), 2**33

    def cudaMalloc(self, size):
        return _allocate(self.device, size)

    def cudaMallocHost(self, size):
        return _allocate(self.pinned, size)

    def cudaFree(self, address):
        del self.device[address]

    def cudaFreeHost(self, address):
        del self.pinned[address]

    def cudaStreamCreate(self):
        self.streams[stream := len(self.streams) + 1] = []
        return OK, stream

    def cudaStreamDestroy(self, stream):
        assert not self.streams[stream]

    def cudaMemcpyAsync(self, target, source, size, kind, stream):
        into, out_of = (self.device, self.pinned) if kind == 1 else (self.pinned, self.device)
        assert size <= min(len(into[target]), len(out_of[source]))
        self.streams[stream].append(lambda: ctypes.memmove(target, source, size))
        return (OK,)

    def cudaStreamSynchronize(self, stream):
        while self.streams[stream]:
            self.streams[stream].pop(0)()
        return (OK,)


def _allocate(memory, size):
    block = ctypes.create_string_buffer(size)
    memory[ctypes.addressof(block)] = block
    return OK, ctypes.addressof(block)


class Network:
    def __init__(self, flags):
        assert flags == 1 << 0, "only a strongly typed network keeps the graph's float16"

    def get_input(self, number):
        return self.input


class OnnxParser:
    def __init__(self, network, logger):
        self._network = network

    def parse(self, graph):
        onnx.checker.check_model(model := onnx.load_from_string(graph), full_check=True)
        (first,) = model.graph.input
        shape = tuple(side.dim_value or -1 for side in first.type.tensor_type.shape.dim)
        self._network.graph = graph
        self._network.input = SimpleNamespace(name=first.name, shape=shape)
        return True


class Builder:
    def __init__(self, logger):
        self._profile = None

    def create_network(self, flags):
        return Network(flags)

    def create_builder_config(self):
        return SimpleNamespace(
            set_memory_pool_limit=lambda pool, size: None, add_optimization_profile=lambda p: 0
        )

    def create_optimization_profile(self):
        return SimpleNamespace(set_shape=lambda name, *shapes: setattr(self, "_profile", shapes))

    def build_serialized_network(self, network, config):
        shape = network.input.shape
        if -1 in shape and self._profile is None:
            return None
        return pickle.dumps((network.graph, shape, self._profile or (shape,) * 3))


class Engine:
    def __init__(self, cuda, graph, shape, profile):
        self.cuda, self.shape, self.profile = cuda, shape, profile
        self.session = onnxruntime.InferenceSession(graph)
        tensors = (*self.session.get_inputs(), *reversed(self.session.get_outputs()))
        self.names = [tensor.name for tensor in tensors]
        self.num_io_tensors = len(self.names)

    def get_tensor_name(self, number):
        return self.names[number]

    def get_tensor_mode(self, name):
        return "input" if name == self.names[0] else "output"

    def get_tensor_shape(self, name):
        return self.shape

    def get_tensor_dtype(self, name):
        return np.float32

    def get_tensor_profile_shape(self, name, number):
        return self.profile

    def create_execution_context(self):
        return Context(self)


class Context:
    def __init__(self, engine):
        self._engine, self._shapes, self._addresses = engine, {}, {}

    def set_input_shape(self, name, shape):
        least, _, most = np.array(self._engine.profile)
        if not ((least <= shape) & (shape <= most)).all():
            return False
        if self._shapes.get(name) != shape:
            outputs = self._engine.session.run(
                self._engine.names[1:], {name: np.zeros(shape, np.float32)}
            )
            self._shapes = dict(
                zip(self._engine.names, [shape, *(o.shape for o in outputs)], strict=True)
            )
        return True

    def get_tensor_shape(self, name):
        return self._shapes[name]

    def set_tensor_address(self, name, address):
        self._addresses[name] = address

    def execute_async_v3(self, stream):
        self._engine.cuda.streams[stream].append(self._execute)
        return set(self._addresses) == set(self._engine.names)

    def _execute(self):
        first, *rest = self._engine.names
        outputs = self._engine.session.run(rest, {first: self._tensor(first)})
        for name, output in zip(rest, outputs, strict=True):
            self._tensor(name)[:] = output

    def _tensor(self, name):
        block, shape = self._engine.cuda.device[self._addresses[name]], self._shapes[name]
        return np.frombuffer(block, np.float32, int(np.prod(shape))).reshape(shape)


def tensorrt_on(cuda):
    def deserialize(plan):
        return Engine(cuda, *pickle.loads(plan)) if plan.startswith(b"\x80") else None

    return SimpleNamespace(
        __version__="stand-in",
        Logger=type("Logger", (), {"ERROR": 1, "__init__": lambda self, level: None}),
        init_libnvinfer_plugins=lambda logger, namespace: True,
        Builder=Builder,
        OnnxParser=OnnxParser,
        Runtime=lambda logger: SimpleNamespace(deserialize_cuda_engine=deserialize),
        NetworkDefinitionCreationFlag=SimpleNamespace(STRONGLY_TYPED=0),
        MemoryPoolType=SimpleNamespace(WORKSPACE=0),
        TensorIOMode=SimpleNamespace(INPUT="input"),
        nptype=lambda dtype: dtype,
    )
