"""A framework for describing pictures and regions on ordinary CPUs.

`__init__.pyi` lists everything public. Each name is imported on first use, so that a command pays
only for the libraries that it needs.
"""

import lazy_loader

__version__ = "0.3.0"

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
