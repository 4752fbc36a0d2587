"""Where labelled photos come from: the DATA argument and the options that go with it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from featfw.samples.folders.data_set import read_data_set
from featfw.samples.table import Samples
from featfw.support.defaults import DEFAULT_COPIES
from featfw.support.errors import UsageError
from featfw.support.leftovers import scratch_folder


class DataSource(NamedTuple):
    """The arguments of `run` that say which photos there are, and which count as copies."""

    data: str | Path | None
    test: str | Path | None = None
    class_depth: int | None = None
    copies: str = DEFAULT_COPIES

    @property
    def options(self) -> dict[str, Any]:
        """The options that say how to read `data`, whatever is tested on."""
        return {
            "class_depth": self.class_depth,
            "copies": None if self.copies == DEFAULT_COPIES else self.copies,
        }

    @contextmanager
    def opened(self, seed: int, *, testing: bool = True) -> Iterator[Samples]:
        """List the samples. The demo is drawn into a folder that lasts as long as the block."""
        if self.data is not None:
            yield read_data_set(self.data, self.test, class_depth=self.class_depth, testing=testing)
            return
        if self.test is not None:
            raise UsageError("--test needs a folder to train on: featfw run DATA --test DIR.")
        from featfw.samples.demo import draw_demo

        with scratch_folder() as folder:
            draw_demo(folder, seed)
            yield read_data_set(folder)
