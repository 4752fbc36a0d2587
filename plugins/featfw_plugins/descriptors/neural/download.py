"""Fetching pinned files with Hugging Face's own client, into its usual cache."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from featfw import UsageError
from featfw_plugins.descriptors.neural.files import file_digest

log = logging.getLogger("featfw")


class Pin(NamedTuple):
    """What one file must be."""

    size: int
    sha256: str


class Release(NamedTuple):
    """Some files of a repository at one revision. A later edit there changes nothing here."""

    repository: str
    revision: str
    files: Mapping[str, Pin]


def download(release: Release, remedy: str) -> Path:
    """Return the folder with the release's files, and fetch those that are missing from it.

    `remedy` says how to do without a download.
    """
    from huggingface_hub import is_offline_mode, try_to_load_from_cache

    files, missing = [], []
    for name in release.files:
        cached = try_to_load_from_cache(release.repository, name, revision=release.revision)
        if isinstance(cached, str):
            files.append(Path(cached))
        else:
            missing.append(name)
    if missing and is_offline_mode():
        raise UsageError(
            f"Cannot download {release.repository}: HF_HUB_OFFLINE is set. Unset it, or {remedy}."
        )
    if missing:
        megabytes = sum(release.files[name].size for name in missing) / 1e6
        log.warning("Downloading %s MB of %s.", f"{megabytes:,.0f}", release.repository)
    try:
        files += [_fetch(release, name) for name in missing]
    except Exception as error:  # The errors of its HTTP and Xet clients share no base class.
        raise UsageError(
            f"Cannot download {release.repository}: {_reason(error)}. "
            f"Run the command again, or {remedy}."
        ) from error
    snapshot = files[0].parent
    _mark_as_used(snapshot)
    return snapshot


def _fetch(release: Release, name: str) -> Path:
    from huggingface_hub import hf_hub_download

    file = Path(hf_hub_download(release.repository, name, revision=release.revision))
    if file_digest(file) != release.files[name].sha256:
        for path in (file.resolve(), file):  # The file is usually a link to its content.
            path.unlink(missing_ok=True)
        raise OSError(f"the {name} that arrived is not the published one")
    return file


def _mark_as_used(snapshot: Path) -> None:
    """Give the revision a name in the cache, since `hf cache prune` deletes those that lack one."""
    reference = snapshot.parents[1] / "refs" / f"featfw-{snapshot.name[:7]}"
    with suppress(OSError):  # A cache that cannot be written cannot be pruned either.
        if not reference.exists():
            reference.parent.mkdir(exist_ok=True)
            reference.write_text(snapshot.name)


def _reason(error: BaseException) -> str:
    """Return the first cause in a few words. The client's own messages run to many lines."""
    while error.__cause__ and getattr(error, "response", None) is None:
        error = error.__cause__
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code} {response.reason_phrase}"
    return str(error).partition("\n")[0].rstrip(".") or type(error).__name__
