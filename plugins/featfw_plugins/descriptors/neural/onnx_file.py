"""Any image network that the user has as an ONNX file."""

from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps

from featfw import Array, Image, UsageError, param
from featfw.distances import Cosine
from featfw_plugins.descriptors.neural.channel_axis import ChannelAxis, channel_axis
from featfw_plugins.descriptors.neural.files import file_digest, file_state, joint_digest
from featfw_plugins.descriptors.neural.network import Network
from featfw_plugins.descriptors.neural.runtime import require_extra, shared_session

_USUAL_SIDE, _LARGEST_SIDE = 224, 4096
_IMAGENET_MEAN, _IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
_ELEMENT_TYPES = {
    "tensor(float)": "f4",
    "tensor(float16)": "f2",
    "tensor(double)": "f8",
    "tensor(uint8)": "u1",
}


class _Input(NamedTuple):
    """What a network takes. `batch` is empty if it has no axis for that."""

    name: str
    dtype: str
    batch: tuple[int, ...]
    channels_first: bool
    channels: int
    width: int
    height: int


class OnnxFile(Network):
    """Give the output of an image network of your own.

    Its input's layout and type, and any fixed size, are read from the file. Colours become
    (value / 255 − mean) / std, unless it takes bytes. The defaults are those of ImageNet.
    """

    file: str = param("", "The ONNX file.", locates=True)
    size: int | None = param(
        None,
        "The picture's side; by default the network's, or 224.",
        minimum=1,
        maximum=_LARGEST_SIDE,
    )
    mean: tuple[float, ...] = param(_IMAGENET_MEAN, "One number, or one for each channel.")
    std: tuple[float, ...] = param(_IMAGENET_STD, "Likewise.", minimum=1e-9)
    channels: Literal["rgb", "bgr"] = param("rgb", "The order of the colours.")
    fit: Literal["stretch", "crop"] = param("stretch", "Keep the whole picture, or its centre.")
    output: str = param("", "The name of the output to use; by default the first.")
    pool: Literal["mean", "first", "flatten"] = param(
        "mean", "What to make of tokens or a feature map."
    )
    output_channels: ChannelAxis = param(
        "auto", "Where tokens or a feature map have their channels."
    )

    libraries = ("onnxruntime", "onnx")
    search_distance = Cosine()

    def __post_init__(self) -> None:
        super().__post_init__()
        require_extra("onnx")
        if self.file:
            self.file = str(Path(self.file).expanduser().absolute())
        if not {len(self.mean), len(self.std)} <= {1, 3}:
            raise UsageError("onnx: mean and std are one number or three, as in mean=0.5/0.5/0.5.")
        if max(*self.mean, *self.std) > 1:
            raise UsageError("onnx: mean and std are for colours from 0 to 1. Divide them by 255.")

    @classmethod
    def migrate_arguments(cls, stored: dict[str, Any]) -> dict[str, Any]:
        return {"output_channels": "guess"} | super().migrate_arguments(stored)

    def identity(self) -> str:
        if not self.file:
            raise UsageError("onnx needs a network, as in onnx:file=resnet.onnx.")
        if not (file := Path(self.file)).is_file():
            raise UsageError(f"onnx: there is no file {file}.")
        return joint_digest(map(file_digest, [file, *self._weight_files(file)]))

    @property
    def side(self) -> int:
        wanted = self._input(shared_session(self.identity(), lambda: self.file))
        return max(wanted.width, wanted.height)

    def names(self) -> list[str]:
        trial = self.describe(Image(np.full((1, 1, 3), 128, np.uint8)))
        return [f"value{index}" for index in range(len(trial))]

    def describe(self, image: Image) -> Array:
        session = shared_session(self.identity(), lambda: self.file)
        outputs = [output.name for output in session.get_outputs()]
        if self.output and self.output not in outputs:
            raise self._unfit(f"has no output '{self.output}'. Choose from {', '.join(outputs)}")
        wanted = self._input(session)
        (result,) = session.run(
            [self.output or outputs[0]], {wanted.name: self._fed(image, wanted)}
        )
        return self._pooled(np.asarray(result, np.float32), wanted)

    def _input(self, session: Any) -> _Input:
        given, *others = session.get_inputs()
        if others:
            names = ", ".join(each.name for each in (given, *others))
            raise self._unfit(f"takes {names}. Export a network that takes just an image")
        shape = [size if isinstance(size, int) and size > 0 else None for size in given.shape]
        if len(shape) not in (3, 4) or given.type not in _ELEMENT_TYPES:
            raise self._unfit(f"takes {given.type} of the shape {given.shape}, which is no image")
        # Channels come first, as in PyTorch, unless only the last axis can be theirs.
        first = shape[-3] in (1, 3) or shape[-1] not in (1, 3)
        channels, height, width = shape[-3:] if first else [shape[-1], *shape[-3:-1]]
        if channels not in (None, 1, 3):
            raise self._unfit(f"takes the shape {given.shape}, which has no 1 or 3 channels")
        if self.size and not {height, width} <= {None, self.size}:
            raise self._unfit(f"takes only {width}×{height} pixels. Leave out size")
        side = self.size or height or width or _USUAL_SIDE
        if max(height or side, width or side) > _LARGEST_SIDE:
            raise self._unfit(f"takes {width}×{height} pixels. The limit is {_LARGEST_SIDE} a side")
        batch, dtype = tuple(size or 1 for size in shape[:-3]), _ELEMENT_TYPES[given.type]
        return _Input(given.name, dtype, batch, first, channels or 3, width or side, height or side)

    def _fed(self, image: Image, wanted: _Input) -> Array:
        """Return the picture as the network takes it. A fixed batch is filled with copies."""
        picture = Pillow.fromarray(image.pixels if wanted.channels == 3 else image.grey)
        resize: Any = ImageOps.fit if self.fit == "crop" else Pillow.Image.resize
        sized = resize(picture, (wanted.width, wanted.height), Pillow.Resampling.BICUBIC)
        values = np.atleast_3d(sized)[..., :: -1 if self.channels == "bgr" else 1]
        if wanted.dtype != "u1":
            mean, std = (_for_channels(each, wanted.channels) for each in (self.mean, self.std))
            values = (values / np.float32(255) - mean) / std
        values = values.transpose(2, 0, 1) if wanted.channels_first else values
        batch = np.broadcast_to(values, wanted.batch + values.shape)
        return np.ascontiguousarray(batch, wanted.dtype)

    def _pooled(self, result: Array, wanted: _Input) -> Array:
        if result.ndim > 1 and result.shape[:1] == wanted.batch:
            result = result[0]
        if self.pool == "flatten" or result.ndim < 2:
            return result.ravel()
        picture = wanted.height, wanted.width
        axis = channel_axis(self.output_channels, result.shape, picture, wanted.channels_first)
        if axis is None:
            raise self._unfit(
                f"gives the shape {'×'.join(map(str, result.shape))}, which does not show where "
                "its channels are. Add output_channels=first or output_channels=last"
            )
        places = np.moveaxis(result, axis, -1).reshape(-1, result.shape[axis])
        return np.asarray(places[0] if self.pool == "first" else places.mean(axis=0))

    def _weight_files(self, file: Path) -> list[Path]:
        """Return the files beside the network in which it keeps its weights, if it does."""
        try:
            files = [file.parent / name for name in _external_data(file, file_state(file))]
        except Exception as error:  # protobuf's errors have no base class in common.
            raise self._unfit("is not an ONNX file. Export the network as one") from error
        for each in files:
            if not each.is_file():
                raise self._unfit(f"keeps its weights in {each}, which is missing")
        return files

    def _unfit(self, problem: str) -> UsageError:
        return UsageError(f"onnx: {self.file} {problem}.")


def _for_channels(numbers: tuple[float, ...], channels: int) -> Array:
    """Return the numbers as they are for colour, and their mean for grey."""
    return np.array(numbers if channels == 3 else np.mean(numbers), np.float32)


@lru_cache(maxsize=16)
def _external_data(file: Path, _state: tuple[int, ...]) -> list[str]:
    import onnx

    model = onnx.load(file, "protobuf", load_external_data=False)
    if not model.graph.output:
        raise ValueError("it has no graph")
    return sorted(set(_locations(model)))


def _locations(message: Any) -> Iterator[str]:
    """Yield the file of each tensor, anywhere in a protobuf message, that is stored outside it."""
    if hasattr(message, "external_data"):
        yield from (entry.value for entry in message.external_data if entry.key == "location")
        return
    for field, value in message.ListFields():
        if field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from _locations(part)
