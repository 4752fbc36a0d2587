"""A Fisher vector of dense SIFT."""

from featfw import Array, Image, param
from featfw_plugins.maths import sift
from featfw_plugins.maths.fisher_vector import FisherVector
from featfw_plugins.maths.patches import patch_centres


class SiftFisher(FisherVector):
    """Encode RootSIFT patches from several sizes of the grey image. Use the scaler `none`."""

    gaussians: int = param(64, "The size of the mixture", minimum=1, maximum=256)
    components: int = param(62, "What PCA reduces a patch to", minimum=2, maximum=sift.LENGTH)
    sizes: tuple[int, ...] = param((256, 128), "The sides to resize to", minimum=64, maximum=512)

    patch_length = sift.LENGTH

    def patches(self, image: Image) -> list[tuple[Array, Array]]:
        grids = [(side, 4 if side > 128 else 3) for side in self.sizes]
        return [(image.view(sift.dense_sift, *grid), patch_centres(*grid)) for grid in grids]
