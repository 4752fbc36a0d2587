"""A folder whose contents are listed once, and only as far as they are asked for."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from pathlib import Path

from featfw.samples.folders.clutter import is_sorted_into, visible_entries
from featfw.samples.folders.names import class_key, is_batch
from featfw.samples.folders.walk import is_folder, is_image, leads_back, walk_images
from featfw.support.errors import UsageError


@dataclass(eq=False)
class Folder:
    """One folder of a tree. `without` has the real paths of folders that the tree leaves out."""

    path: Path
    parent: Folder | None = None
    without: frozenset[str] = frozenset()

    @classmethod
    def root(cls, path: str | Path, *without: str | Path | None) -> Folder:
        """Return the top of a tree that leaves out these folders, such as one of masks."""
        left_out = (os.path.realpath(Path(each).expanduser()) for each in without if each)
        return cls(Path(path).expanduser(), without=frozenset(left_out))

    @property
    def name(self) -> str:
        """The folder's own name."""
        return self.path.name

    @cached_property
    def entries(self) -> list[os.DirEntry[str]]:
        """Everything in it, apart from clutter."""
        try:
            return visible_entries(self.path)
        except OSError as error:
            if self.parent:  # The walk reports it among the unreadable images.
                return []
            raise UsageError(
                f"Cannot open {self.path}: {error.strerror}. Give a folder."
            ) from error

    @cached_property
    def images(self) -> list[str]:
        """The images that lie directly in it."""
        return [entry.path for entry in self.entries if is_image(entry)]

    @cached_property
    def folders(self) -> list[Folder]:
        """Its sub-folders."""
        paths = [e.path for e in self.entries if is_folder(e) and not leads_back(e.path)]
        return [
            Folder(Path(path), self, self.without)
            for path in paths
            if os.path.realpath(path) not in self.without and not is_sorted_into(path, say_so=True)
        ]

    @cached_property
    def filled(self) -> list[Folder]:
        """Its sub-folders that hold an image, at any depth."""
        return [folder for folder in self.folders if any(walk_images(folder.path))]

    @cached_property
    def is_nested(self) -> bool:
        """Whether most of its images lie in sub-folders."""
        if not self.filled:
            return False
        below = chain.from_iterable(walk_images(folder.path) for folder in self.filled)
        return any(islice(below, len(self.images), None))

    @cached_property
    def topics(self) -> set[str]:
        """The keys of the sub-folders that could be classes: not dates, lots or mere asides."""
        names = (folder.name for folder in self.filled if self.is_nested)
        return {class_key(name) for name in names if not is_batch(name)}

    def below(self, depth: int) -> list[Folder]:
        """Return the folders that lie so many levels down."""
        level = [self]
        for _ in range(depth):
            if not (level := [inner for folder in level for inner in folder.folders]):
                break
        return level

    def ancestors(self) -> Iterator[Folder]:
        """Yield the folders above it, up to the root of the tree."""
        folder = self.parent
        while folder:
            yield folder
            folder = folder.parent
