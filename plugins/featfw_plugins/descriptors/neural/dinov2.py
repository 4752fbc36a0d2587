"""DINOv2: features from a small self-supervised vision transformer.

Resize the image to 224×224 and standardise its colours. The network turns each 14×14 patch into a
token of 384 values, and adds a class token for the whole image. The features are the class token
and the mean of the patch tokens.

The published preprocessing crops the centre. This keeps the whole picture, since the edges of a
scene say much about it.
"""

import hashlib
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

import numpy as np
from PIL import Image as Pillow

from featfw import Array, Descriptor, Image, UsageError, param

REPOSITORY = "facebook/dinov2-small"
# A model is tied to its weights, so an edit to the repository must not change what is fetched.
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
SIDE, WIDTH = 224, 384

_FILES = ("config.json", "model.safetensors")
# The network was trained on colours standardised by these statistics of ImageNet.
_MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32) * 255
_loading = threading.Lock()
_setting_threads = threading.Lock()


class Dinov2(Descriptor):
    """Give the class token and then the mean patch token of the whole picture at 224×224.

    The weights come from Hugging Face on first use, unless `folder` has them. Only safetensors are
    read, and no code that comes with a model is run.
    """

    folder: str = param("", f"Read the weights from this local copy of {REPOSITORY}.")
    precision: Literal["float32", "bfloat16"] = param(
        "float32", "Choose bfloat16 only on processors that have it; on others it is far slower."
    )

    source = "Oquab et al. 2023"
    libraries = ("torch", "transformers.models.dinov2.modeling_dinov2")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (find_spec("torch") and find_spec("transformers")):
            raise UsageError(
                "dinov2 needs the deep extra. In featfw's folder: "
                'pip install --prefer-binary ".[deep]"'
            )
        if self.folder:
            self.folder = str(Path(self.folder).expanduser().absolute())

    def names(self) -> list[str]:
        return [f"{token}{index}" for token in ("class", "patch") for index in range(WIDTH)]

    def identity(self) -> str:
        with _loading:
            files = [_locate(self.folder) / name for name in _FILES]
            return _digest(*((file, file.stat().st_mtime_ns) for file in files))

    def describe(self, image: Image) -> Array:
        import torch

        with _loading:
            network = _network(_locate(self.folder), self.precision)
        sized = Pillow.fromarray(image.pixels).resize((SIDE, SIDE), Pillow.Resampling.BICUBIC)
        batch = torch.from_numpy((np.asarray(sized) - _MEAN) / _DEVIATION).permute(2, 0, 1)[None]
        with _one_torch_thread(), torch.inference_mode():
            tokens = network(batch.to(network.dtype)).last_hidden_state[0].float().numpy()
        return np.concatenate([tokens[0], tokens[1:].mean(axis=0)])


@contextmanager
def _one_torch_thread() -> Iterator[None]:
    """Keep PyTorch from starting threads for this thread's work, as featfw's own fill the cores."""
    import torch

    with _setting_threads:
        threads = torch.get_num_threads()
        torch.set_num_threads(1)
        # That also set the number that the program's future threads start with. Setting it back
        # from another thread restores that default, and leaves this thread at one.
        restoring = threading.Thread(target=torch.set_num_threads, args=[threads])
        restoring.start()
        restoring.join()
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@cache
def _locate(folder: str) -> Path:
    """Return the folder that holds the weights, and download them first if need be."""
    if folder:
        for name in _FILES:
            if not Path(folder, name).is_file():
                raise UsageError(f"dinov2: {folder} has no {name}. Give a copy of {REPOSITORY}.")
        return Path(folder)
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    try:
        files = [try_to_load_from_cache(REPOSITORY, name, revision=REVISION) for name in _FILES]
        if not all(isinstance(file, str) for file in files):
            files = [hf_hub_download(REPOSITORY, name, revision=REVISION) for name in _FILES]
    except Exception as error:  # The hub's client lets its HTTP library's errors through.
        raise UsageError(
            f"dinov2: cannot download {REPOSITORY} ({type(error).__name__}). "
            "Check the network, or give a local copy as dinov2:folder=PATH."
        ) from error
    return Path(files[0]).parent


@cache
def _digest(*files: tuple[Path, int]) -> str:
    """Digest the files. Each comes with its modification time, so that an edit is read anew."""
    digest = hashlib.sha256()
    for path, _modified in files:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


@cache
def _network(folder: Path, precision: str) -> Any:
    import torch
    from transformers import Dinov2Model
    from transformers.utils import logging

    had_progress_bars = logging.is_progress_bar_enabled()
    logging.disable_progress_bar()
    try:
        network = Dinov2Model.from_pretrained(folder, use_safetensors=True, local_files_only=True)
    finally:
        if had_progress_bars:
            logging.enable_progress_bar()
    # The network would resize its position table for every image. Do that once, here.
    embeddings = network.embeddings
    patches = (SIDE // network.config.patch_size) ** 2
    with torch.no_grad():
        table = embeddings.interpolate_pos_encoding(torch.zeros(1, patches + 1, WIDTH), SIDE, SIDE)
    embeddings.position_embeddings = torch.nn.Parameter(table)
    return network.to(getattr(torch, precision)).eval()
