"""The transformer that DINOv2 and both halves of SigLIP are (Dosovitskiy et al. 2021).

An image is cut into patches, and each becomes a token, to which a vector for its position is added.
Each layer then adds two things to every token: what attention gathers from the other tokens, and
the output of a two-layer perceptron. Both read the token through a layer norm.

Two steps that change nothing in exact arithmetic make the network keep its values in 8 bits:

- A few channels of a token are far larger than the rest, and would use up the 256 levels. So tokens
  are held in a rotated basis, which spreads those channels over all. The rotation is folded into
  the weights, as in QuaRot (Ashkboos et al. 2024), and costs no time.
- Within the perceptron a few tokens are far larger than the rest, so each is scaled on its own.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from featfw import Array
from featfw_plugins.descriptors.neural.graph import MICROSOFT, Graph, Linear, side_by_side

_FLOAT32 = 1  # ONNX's number for the type.


class Layer(NamedTuple):
    """The weights of one layer. Those of a norm are the map that follows the normalising."""

    attention_norm: Linear
    query: Linear
    key: Linear
    value: Linear
    attention_output: Linear
    perceptron_norm: Linear
    widen: Linear
    narrow: Linear


class Design(NamedTuple):
    """The sizes and choices that a network's weights do not show.

    Attributes:
        epsilon: What a layer norm adds to the variance.
        gelu: "none" for the exact function, or "tanh" for that approximation.
    """

    width: int
    heads: int
    epsilon: float
    gelu: str


class Transformer:
    """Adds the parts of a transformer to a graph. Tokens are 1 × count × width."""

    def __init__(self, graph: Graph, design: Design, *, int8: bool) -> None:
        self.graph, self._design, self._int8 = graph, design, int8
        rotation, no_bias = _rotation(design.width), np.zeros(design.width)
        self._rotate, self._rotate_back = Linear(rotation, no_bias), Linear(rotation.T, no_bias)

    def rotated(self, vectors: Array) -> Array:
        """Return vectors in the basis that tokens are held in."""
        return np.asarray(vectors @ self._rotate.weight.T)

    def patch_tokens(
        self, side: int, embedding: Linear, positions: Array, mean: Array, deviation: Array
    ) -> str:
        """Make tokens of the graph's input, which is side × side × 3 bytes.

        Args:
            embedding: Its weight is width × 3 × patch × patch.
            positions: A row for each patch of a square grid. It is resized to fit the image.
            mean, deviation: What each colour is standardised by.
        """
        op, (width, _, patch, _) = self.graph.op, embedding.weight.shape
        grid, trained_grid = side // patch, round(len(positions) ** 0.5)
        rows = op("Reshape", op("Cast", Graph.INPUT, to=_FLOAT32), [grid, patch, grid, patch * 3])
        patches = op("Reshape", op("Transpose", rows, perm=[0, 2, 1, 3]), [1, grid * grid, -1])
        flat = Linear(embedding.weight.transpose(0, 2, 3, 1).reshape(width, -1), embedding.bias)
        # Standardising the colours is linear too, so it becomes a part of the embedding.
        means, deviations = (np.resize(each, patch * patch * 3) for each in (mean, deviation))
        flat = flat.after(Linear(np.diag(1 / deviations), -means / deviations))
        table = self.rotated(positions).T.reshape(1, width, trained_grid, trained_grid)
        resized = op("Resize", table, "", "", [1, width, grid, grid], mode="cubic")
        places = op("Transpose", op("Reshape", resized, [1, width, -1]), perm=[0, 2, 1])
        return op("Add", self.graph.linear(patches, self._rotate.after(flat)), places)

    def encode(self, tokens: str, layers: Iterable[Layer], last_norm: Linear) -> tuple[str, Linear]:
        """Pass tokens through the layers.

        Return them, and the map that makes them the network's output tokens. That is left to the
        caller, who can apply it to fewer tokens or fold it into another.
        """
        op, linear = self.graph.op, self.graph.linear
        for layer in layers:
            reading = layer.attention_norm.after(self._rotate_back)
            projections = side_by_side(layer.query, layer.key, layer.value).after(reading)
            projected = linear(self.normalised(tokens), projections, int8=self._int8)
            gathered = self.attention(*self.graph.split(projected, 3))
            writing = self._rotate.after(layer.attention_output)
            tokens = op("Add", tokens, linear(gathered, writing, int8=self._int8))

            widen = layer.widen.after(layer.perceptron_norm.after(self._rotate_back))
            narrow = self._rotate.after(layer.narrow)
            tokens = op("Add", tokens, self.perceptron(tokens, widen, narrow, int8=self._int8))
        return self.normalised(tokens), last_norm.after(self._rotate_back)

    def normalised(self, tokens: str) -> str:
        """Give each token the mean 0 and the variance 1."""
        ones = np.ones(self._design.width)
        return self.graph.op("LayerNormalization", tokens, ones, epsilon=self._design.epsilon)

    def attention(self, queries: str | Array, keys: str, values: str) -> str:
        """Return, for each query and head, the mean of the values weighted by their keys."""
        inputs, heads = (queries, keys, values), self._design.heads
        return self.graph.op("MultiHeadAttention", *inputs, num_heads=heads, domain=MICROSOFT)

    def perceptron(self, tokens: str, widen: Linear, narrow: Linear, *, int8: bool) -> str:
        """Normalise the tokens, widen them, apply GELU, and narrow them again."""
        op, linear = self.graph.op, self.graph.linear
        widened = linear(self.normalised(tokens), widen, int8=int8)
        hidden = op("Gelu", widened, approximate=self._design.gelu)
        if not int8:
            return linear(hidden, narrow)
        # GELU is never under -0.17. No peak counts as under 1, so that neither is what is scaled.
        peaks = op("Max", op("ReduceMax", hidden, [-1]), 1.0)
        unbiased = Linear(narrow.weight, np.zeros_like(narrow.bias))
        scaled = linear(op("Mul", hidden, op("Reciprocal", peaks)), unbiased, int8=True)
        return op("Add", op("Mul", scaled, peaks), narrow.bias)


def _rotation(width: int) -> Array:
    """Return an orthogonal matrix that spreads each channel evenly over all channels.

    It shifts the phase of frequency k by k²/width turns, which makes a chirp of an impulse. The
    constant part stays as it is. So do a token's mean and variance, and thus a layer norm.
    """
    frequencies = np.arange(width // 2 + 1)
    turns = frequencies**2 / width
    if width % 2 == 0:
        turns[-1] = 0  # The highest frequency has no phase to shift.
    return np.fft.irfft(np.fft.rfft(np.eye(width)) * np.exp(2j * np.pi * turns), width)
