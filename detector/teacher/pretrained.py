"""The pretrained models, from Hugging Face by name or from the user's own folder."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from transformers import PreTrainedModel
from transformers.utils import logging

from pigsim.counting.errors import InputError
from pigsim.counting.files import AnyPath

FEATURE_MODEL = "facebook/dinov2-small"
MASK_MODEL = "facebook/sam2.1-hiera-tiny"

_FILES = ["config.json", "model.safetensors"]  # neither can run code


def model_folder(name: str, pretrained: AnyPath | None) -> Path:
    """Where a model's files are. `pretrained` holds a folder for each, such as `dinov2-small`."""
    logging.set_verbosity_error()  # it would warn that SAM's parts for video go unused
    logging.disable_progress_bar()
    if pretrained is None:
        try:
            return Path(snapshot_download(name, allow_patterns=_FILES))
        except OSError as error:
            raise InputError(
                f"{name} could not be downloaded from Hugging Face ({type(error).__name__}). "
                "Connect this computer, or copy the models to it and name their folder with "
                "--pretrained."
            ) from None
    folder = Path(pretrained, name.partition("/")[2])
    for file in _FILES:
        if not (folder / file).is_file():
            raise InputError(f"{folder / file}: no such file. Copy it from {name} on Hugging Face.")
    return folder


def network_in(
    folder: Path, kind: type[PreTrainedModel], configure: Callable[[Any], None] = lambda _: None
) -> Any:
    """The network in `folder`, once `configure` has changed its settings."""
    try:
        configure(config := kind.config_class.from_pretrained(folder))
        network, loading = kind.from_pretrained(folder, config=config, output_loading_info=True)
        problem = "weights are missing" if loading["missing_keys"] else None  # they would be random
    except Exception as error:  # each library that reads the files has errors of its own
        problem = type(error).__name__
    if problem:
        raise InputError(
            f"{folder} is damaged, or holds another model ({problem}). Fetch it again."
        )
    return network
