"""SigLIP: two transformers, which put a photo and its caption at nearly the same vector.

The image half reads the whole picture at 224×224, and pools its tokens by attention with a learned
query. The text half reads 64 pieces of words, padded with end marks, and projects the last token.
"""

import math
import string
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, Literal

import numpy as np

from featfw import Array, Image, UsageError, param
from featfw_plugins.descriptors.neural.download import Pin, Release
from featfw_plugins.descriptors.neural.graph import Graph, Linear
from featfw_plugins.descriptors.neural.published import (
    CONFIG,
    WEIGHTS,
    PublishedNetwork,
    Weights,
    design_of,
    square,
)
from featfw_plugins.descriptors.neural.transformer import Layer, Transformer

VOCABULARY = "spiece.model"

# What a configuration means where it is silent.
_DEFAULTS: dict[str, Any] = {
    "hidden_size": 768,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "hidden_act": "gelu_pytorch_tanh",
    "image_size": 224,
    "max_position_embeddings": 64,
}
_MIDDLE_GREY = np.full(3, 127.5)  # Colours are scaled to run from -1 to 1.
_LAYER_PARTS = (
    "layer_norm1",
    *(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")),
    *("layer_norm2", "mlp.fc1", "mlp.fc2"),
)
# Captions lost their punctuation before training, and an underscore stood for a space.
_UNPUNCTUATED = str.maketrans(dict.fromkeys(string.punctuation, "") | {"_": " "})


class Siglip(PublishedNetwork):
    """Give a photo, or an English text, a vector of length 1. Those that belong together are near.

    The weights (813 MB) come from Hugging Face on first use, unless `folder` has them.
    """

    precision: Literal["float32", "int8"] = param("int8", "int8 is faster, and a little off.")

    source = "Zhai, Mustafa, Kolesnikov and Beyer 2023"
    libraries = (*PublishedNetwork.libraries, "sentencepiece")
    release = Release(
        "google/siglip-base-patch16-224",
        "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
        {
            CONFIG: Pin(432, "cd85b3d28829722820bcb89a2cfbb4160e55fd359249a3044da724166a8d9688"),
            VOCABULARY: Pin(
                798_330, "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec"
            ),
            WEIGHTS: Pin(
                812_672_320, "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8"
            ),
        },
    )

    @property
    def side(self) -> int:
        return int(self._half("vision")["image_size"])

    def names(self) -> list[str]:
        return [f"value{index}" for index in range(self._half("vision")["hidden_size"])]

    def describe(self, image: Image) -> Array:
        pixels = square(image, self.side)
        return self.run(f"image-{self.precision}", self._image_network, pixels)

    def describe_text(self, text: str) -> Array:
        return self.run(f"text-{self.precision}", self._text_network, np.array([self.pieces(text)]))

    @cached_property
    def text_sharpness(self) -> float:
        stored = self.derived("sharpness", lambda weights: weights["logit_scale"].tobytes())
        return math.exp(np.frombuffer(stored)[0])

    def pieces(self, text: str) -> Sequence[int]:
        """Return the numbers of a text's pieces of words, followed by end marks."""
        vocabulary = _vocabulary(self.file(VOCABULARY).read_bytes())
        pieces = vocabulary.encode(" ".join(text.lower().translate(_UNPUNCTUATED).split()))
        room = self._half("text")["max_position_embeddings"]
        if len(pieces) >= room:
            raise UsageError(
                f"siglip reads at most {room - 1} pieces of words, and '{text[:40]}…' has "
                f"{len(pieces):,}. Shorten it."
            )
        return [*pieces, *[vocabulary.eos_id()] * (room - len(pieces))]

    def _half(self, name: str) -> dict[str, Any]:
        """Return the configuration of one half. The published one has the defaults."""
        return {**_DEFAULTS, **(self.config().get(f"{name}_config", {}) if self.folder else {})}

    def _image_network(self, weights: Weights) -> bytes:
        side, int8 = self.side, self.precision == "int8"
        graph = Graph((side, side, 3), np.uint8)
        transformer = Transformer(graph, design_of(self._half("vision")), int8=int8)
        embedding = weights.linear("vision_model.embeddings.patch_embedding")
        positions = weights["vision_model.embeddings.position_embedding.weight"]
        tokens, to_output = transformer.encode(
            transformer.patch_tokens(side, embedding, positions, _MIDDLE_GREY, _MIDDLE_GREY),
            self._layers(weights, "vision"),
            weights.linear("vision_model.post_layernorm"),
        )

        head = "vision_model.head"
        matrices, biases = (weights[f"{head}.attention.in_proj_{p}"] for p in ("weight", "bias"))
        query, key, value = map(Linear, np.split(matrices, 3), np.split(biases, 3), strict=True)
        gathered = transformer.attention(
            weights[f"{head}.probe"] @ query.weight.T + query.bias,
            graph.linear(tokens, key.after(to_output), int8=int8),
            graph.linear(tokens, value.after(to_output), int8=int8),
        )
        pooled = graph.linear(gathered, weights.linear(f"{head}.attention.out_proj"))
        widen = weights.linear(f"{head}.mlp.fc1").after(weights.linear(f"{head}.layernorm"))
        added = transformer.perceptron(pooled, widen, weights.linear(f"{head}.mlp.fc2"), int8=False)
        return graph.finish(graph.op("LpNormalization", graph.op("Add", pooled, added)))

    def _text_network(self, weights: Weights) -> bytes:
        config = self._half("text")
        graph = Graph((1, config["max_position_embeddings"]), np.int64)
        transformer = Transformer(graph, design_of(config), int8=self.precision == "int8")
        words, positions = (
            transformer.rotated(weights[f"text_model.embeddings.{table}_embedding.weight"])
            for table in ("token", "position")
        )
        tokens, to_output = transformer.encode(
            graph.op("Add", graph.op("Gather", words, Graph.INPUT), positions),
            self._layers(weights, "text"),
            weights.linear("text_model.final_layer_norm"),
        )
        last = graph.op("Gather", tokens, -1, axis=1)
        projected = graph.linear(last, weights.linear("text_model.head").after(to_output))
        return graph.finish(graph.op("LpNormalization", projected))

    def _layers(self, weights: Weights, half: str) -> Iterator[Layer]:
        count = self._half(half)["num_hidden_layers"]
        return weights.layers(f"{half}_model.encoder.layers", count, _LAYER_PARTS)


@lru_cache(maxsize=2)
def _vocabulary(content: bytes) -> Any:
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_proto=content)
