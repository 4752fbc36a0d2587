"""DINOv2: features from a small self-supervised vision transformer.

Resize the image to a square and standardise its colours. The network turns each 14×14 patch into a
token of 384 values, and adds a class token for the whole image. The features are the class token
and the mean of the patch tokens.

The published preprocessing crops the centre. This keeps the whole picture, since the edges of a
scene say much about it.
"""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from featfw import Array, Image, UsageError, param
from featfw.distances import Cosine
from featfw_plugins.descriptors.neural.download import Pin, Release
from featfw_plugins.descriptors.neural.graph import Graph
from featfw_plugins.descriptors.neural.published import (
    CONFIG,
    WEIGHTS,
    PublishedNetwork,
    Weights,
    design_of,
    square,
)
from featfw_plugins.descriptors.neural.transformer import Layer, Transformer

PATCH, WIDTH = 14, 384

# The network was trained on colours standardised by these statistics of ImageNet.
_MEAN = np.array([0.485, 0.456, 0.406]) * 255
_DEVIATION = np.array([0.229, 0.224, 0.225]) * 255
_LAYER_PARTS = (
    "norm1",
    *(f"attention.attention.{part}" for part in ("query", "key", "value")),
    *("attention.output.dense", "norm2", "mlp.fc1", "mlp.fc2"),
)


class Dinov2(PublishedNetwork):
    """Give the class token and then the mean patch token of the whole picture.

    The weights (88 MB) come from Hugging Face on first use, unless `folder` has them.
    """

    size: int = param(
        224, "The side that the picture is resized to: a multiple of 14.", minimum=14, maximum=518
    )
    precision: Literal["float32", "int8"] = param("float32", "int8 is faster, and a little off.")

    source = "Oquab et al. 2023"
    search_distance = Cosine()
    release = Release(
        "facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        {
            CONFIG: Pin(547, "1809f83e3bdb1609a501a610ad4a742f4fd8ae44d72ca4aa0df52d1f2ac8628d"),
            WEIGHTS: Pin(
                88_249_960, "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
            ),
        },
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.size % PATCH:
            below = self.size // PATCH * PATCH
            raise UsageError(
                f"dinov2: size must be a multiple of {PATCH}, such as {below} or {below + PATCH}."
            )

    @classmethod
    def migrate_arguments(cls, stored: dict[str, Any]) -> dict[str, Any]:
        stored = super().migrate_arguments(stored)
        # bfloat16 gave the values of float32, rounded.
        return stored | {"precision": "float32"} if stored["precision"] == "bfloat16" else stored

    @property
    def side(self) -> int:
        return self.size

    def names(self) -> list[str]:
        width = self.config().get("hidden_size", WIDTH) if self.folder else WIDTH
        return [f"{token}{index}" for token in ("class", "patch") for index in range(width)]

    def describe(self, image: Image) -> Array:
        return self.run(f"{self.size}-{self.precision}", self._network, square(image, self.size))

    def _network(self, weights: Weights) -> bytes:
        config, graph = self.config(), Graph((self.size, self.size, 3), np.uint8)
        transformer = Transformer(graph, design_of(config), int8=self.precision == "int8")
        positions = weights["embeddings.position_embeddings"][0]
        embedding = weights.linear("embeddings.patch_embeddings.projection")
        patches = transformer.patch_tokens(self.size, embedding, positions[1:], _MEAN, _DEVIATION)
        class_token = transformer.rotated(weights["embeddings.cls_token"] + positions[0])
        tokens, to_output = transformer.encode(
            graph.op("Concat", class_token, patches, axis=1),
            _layers(weights, config["num_hidden_layers"]),
            weights.linear("layernorm"),
        )
        # The first row picks the class token, and the second averages the others.
        count = (self.size // PATCH) ** 2
        pooling = np.array([[1] + [0] * count, [0] + [1 / count] * count])
        return graph.finish(graph.linear(graph.op("MatMul", pooling, tokens), to_output))


def _layers(weights: Weights, count: int) -> Iterator[Layer]:
    """Yield the layers. DINOv2 scales what each adds to a token, channel by channel."""
    for number, layer in enumerate(weights.layers("encoder.layer", count, _LAYER_PARTS)):
        first, second = (weights[f"encoder.layer.{number}.layer_scale{n}.lambda1"] for n in (1, 2))
        yield layer._replace(
            attention_output=layer.attention_output.times(first), narrow=layer.narrow.times(second)
        )
