"""Changes libraries as they are imported, so that every later name for their parts is changed."""

import importlib
import importlib.util
import socket
import sys
from collections.abc import Callable
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from pigsim.adapters.scripts import clock
from pigsim.adapters.scripts.ending import refuse_pixels
from pigsim.adapters.scripts.pictures import stand_in_for_copying

# By module: what would judge pixels in place of the simulated model, or fetch something that does.
_OTHER_MODELS = {
    "cv2": (
        *("createBackgroundSubtractorMOG2", "createBackgroundSubtractorKNN", "selectROI"),
        *("dnn.readNet", "dnn.readNetFromONNX", "dnn.blobFromImage"),
    ),
    "torch": ("hub.load",),
    "onnxruntime": ("InferenceSession.__init__",),
    "openvino": ("Core.compile_model",),
}
_OWN_STAND_INS = {"cv2": "opencv", "ultralytics": "yolo", "ultralytics.solutions": "solutions"}


class _Changer(MetaPathFinder):
    def __init__(self) -> None:
        self._is_finding = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if self._is_finding or name not in (*_OTHER_MODELS, *_OWN_STAND_INS, "asyncio"):
            return None
        self._is_finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._is_finding = False
        # OpenCV's package loads its compiled module under the same name.
        if spec is None or spec.loader is None or not spec.submodule_search_locations:
            return spec
        execute = spec.loader.exec_module

        def execute_and_change(module: ModuleType) -> None:
            execute(module)
            _change(name, sys.modules[name])

        spec.loader.exec_module = execute_and_change  # type: ignore[method-assign]
        return spec


def change_libraries() -> None:
    """For the host, before it imports any."""
    sys.meta_path.insert(0, _Changer())
    socket.socket.connect = _offline(socket.socket.connect)  # type: ignore[method-assign]
    socket.socket.connect_ex = _offline(socket.socket.connect_ex)  # type: ignore[method-assign]
    socket.socket.sendto = _offline(socket.socket.sendto)  # type: ignore[method-assign]
    socket.getaddrinfo = _no_network


def change_surroundings() -> None:
    """For a script's own process, since libraries must be imported with the real ones."""
    clock.stand_in_for_time()
    if "numba" not in sys.modules:  # which knows numpy's functions by their identity
        stand_in_for_copying()


def _change(name: str, module: ModuleType) -> None:
    if name in _OWN_STAND_INS:
        importlib.import_module(f"{__package__}.{_OWN_STAND_INS[name]}").stand_in(module)
    for dotted in _OTHER_MODELS.get(name, ()):
        *owners, last = dotted.split(".")
        owner = getattr(module, owners[0]) if owners else module
        setattr(owner, last, _refusing(f"uses {name}.{dotted.removesuffix('.__init__')}"))
    if name == "torch":
        module.nn.modules.module.register_module_forward_pre_hook(
            _refusing("runs a network other than Ultralytics' detector")
        )
    if name == "asyncio":
        clock.keep_real_time(module)


def _refusing(doing: str) -> Callable[..., Any]:
    return lambda *arguments, **options: refuse_pixels(doing)


def _offline(method: Callable[..., Any]) -> Any:
    def local_only(connection: socket.socket, *arguments: Any) -> Any:
        if connection.family in (socket.AF_INET, socket.AF_INET6):
            _no_network()
        return method(connection, *arguments)

    return local_only


def _no_network(*arguments: Any, **options: Any) -> Any:
    raise ConnectionRefusedError("pigsim keeps a script offline, so that no simulated pig is sent")
