"""Running a network with ONNX Runtime: offline, and alike for any threads and on any processor."""

import os
import threading
from collections.abc import Callable, Hashable
from functools import cache
from importlib.util import find_spec
from typing import Any

import numpy as np

from featfw import UsageError
from featfw_plugins.descriptors.neural.graph import Graph, Linear

# ONNX Runtime sends usage data to its publisher unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

_EXTRA = ("onnxruntime", "onnx", "safetensors", "sentencepiece", "huggingface_hub")
_MOST_SESSIONS = 4
_TRIAL_SIDE = 64
_ONLY_FATAL = 4  # Its errors come as exceptions, and need not be printed as well.

_opening = threading.Lock()
_sessions: dict[Hashable, Any] = {}


def require_extra(descriptor: str) -> None:
    """Raise an error with the install command, unless the deep extra is installed."""
    if not all(map(find_spec, _EXTRA)):
        raise UsageError(
            f"{descriptor} needs the deep extra. In a clone of featfw: "
            'pip install --prefer-binary ".[deep]". '
            'From its git URL: pip install --prefer-binary "featfw[deep] @ git+URL"'
        )


def shared_session(key: Hashable, network: Callable[[], bytes | str]) -> Any:
    """Return the session that all threads share for a key. If there is none, open `network()`."""
    with _opening:
        _sessions[key] = session = _sessions.pop(key, None) or open_session(network())
        if len(_sessions) > _MOST_SESSIONS:
            del _sessions[next(iter(_sessions))]  # It is the one that was used longest ago.
        return session


def open_session(network: bytes | str) -> Any:
    """Open an ONNX file, given its path or its content."""
    return _open(network, careful=bytes_overflow())


@cache
def bytes_overflow() -> bool:
    """Return whether the quickest way to multiply 8-bit matrices goes wrong on this processor.

    An x86 without VNNI adds two products in 16 bits, which those of the largest bytes overflow.
    """
    ones = np.ones((_TRIAL_SIDE, _TRIAL_SIDE), np.float32)
    graph = Graph(ones.shape, np.float32)
    trial = graph.finish(graph.linear(Graph.INPUT, Linear(ones, 0 * ones[0]), int8=True))
    (sums,) = _open(trial, careful=False).run(None, {Graph.INPUT: ones})
    return not np.allclose(sums, _TRIAL_SIDE)


def _open(network: bytes | str, *, careful: bool) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # The program may have imported it before featfw did.
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _ONLY_FATAL
    # featfw's own threads each run one image, so no sum is split in a way that depends on them.
    options.intra_op_num_threads = 1
    # This chooses instructions that cannot overflow. They give the same sums at half the speed.
    options.add_session_config_entry("session.x64quantprecision", str(int(careful)))
    return onnxruntime.InferenceSession(network, options, providers=["CPUExecutionProvider"])
