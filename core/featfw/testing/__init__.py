"""Property tests for plugins, on Hypothesis. docs/plugins.md is the guide.

The same laws run as `check_descriptor(plugin)`, under pytest through `parametrize_with_laws`, and
as `featfw plugins check NAME`.
"""

from featfw.testing import strategies
from featfw.testing.checks import (
    check_classifier,
    check_descriptor,
    check_fusion,
    check_scaler,
    check_segmenter,
    laws,
    parametrize_with_laws,
)
from featfw.testing.law import Law, LawViolationError
from featfw.testing.strategies import images, masked_images, masks

__all__ = [
    "Law",
    "LawViolationError",
    "check_classifier",
    "check_descriptor",
    "check_fusion",
    "check_scaler",
    "check_segmenter",
    "images",
    "laws",
    "masked_images",
    "masks",
    "parametrize_with_laws",
    "strategies",
]
