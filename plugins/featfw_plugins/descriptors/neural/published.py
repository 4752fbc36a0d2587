"""A descriptor whose network is built from its publisher's safetensors."""

import json
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from PIL import Image as Pillow

from featfw import Array, Image, UsageError, cached_bytes, param
from featfw_plugins.descriptors.neural.download import Release, download
from featfw_plugins.descriptors.neural.files import file_digest, joint_digest
from featfw_plugins.descriptors.neural.graph import Graph, Linear
from featfw_plugins.descriptors.neural.network import Network
from featfw_plugins.descriptors.neural.runtime import require_extra, shared_session
from featfw_plugins.descriptors.neural.transformer import Design, Layer

CONFIG, WEIGHTS = "config.json", "model.safetensors"

# ONNX's words for the activations that a configuration names.
_GELU = {"gelu": "none", "gelu_pytorch_tanh": "tanh"}


class Weights:
    """The arrays of a safetensors file, each read when it is asked for.

    They are float64, so that how BLAS rounds while they are folded does not show in a network.
    """

    def __init__(self, file: Path) -> None:
        from safetensors import safe_open

        self._file = safe_open(file, "numpy")

    def __getitem__(self, name: str) -> Array:
        return np.asarray(self._file.get_tensor(name), np.float64)

    def linear(self, name: str) -> Linear:
        """Return a linear layer, or the map with which a layer norm ends."""
        weight = self[f"{name}.weight"]
        return Linear(np.diag(weight) if weight.ndim == 1 else weight, self[f"{name}.bias"])

    def layers(self, stack: str, count: int, parts: Sequence[str]) -> Iterator[Layer]:
        """Yield the layers of a stack. `parts` has the file's name for each field of a layer."""
        for number in range(count):
            yield Layer(*(self.linear(f"{stack}.{number}.{part}") for part in parts))


def design_of(config: dict[str, Any]) -> Design:
    """Return the design that a configuration of the transformers library describes."""
    width, heads = config["hidden_size"], config["num_attention_heads"]
    return Design(width, heads, config["layer_norm_eps"], _GELU[config["hidden_act"]])


def square(image: Image, side: int) -> Array:
    """Return the whole picture at side × side, resampled as the networks' publishers do."""
    picture = Pillow.fromarray(image.pixels)
    return np.asarray(picture.resize((side, side), Pillow.Resampling.BICUBIC))


class PublishedNetwork(Network):
    """Takes its files from `folder`, or else downloads them. No code among them is run."""

    release: ClassVar[Release]
    folder: str = param("", "Read the weights from this local copy.", locates=True)

    libraries: ClassVar[tuple[str, ...]] = ("onnxruntime", "onnx")

    def __post_init__(self) -> None:
        super().__post_init__()
        require_extra(self.name.lower())
        if self.folder:
            self.folder = str(Path(self.folder).expanduser().absolute())

    def identity(self) -> str:
        if not self.folder:
            return joint_digest(pin.sha256 for pin in self.release.files.values())
        return joint_digest(file_digest(self.file(name)) for name in self.release.files)

    def fetch_weights(self) -> None:
        self.weights_folder()

    def weights_folder(self) -> Path:
        """Return the folder with the network's files, which are downloaded if need be."""
        if self.folder:
            return Path(self.folder)
        return download(self.release, f"give a local copy as {self.name}:folder=PATH")

    def file(self, name: str) -> Path:
        """Return one of the network's files. One that was downloaded is checked first."""
        file = self.weights_folder() / name
        if self.folder:
            if not file.is_file():
                raise self._not_a_copy(f"has no {name}")
        elif file_digest(file) != self.release.files[name].sha256:
            raise UsageError(
                f"{self.name}: {file.resolve()} is damaged. Delete it, and run this again."
            )
        return file

    def config(self) -> dict[str, Any]:
        """Return the network's configuration."""
        self.identity()  # This reports a file that is missing.
        text = self.file(CONFIG).read_bytes()
        try:
            return dict(json.loads(text))
        except (TypeError, ValueError) as error:
            raise self._not_a_copy(f"has a {CONFIG} that is not JSON") from error

    def derived(self, part: str, make: Callable[[Weights], bytes]) -> bytes:
        """Return something that is made of the weights, from the cache if it was made before."""

        def made() -> bytes:
            from safetensors import SafetensorError

            try:
                return make(Weights(self.file(WEIGHTS)))
            except (SafetensorError, KeyError) as error:
                raise self._not_a_copy(f"is damaged or holds another network ({error})") from error

        return cached_bytes(f"{self.identity()[:16]}-{part}", _code_digest(), made)

    def run(self, part: str, build: Callable[[Weights], bytes], given: Array) -> Array:
        """Run the network that `build` makes. `part` tells it from others of these weights."""
        session = shared_session((self.identity(), part), lambda: self.derived(part, build))
        return np.ravel(session.run(None, {Graph.INPUT: given})[0])

    def _not_a_copy(self, problem: str) -> UsageError:
        copy = f"Give a copy of {self.release.repository}."
        return UsageError(f"{self.name}: {self.folder} {problem}. {copy}")


@cache
def _code_digest() -> str:
    return joint_digest(map(file_digest, sorted(Path(__file__).parent.glob("*.py"))))
