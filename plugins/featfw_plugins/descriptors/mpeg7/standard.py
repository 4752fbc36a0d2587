"""The tables of the MPEG-7 standard, and what else its descriptors share.

In this family "the reference" is BilVideo-7 (mpeg7fex), the adaptation of the standard's software
that Cvetković, Nikolić and Ilić used. The tests compare each descriptor with its output.
"""

import json
from importlib.resources import files

import numpy as np

from featfw import Array

STANDARD = "ISO/IEC 15938-3 (MPEG-7 Visual), as used by Cvetković, Nikolić and Ilić 2014"

_TABLES = json.loads(files(__package__).joinpath("tables.json").read_bytes())


def table(descriptor: str, name: str) -> Array:
    """Return one of the standard's quantisation tables."""
    return np.array(_TABLES[descriptor][name])
