"""Having Pillow load every pixel of a file or fail, whatever its global settings are.

Those settings belong to the user's program, whose other threads rely on them, so featfw never
changes them. With `LOAD_TRUNCATED_IMAGES`, Pillow makes up the pixels that a truncated file lacks.
"""

import io

from PIL import ImageFile

# The reader of these formats, PPM's plain-text ones, looks past the end of a sound file. It
# reports a truncated one under any setting.
_PLAIN_TEXT = b"P1", b"P2", b"P3"


class StrictFile(io.BytesIO):
    """A file's content, for Pillow to open. Its `load` then fails if the content runs out."""

    _must_not_run_out = False

    def load(self, picture: ImageFile.ImageFile) -> None:
        """Load the pixels of the picture that was opened from this file."""
        is_plain_text = self.getvalue().startswith(_PLAIN_TEXT)
        self._must_not_run_out = ImageFile.LOAD_TRUNCATED_IMAGES and not is_plain_text
        try:
            picture.load()
        finally:
            self._must_not_run_out = False

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if self._must_not_run_out and not data and self.tell() >= len(self.getvalue()):
            raise ValueError("image file is truncated")
        return data
