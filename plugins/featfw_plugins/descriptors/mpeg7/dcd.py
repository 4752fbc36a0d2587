"""MPEG-7 dominant colour: up to eight colours, and the share of the pixels that each stands for.

1. Pool the pixels in 16×16×16 boxes of RGB, each of which keeps its pixels' count and sums.
2. Cluster the boxes in CIELUV by the generalised Lloyd algorithm: starting from one cluster, split
   the one with the largest error and settle all by k-means, until there are eight.
3. Merge the two nearest clusters for as long as any two are similar.
4. Give each cluster's mean in RGB and its share, the largest first. Unused places are zero.

The standard leaves the clustering free. It codes shares in 5 bits, and has optional variances and
a spatial coherency; here shares are exact, and the rest is left out.
"""

from typing import TYPE_CHECKING, ClassVar

import numpy as np

from featfw import Array, Descriptor, Image, invariants, kernel
from featfw.distances import Distance
from featfw_plugins.descriptors.color.lab import LINEAR, XYZ
from featfw_plugins.descriptors.drawing import color_bars
from featfw_plugins.descriptors.masked import own_pixels

if TYPE_CHECKING:
    from matplotlib.figure import Figure

COLORS = 8
SIMILAR = 15.0
"""The standard's T_d: colours that are further apart in CIELUV have nothing in common."""

# Its d_max = α · T_d, at which the similarity of two colours would be 0, with the reference's α.
_UNLIKE = 1.2 * SIMILAR
_ROUNDS = 4
_WHITE = XYZ.sum(axis=1)
_WHITE_U, _WHITE_V = np.array([4, 9]) * _WHITE[:2] / (_WHITE @ [1, 15, 3])


class DominantColorDistance(Distance):
    """The standard's √(Σ p² + Σ q² − 2 ΣΣ a·p·q), for shares p and q of colours a alike."""

    obeys_triangle: ClassVar[bool] = False

    def points(self, stored: Array) -> Array:
        return _in_luv(stored.reshape(-1, COLORS, 4).astype(np.float64)).reshape(len(stored), -1)

    def between(self, queries: Array, points: Array) -> Array:
        return _distances(queries.reshape(-1, 4, COLORS), points.reshape(-1, 4, COLORS))


class DominantColor(Descriptor):
    """Give the red, green, blue and share of up to eight colours, from the largest share down."""

    source = "ISO/IEC 15938-3 (MPEG-7 Visual); Manjunath, Ohm, Vasudevan and Yamada 2001"
    value_range = (0, 255)
    invariants = (invariants.PIXEL_ORDER, invariants.PIXEL_REPLICATION)
    search_distance = DominantColorDistance()

    def names(self) -> list[str]:
        return [f"color{n}_{part}" for n in range(COLORS) for part in ("r", "g", "b", "share")]

    def describe(self, image: Image) -> Array:
        image = own_pixels(image)
        boxes = _pool(image.planes.reshape(3, -1))
        clusters = _merged(_clustered(boxes, image.width * image.height))
        found = sorted(
            ((*(sums[:3] / sums[3]), sums[3]) for sums in clusters if sums[3]), key=_rank
        )
        values = np.zeros((COLORS, 4))
        values[: len(found)] = found
        values[:, 3] /= image.width * image.height
        return values.ravel()

    def draw(self, figure: Figure, image: Image, values: Array) -> None:
        used = values.reshape(COLORS, 4)[values[3::4] > 0]
        color_bars(figure, used[:, 3], used[:, :3], "Share of the pixels")


def _rank(color: tuple[float, ...]) -> tuple[float, ...]:
    return -color[3], *color[:3]


@kernel()
def _pool(planes: Array) -> Array:
    """Return the sums of red, green and blue, and the count, of each box that has pixels."""
    sums = np.zeros((16**3, 4), np.int64)
    red, green, blue = planes[0], planes[1], planes[2]
    for i in range(len(red)):
        r, g, b = red[i], green[i], blue[i]
        box = np.uintp((r >> 4 << 8) | (g >> 4 << 4) | (b >> 4))
        sums[box, 0] += r
        sums[box, 1] += g
        sums[box, 2] += b
        sums[box, 3] += 1
    used = 0
    for row in range(len(sums)):
        for part in range(4):
            sums[used, part] = sums[row, part]
        used += sums[row, 3] > 0
    return sums[:used]


@kernel()
def _clustered(boxes: Array, pixels: int) -> Array:
    """Return the sums of each cluster, by step 2."""
    points, shares = np.empty((3, len(boxes))), np.empty(len(boxes))
    for i in range(len(boxes)):
        points[0, i], points[1, i], points[2, i] = _mean_luv(boxes[i])
        shares[i] = boxes[i, 3] / pixels
    members = np.zeros(len(boxes), np.int64)
    for count in range(1, COLORS):
        centres, errors = _spread(points, shares, members, count)
        worst, axis = errors.argmax() // 3, errors.argmax() % 3
        if errors[worst, axis] < 1e-12:
            break
        for i in range(len(boxes)):
            if members[i] == worst and points[axis, i] > centres[worst, axis]:
                members[i] = count
        for _ in range(_ROUNDS):
            _assign(points, _spread(points, shares, members, count + 1)[0], members)
    clusters = np.zeros((COLORS, 4), np.int64)
    for i in range(len(boxes)):
        for part in range(4):
            clusters[members[i], part] += boxes[i, part]
    return clusters


