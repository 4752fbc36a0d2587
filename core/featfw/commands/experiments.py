"""What `run` and `compare` share: their data, and the command that repeats them."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from featfw.data.dataset import Dataset, read_dataset
from featfw.evaluation.results import Setting
from featfw.support.errors import UsageError
from featfw.support.leftovers import scratch_folder


@contextmanager
def opened_dataset(
    data: str | Path | None, test: str | Path | None, class_depth: int | None, seed: int
) -> Iterator[Dataset]:
    """Read DATA, or else draw the synthetic demo into a folder that lasts as long as the block."""
    if data is not None:
        yield read_dataset(data, test, class_depth=class_depth)
        return
    if test is not None:
        raise UsageError("--test needs a folder to train on: featfw run DATA --test DIR.")
    from featfw.data.demo import draw_demo

    with scratch_folder() as folder:
        draw_demo(folder, seed)
        yield read_dataset(folder)


def command_line(
    name: str,
    setting: Setting,
    test: str | Path | None,
    class_depth: int | None,
    options: list[str],
) -> str:
    """Return the command that gives these results."""
    words = ["featfw", name, *([setting.data] if setting.data else []), *options]
    words += ["--test", str(test)] if test else []
    words += ["--class-depth", str(class_depth)] if class_depth else []
    for option, value in vars(setting.degradation).items():
        words += [f"--{option}", str(value)] if value else []
    return shlex.join([*words, "--seed", str(setting.seed)])
