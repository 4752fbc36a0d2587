"""What systems and photo programs keep among the user's photos: previews, snapshots and trash."""

import logging
import os
import re
from operator import attrgetter
from pathlib import Path

log = logging.getLogger("featfw")

SORTED_MARK = ".featfw-sorted"
"""The file that marks a folder whose photos featfw linked or copied from elsewhere."""

_CLUTTER = re.compile(
    # Operating systems and tools.
    r"\..*|__MACOSX|__pycache__|\$RECYCLE\.BIN|RECYCLER|System Volume Information|lost\+found|"
    r"Thumbs\.db|desktop\.ini|Backups\.backupdb|Network Trash Folder|Temporary Items|"
    # Network storage.
    r"@eaDir|[@#]recycle|[@#~]snapshots?|@Recently-Snapshot|@sharesnap|@GMT-[\d.-]+|@__thumb|"
    r"@Transcode|@tmp|SYNO(PHOTO|FILE)_THUMB_.*|files_trashbin|files_versions|"
    # Previews: of Lightroom, Capture One, Apple's devices, Luminar, ON1, and cameras' videos.
    r".*\.(?:lrdata|lrcat-data|lrprev|lrfprev|cop|cot|ithmb|thm)|iPod Photo Cache|PreviewCache|"
    r"PerfectBrowseCache|THMBNL",
    re.IGNORECASE | re.DOTALL,
)
# The libraries of Apple Photos, iPhoto, Aperture and Capture One.
_LIBRARY = re.compile(
    r".*\.(photos?library|migrated(photo|ap)library|aplibrary|cocatalog)|iPhoto Library",
    re.IGNORECASE | re.DOTALL,
)
_name = attrgetter("name")
_ORIGINALS = frozenset({"originals", "masters"})
_DERIVED = frozenset({"resources", "thumbnails", "previews"})


def visible_entries(folder: str | Path) -> list[os.DirEntry[str]]:
    """Return what a folder holds, by name, without hidden files and clutter."""
    with os.scandir(folder) as found:
        entries = sorted((e for e in found if not _CLUTTER.fullmatch(e.name)), key=_name)
    names = set(map(str.lower, map(_name, entries)))
    if "cachedir.tag" in names:  # This file marks a folder as some program's cache.
        return []
    # A library that was renamed is known by what it holds.
    if is_library(folder) or ("database" in names and names & _ORIGINALS and names & _DERIVED):
        return [entry for entry in entries if entry.name.lower() in _ORIGINALS]
    return entries


def is_library(folder: str | Path) -> bool:
    """Return whether a folder is named like a photo program's own store."""
    parent, name = os.path.split(os.path.abspath(folder))  # noqa: PTH100 (pathlib keeps "..")
    # A Lightroom library has one such store for each account.
    return bool(_LIBRARY.fullmatch(name)) or parent.lower().endswith(".lrlibrary")


def is_sorted_into(folder: str, *, say_so: bool) -> bool:
    """Return whether a folder is passed over because featfw sorted into it."""
    is_marked = os.path.exists(Path(folder, SORTED_MARK))  # noqa: PTH110 (it never raises)
    if is_marked and say_so:
        remedy = f"To use it, name it, or delete its {SORTED_MARK}."
        log.info("Passing over %s, which featfw sorted into. %s", folder, remedy)
    return is_marked