@kernel()
def _spread(points: Array, shares: Array, members: Array, count: int) -> tuple[Array, Array]:
    """Return each cluster's centre, and its squared error along each axis."""
    centres, errors, totals = np.zeros((count, 3)), np.zeros((count, 3)), np.zeros(count)
    for i in range(len(members)):
        own = np.uintp(members[i])
        totals[own] += shares[i]
        for axis in range(3):
            centres[own, axis] += shares[i] * points[axis, i]
            errors[own, axis] += shares[i] * points[axis, i] ** 2
    for cluster in range(count):
        for axis in range(3):
            total = centres[cluster, axis]
            # An empty cluster goes where no colour is.
            centres[cluster, axis] = total / totals[cluster] if totals[cluster] else 1e6
            errors[cluster, axis] -= total * centres[cluster, axis]
    return centres, errors


@kernel()
def _assign(points: Array, centres: Array, members: Array) -> None:
    least, first, second, third = np.full(len(members), 1e300), points[0], points[1], points[2]
    for cluster in range(len(centres)):
        a, b, c = centres[cluster, 0], centres[cluster, 1], centres[cluster, 2]
        for i in range(len(members)):
            squared = (first[i] - a) ** 2 + (second[i] - b) ** 2 + (third[i] - c) ** 2
            members[i] = cluster if squared < least[i] else members[i]
            least[i] = min(least[i], squared)


@kernel()
def _merged(clusters: Array) -> Array:
    """Apply step 3 in place. It goes a little past the threshold, which rounding must not cross."""
    while True:
        least, kept, dropped = SIMILAR + 0.01, 0, 0
        for i in range(COLORS):
            for j in range(i):
                if clusters[i, 3] and clusters[j, 3]:
                    one, other = _mean_luv(clusters[i]), _mean_luv(clusters[j])
                    squared = (one[0] - other[0]) ** 2 + (one[1] - other[1]) ** 2
                    apart = np.sqrt(squared + (one[2] - other[2]) ** 2)
                    if apart < least:
                        least, kept, dropped = apart, j, i
        if not dropped:
            return clusters
        for part in range(4):
            clusters[kept, part] += clusters[dropped, part]
            clusters[dropped, part] = 0


@kernel()
def _mean_luv(sums: Array) -> tuple[float, float, float]:
    return _luv(sums[0] / sums[3], sums[1] / sums[3], sums[2] / sums[3])


@kernel()
def _luv(red: float, green: float, blue: float) -> tuple[float, float, float]:
    r, g, b = _linear(red), _linear(green), _linear(blue)
    x = XYZ[0, 0] * r + XYZ[0, 1] * g + XYZ[0, 2] * b
    y = XYZ[1, 0] * r + XYZ[1, 1] * g + XYZ[1, 2] * b
    z = XYZ[2, 0] * r + XYZ[2, 1] * g + XYZ[2, 2] * b
    light = 116 * y ** (1 / 3) - 16 if y > (6 / 29) ** 3 else (29 / 3) ** 3 * y
    total = x + 15 * y + 3 * z + 1e-30
    return light, 13 * light * (4 * x / total - _WHITE_U), 13 * light * (9 * y / total - _WHITE_V)


@kernel(inline=True)
def _linear(level: float) -> float:
    below = min(int(level), 254)
    return LINEAR[below] + (level - below) * (LINEAR[below + 1] - LINEAR[below])  # type: ignore[no-any-return]


@kernel()
def _in_luv(colors: Array) -> Array:
    """Return for each photo a row each of L*, u*, v* and shares."""
    points = np.empty((len(colors), 4, COLORS), np.float32)
    for photo, n in np.ndindex(colors.shape[:2]):
        red, green, blue, share = colors[photo, n]
        points[photo, 0, n], points[photo, 1, n], points[photo, 2, n] = _luv(red, green, blue)
        points[photo, 3, n] = share
    return points


@kernel()
def _distances(queries: Array, points: Array) -> Array:
    distances = np.empty((len(queries), len(points)), np.float32)
    for row, column in np.ndindex(distances.shape):
        one, other = queries[row], points[column]
        squares = shared = 0.0
        for i in range(COLORS):
            squares += np.float64(one[3, i]) ** 2 + np.float64(other[3, i]) ** 2
            for j in range(COLORS):
                squared = (one[0, i] - other[0, j]) ** 2 + (one[1, i] - other[1, j]) ** 2
                squared += (one[2, i] - other[2, j]) ** 2
                if squared <= SIMILAR**2:
                    shared += (1 - np.sqrt(squared) / _UNLIKE) * one[3, i] * other[3, j]
        distances[row, column] = np.sqrt(max(squares - 2 * shared, 0))
    return distances
