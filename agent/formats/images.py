"""Images in the one form that every provider takes, since a session can pass from one to another.

Pillow is imported when the first image comes.
"""

from __future__ import annotations

import re
import warnings
from dataclasses import dataclass
from functools import lru_cache
from io import BytesIO
from typing import TYPE_CHECKING

from memory.errors import MemError
from memory.types import Image

if TYPE_CHECKING:
    from PIL.Image import Image as Bitmap

SIGNATURE = re.compile(rb"\x89PNG\r\n|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|BM....\0{4}|II\*\0|MM\0\*", re.DOTALL)
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
MOST_PIXELS = 64_000_000
LONGEST_EDGE = 1568
MOST_IMAGES = 20
"""In one request. Anthropic has stricter limits for more."""
MOST_BYTES = 600_000
"""Of one image, so that a request full of them stays under Gemini's 20 MB."""
JPEG_QUALITIES = (90, 75, 50, 25, 5)
PIXELS_PER_TOKEN = 750
"""Anthropic's rate."""
FEWEST_TOKENS = 260
"""Gemini's price for the smallest image."""


class ImageError(MemError):
    """It can't be sent. The message is a clause that says why."""


@dataclass(frozen=True)
class Prepared:
    image: Image
    description: str
    """Such as "PNG image, 3000x2000, scaled to 1568x1045"."""


def is_image(data: bytes) -> bool:
    return SIGNATURE.match(data) is not None


def prepare(data: bytes) -> Prepared:
    """Upright, scaled, and saved anew as PNG or JPEG. That also drops metadata, such as where a photo was taken."""
    from PIL import ImageOps

    original = _load(data)
    bitmap = _flattened(ImageOps.exif_transpose(original))
    notes = [f"{original.format} image", "{}x{}".format(*bitmap.size)]
    if max(bitmap.size) > LONGEST_EDGE:
        bitmap.thumbnail((LONGEST_EDGE, LONGEST_EDGE))
        notes.append("scaled to {}x{}".format(*bitmap.size))
    is_photo = original.format in ("JPEG", "MPO")
    if not is_photo and getattr(original, "is_animated", False):
        notes.append("first frame only")
    return Prepared(_saved(bitmap, is_photo), ", ".join(notes))


@lru_cache(maxsize=2 * MOST_IMAGES)
def tokens_in(image: Image) -> int:
    from PIL.Image import DecompressionBombError
    from PIL.Image import open as open_image

    try:
        width, height = open_image(BytesIO(image.data), formats=FORMATS).size
    except (OSError, ValueError, DecompressionBombError):
        width = height = LONGEST_EDGE  # An imported session's image can be anything.
    return max(width * height // PIXELS_PER_TOKEN, FEWEST_TOKENS)


def _load(data: bytes) -> Bitmap:
    from PIL.Image import DecompressionBombError
    from PIL.Image import open as open_image

    too_large = ImageError(f"it has over {MOST_PIXELS // 10**6} million pixels. Crop it or scale it down")
    try:
        # Pillow's warnings would be printed on the user's screen.
        with warnings.catch_warnings(action="ignore"):
            bitmap = open_image(BytesIO(data), formats=FORMATS)
            if bitmap.width * bitmap.height <= MOST_PIXELS:
                bitmap.load()
                bitmap.getexif()
                return bitmap
    except DecompressionBombError as error:
        raise too_large from error
    except Exception as error:  # Each of Pillow's decoders has errors of its own.
        raise ImageError("the image is damaged, cut short or of an unknown kind. Save it again as PNG") from error
    raise too_large


def _flattened(bitmap: Bitmap) -> Bitmap:
    """On white, since dark text on a transparent ground vanishes wherever that is taken for black."""
    from PIL.Image import new

    if bitmap.mode.startswith("I;16"):
        bitmap = bitmap.convert("I").point(lambda value: value / 256)
    page = new("RGB", bitmap.size, "white")
    layer = bitmap.convert("RGBA")
    page.paste(layer, mask=layer)
    return page


def _saved(bitmap: Bitmap, is_photo: bool) -> Image:
    """As PNG if that fits, which keeps a screenshot's text sharp."""
    attempts = [("jpeg", {"quality": quality}) for quality in JPEG_QUALITIES]
    for kind, options in attempts if is_photo else [("png", {}), *attempts]:
        bitmap.save(saved := BytesIO(), kind, **options)
        if saved.tell() <= MOST_BYTES:
            return Image(f"image/{kind}", saved.getvalue())
    raise ImageError("it is too large even when compressed. Crop it or scale it down")
